"""The tasks of the benchmark's protocols, which the adapters take as `protocol=`. A released one never changes."""

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ParamSpec, TypeVar

from fogline.envs.scenario import load_scenario
from fogline.envs.support.errors import InputError, unknown

_Arguments = ParamSpec("_Arguments")
_Made = TypeVar("_Made")

# Each of these would make it another game, so a protocol refuses those that it does not set.
_OF_THE_GAME = ("opponent", "policies", "maps", "kits", "vision", "radio", "mods", "max_cycles")


@dataclass(frozen=True)
class TaskSet:
    """Scenarios, and the options with which a whole team plays each of them."""

    scenarios: tuple[str, ...]
    options: Mapping[str, str]


TASK_SETS = {
    "script-v0": TaskSet(
        ("skirmish-v0", "control-v0", "raid-v0"),
        {"opponent": "rush-v0", "maps": "fixed", "vision": "private"},
    ),
    "script-v1": TaskSet(
        ("skirmish-v0", "raid-v0", "recon-v0"),
        {"opponent": "utility-v1", "maps": "fixed", "vision": "private", "reward": "dense"},
    ),
}


def newest(name: object, versions: Iterable[str]) -> str | None:
    """The version with this name, or for a bare name the last one."""
    return next((each for each in reversed([*versions]) if str(name).lower() in (each, each.rpartition("-v")[0])), None)


def under_protocol(protocol: str, scenario: Any, given: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """The protocol's version of a scenario, and the `given` options with its own. One that differs is refused."""
    if (name := newest(protocol, TASK_SETS)) is None:
        raise unknown("protocol with fixed tasks", protocol, TASK_SETS)
    tasks = TASK_SETS[name]
    for option, fixed in (dict.fromkeys(_OF_THE_GAME) | dict(tasks.options)).items():
        value = given.get(option)
        if value is not None and not (isinstance(value, str) and value.lower() == fixed):
            raise InputError(f"the protocol {name} fixes {option}{f' at {fixed!r}' if fixed else ''}, so leave it out")
    if (version := newest(scenario, tasks.scenarios)) is None:
        loaded = load_scenario(scenario)
        if (version := loaded.name) not in tasks.scenarios or loaded != load_scenario(version):
            raise InputError(f"{name} has only {', '.join(tasks.scenarios)}, not this {loaded.name}")
    return version, {**given, **tasks.options}


def takes_protocol(adapter: Callable[_Arguments, _Made]) -> Callable[_Arguments, _Made]:
    """For an adapter whose first argument is the scenario: the options of its `protocol=` replace its defaults."""
    signature = inspect.signature(adapter)
    first = next(iter(signature.parameters.values()))

    @functools.wraps(adapter)
    def with_protocol(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Made:
        if (protocol := kwargs.get("protocol")) is None:
            return adapter(*args, **kwargs)
        given = signature.bind(*args).arguments | kwargs
        scenario, options = under_protocol(str(protocol), given.pop(first.name, first.default), given)
        return adapter(scenario, **options)  # type: ignore[arg-type]

    return with_protocol


def refuse_protocol(options: Mapping[str, Any]) -> None:
    """For an adapter in which the learner is one character."""
    if "protocol" in options:
        raise InputError(
            "under a protocol a method plays its whole team, but a Gymnasium environment is one character: "
            "use sb3_vec_env, parallel_env or smac_env"
        )

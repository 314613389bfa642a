"""The algorithm, network, observation, reward and mods that a user brings. A run's files hold only their names."""

import inspect
import pkgutil
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from fogline.agents.code import code_name, found_beside
from fogline.envs.arena.task import Reward, find_observation
from fogline.envs.observations import OBSERVATIONS
from fogline.envs.rewards import REWARDS
from fogline.envs.scenario.mods import ModSpec
from fogline.envs.support.errors import InputError, described, unknown
from fogline.training.settings.schema import is_code

if TYPE_CHECKING:
    from fogline.training.algorithms.base import Algorithm

ALGORITHMS = ("ppo", "ippo", "mappo", "vdn", "qmix", "sb3")
SETTINGS = ("algo", "network", "observation", "reward")
_ALGORITHMS_PACKAGE = "fogline.training.algorithms"
_BUILT_IN = {**OBSERVATIONS, **REWARDS}


@dataclass(frozen=True)
class OwnCode:
    """None where the run uses what is built in."""

    algo: Any = None
    network: Any = None
    observation: Any = None
    reward: Any = None
    mods: tuple[Any, ...] | None = None  # as `load_scenario` takes them

    @classmethod
    def given(cls, settings: dict[str, Any]) -> tuple["OwnCode", dict[str, Any]]:
        """The code in a user's settings, imported where it is named, and what the run calls it."""
        found: dict[str, Any] = {}
        names: dict[str, Any] = {}
        for setting in SETTINGS:
            if (spec := settings.get(setting)) is None:
                continue
            if built_in := _built_in_name(spec):
                names[setting] = built_in
            else:
                found[setting] = _imported(setting, spec) if isinstance(spec, str) else spec
                names[setting] = spec if isinstance(spec, str) else code_name(spec)
        for setting in ("algo", "network"):
            if (torch := sys.modules.get("torch")) and isinstance(made := found.get(setting), torch.nn.Module):
                raise InputError(f"{setting} takes the class {type(made).__name__} itself, not an object made from it")
        if "observation" in found:
            find_observation(found["observation"])
        if "reward" in found:
            Reward(found["reward"])
        if (mods := settings.get("mods")) is not None:
            listed = tuple(mods) if isinstance(mods, Iterable) and not isinstance(mods, str | ModSpec) else (mods,)
            found["mods"], names["mods"] = listed or None, tuple(map(_mod_name, listed)) or None
        return cls(**found), names

    @property
    def to_play(self) -> tuple[Any, ...]:
        """What loading the run's policy needs."""
        return tuple(code for code in (self.network, self.observation) if code is not None)

    def algorithm(self, name: str) -> type["Algorithm"]:
        """The user's own, or else the shipped one of this name."""
        from fogline.training.algorithms.base import Algorithm

        if self.algo is None:
            return shipped_algorithm(name)
        if not (isinstance(self.algo, type) and issubclass(self.algo, Algorithm)):
            raise InputError(f"algo {name!r} must be a subclass of fogline.training.Algorithm, such as PPO")
        if inspect.isabstract(self.algo):
            raise InputError(f"algo {name!r} must define losses(self, batch)")
        base = shipped_algorithm(shipped) if (shipped := shipped_base(self.algo)) else Algorithm
        if not issubclass(self.algo.Settings, base.Settings):
            raise InputError(f"the Settings of {name!r} must be a subclass of {base.__name__}.Settings")
        return self.algo

    def completed(self, settings: Mapping[str, Any]) -> "OwnCode":
        """With what `settings` name in the same modules. Anything else that it names is refused, and not imported."""
        found = {setting: getattr(self, setting) for setting in SETTINGS}
        named = {setting: settings[setting] for setting in SETTINGS if is_code(settings.get(setting))}
        for setting, name in named.items():
            found[setting] = found_beside(found.values(), name) if found[setting] is None else found[setting]
        if missing := [f"--{setting} {name}" for setting, name in named.items() if found[setting] is None]:
            raise InputError(
                "this run needs its own code, and a file never causes an import. "
                f"If you trust that code, name it: {' '.join(missing)}"
            )
        return replace(self, **found)


def shipped_algorithm(name: str) -> type["Algorithm"]:
    if name not in ALGORITHMS:
        raise InputError(f"{unknown('algo', name, ALGORITHMS)}, or module:Class")
    return pkgutil.resolve_name(f"{_ALGORITHMS_PACKAGE}.{name}:{name.upper()}")


def shipped_base(algorithm: type) -> str | None:
    """The name of the shipped algorithm that it is, or else the nearest one that it derives from."""
    return next(filter(None, map(_built_in_name, algorithm.__mro__)), None)


def _built_in_name(spec: Any) -> str | None:
    if isinstance(spec, str):
        return None if is_code(spec) else spec
    if isinstance(spec, type) and spec.__module__ == f"{_ALGORITHMS_PACKAGE}.{spec.__name__.lower()}":
        return spec.__name__.lower()
    return next((name for name, code in _BUILT_IN.items() if spec is code or type(spec) is code), None)


def _mod_name(mod: Any) -> str:
    if isinstance(mod, ModSpec):
        return mod.name
    return mod if isinstance(mod, str) else code_name(mod)


def _imported(setting: str, name: str) -> Any:
    try:
        return pkgutil.resolve_name(name)
    except Exception as error:
        raise InputError(f"importing {setting} {name!r} raised {described(error)}") from error

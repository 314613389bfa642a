"""What a caller gave to `train`, sorted into settings that a file can hold, policy objects and code."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from fogline.envs import Scenario
from fogline.envs.scenario.mods import ModSpec
from fogline.envs.support.errors import InputError, whole_number
from fogline.training.evaluation.allies import checked_learners
from fogline.training.identity.namesakes import numbered
from fogline.training.runs.folder import Run
from fogline.training.runs.names import name_of
from fogline.training.runs.opponents import Specs
from fogline.training.settings.schema import POLICY_SETTINGS, Settings, settled
from fogline.training.trainer.own_code import OwnCode

if TYPE_CHECKING:
    from fogline.training.algorithms.base import Algorithm
    from fogline.training.trainer.state import SavedState

ScenarioSpec = str | os.PathLike[str] | Scenario
_LISTS = ("baselines", "allies")


@dataclass(frozen=True)
class Request:
    given: dict[str, Any]  # the settings, with the names of the policies and the code
    objects: Specs  # the policies that a name or a path would not be enough to make
    code: OwnCode

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> "Request":
        given = {name: settled(name, value) for name, value in settings.items() if value is not None}
        code, names = OwnCode.given(given)
        objects: Specs = {}
        for setting in given.keys() & POLICY_SETTINGS:
            several = setting in _LISTS and isinstance(given[setting], Iterable) and not isinstance(given[setting], str)
            specs = list(given[setting]) if several else [given[setting]]
            called = _distinct_names(specs)
            given[setting] = tuple(called) if setting in _LISTS else called[0]
            if own := {name: spec for name, spec in zip(called, specs, strict=True) if _is_object(spec)}:
                objects[setting] = own
        paths = {name: name_of(value) for name, value in given.items() if isinstance(value, os.PathLike)}
        named = {name: value for name, value in (given | paths | names).items() if value is not None}
        return cls(named, objects, code)


@dataclass(frozen=True)
class Start:
    """What a new or a resumed run begins with."""

    scenarios: list[Scenario]
    algorithm: type["Algorithm"]
    settings: Settings
    otherwise: dict[str, Any]  # for each setting that the user gave, its value in the preset or in the stored run
    specs: Specs
    code: OwnCode
    met: Mapping[str, Any]  # the `TEST_POOLS` that its weights have trained on before
    saved: "SavedState | None" = None

    def completed(self, **changes: Any) -> "Start":
        """With the settings that follow from the others. One that was changed to no effect is refused."""
        settings, scenarios = replace(self.settings, **changes), self.scenarios
        whole_number("seat", settings.seat, 0, min(len(scenario.teams) for scenario in scenarios) - 1)
        for name, need in settings.unused(scenarios).items():
            if name in self.otherwise:
                unchanged = replace(settings, **{name: self.otherwise[name]}).completed(scenarios)
                if (value := getattr(settings, name)) != getattr(unchanged, name):
                    raise InputError(f"{name}={value!r} would have no effect: it needs {need}")
        for scenario in scenarios:
            teams = settings.learners_in(scenario, settings.plays_itself)
            learners = checked_learners(scenario, teams, bool(settings.allies), settings.learners)
        if settings.algo == "sb3" and len(set(scenarios)) > 1:
            raise InputError("several scenarios in one run need another algorithm than sb3")
        return replace(self, settings=replace(settings, learners=learners).completed(scenarios))


def listed_scenarios(scenario: Any) -> list[ScenarioSpec]:
    if isinstance(scenario, str) and not os.path.exists(os.path.expanduser(scenario)):
        return [name.strip() for name in scenario.split(",")]
    if not isinstance(scenario, list | tuple):
        return [scenario]
    if not scenario:
        raise InputError("the list of scenarios to train on is empty")
    return list(scenario)


def _is_object(spec: Any) -> bool:
    if isinstance(spec, Run):  # It plays another run's games without its own mods.
        return not all(isinstance(code, ModSpec) for code in spec.code)
    return not isinstance(spec, str | os.PathLike)


def _distinct_names(specs: Sequence[Any]) -> list[str]:
    """Different objects of one name are numbered. A name or a path stays as it is, since it makes the policy."""
    labels = numbered(map(name_of, specs), (id(spec) if _is_object(spec) else None for spec in specs))
    return [label if _is_object(spec) else name_of(spec) for label, spec in zip(labels, specs, strict=True)]

"""What a caller gave to `train`, sorted into settings that a file can hold, policy objects and code."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from fogline.envs import Scenario
from fogline.envs.policies import policy_name
from fogline.envs.support.errors import InputError
from fogline.training.config import COLD_START, COLD_START_ALONE, LEAGUE, REFERENCE, SELF, TrainConfig, checked, settled
from fogline.training.runs.folder import Run
from fogline.training.runs.names import paths_as_text
from fogline.training.trainer.own_code import OwnCode

if TYPE_CHECKING:
    from fogline.training.trainer.state import SavedState

ScenarioSpec = str | os.PathLike[str] | Scenario


@dataclass(frozen=True)
class Request:
    settings: dict[str, Any]  # with the names of the policies and the code
    policies: dict[str, Any]
    code: OwnCode

    @property
    def names_opponent(self) -> bool:
        """As any policy object does, even one that is called "league" or "self"."""
        return "opponent" in self.policies or self.settings.get("opponent", LEAGUE) not in (LEAGUE, SELF)

    def config(self) -> TrainConfig:
        """That of a new run, with the defaults of its algorithm."""
        config = checked(self.settings)
        if config.algo not in REFERENCE:
            return config
        from fogline.training.algorithms.reference import METHODS

        return checked(self.settings | self._not_given(METHODS[config.algo].DEFAULTS))

    def with_cold_start(self, config: TrainConfig, scenarios: Sequence[Scenario]) -> TrainConfig:
        """`config` against a named opponent, with a cold start's defaults unless it has a warm one."""
        if config.algo != "ppo" or config.init or config.imitate:
            return config
        sizes = {team.size for each in scenarios for seat, team in enumerate(each.teams) if seat == config.seat}
        return replace(config, **self._not_given(COLD_START_ALONE if sizes == {1} else COLD_START))

    def _not_given(self, defaults: Mapping[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in defaults.items() if self.settings.get(name) is None}


@dataclass(frozen=True)
class Start:
    """What a new or a resumed run begins with, once the request is settled."""

    scenarios: list[Scenario]
    config: TrainConfig
    specs: dict[str, Any]  # what each opponent and the teacher is made from, by name
    test_maps: bool  # whether its weights have trained on them before
    saved: "SavedState | None" = None


def read_settings(settings: dict[str, Any]) -> Request:
    settings = {name: settled(name, value) for name, value in settings.items()}
    policies = _policy_objects(settings)
    code, names = OwnCode.given(settings)
    names |= {name: policy_name(policy) for name, policy in policies.items()}
    return Request(paths_as_text(settings) | names, policies, code)


def listed_scenarios(scenario: Any) -> list[ScenarioSpec]:
    if isinstance(scenario, str) and not os.path.exists(os.path.expanduser(scenario)):
        return [name.strip() for name in scenario.split(",")]
    if not isinstance(scenario, list | tuple):
        return [scenario]
    if not scenario:
        raise InputError("the list of scenarios to train on is empty")
    return list(scenario)


def _policy_objects(settings: dict[str, Any]) -> dict[str, Any]:
    """The opponent and the teacher, where a name or a path would not be enough to make them."""
    named = {name: settings.get(name) for name in ("opponent", "imitate")}
    return {
        name: spec
        for name, spec in named.items()
        if not isinstance(spec, str | os.PathLike | None) or (isinstance(spec, Run) and spec.code)
    }

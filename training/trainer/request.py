"""What a caller gave to `train`, sorted into settings that a file can hold, policy objects and code."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from fogline.envs import Scenario
from fogline.envs.policies import policy_name
from fogline.envs.support.errors import InputError
from fogline.training.config import COLD_START, LEAGUE, REFERENCE, SELF, TrainConfig, checked
from fogline.training.runs.folder import Run
from fogline.training.runs.names import paths_as_text
from fogline.training.trainer.own_code import OwnCode

ScenarioSpec = str | os.PathLike[str] | Scenario


@dataclass(frozen=True)
class Request:
    settings: dict[str, Any]  # with the names of the policies and the code
    policies: dict[str, Any]
    code: OwnCode

    def config(self) -> TrainConfig:
        """That of a new run, with the defaults of its algorithm and its kind of start."""
        defaults = self._defaults(checked(self.settings))
        return checked(self.settings | {name: defaults[name] for name in defaults if self.settings.get(name) is None})

    def _defaults(self, config: TrainConfig) -> Mapping[str, Any]:
        if config.algo in REFERENCE:
            from fogline.training.algorithms.reference import METHODS

            return METHODS[config.algo].DEFAULTS
        named = config.opponent not in (LEAGUE, SELF)
        return COLD_START if config.algo == "ppo" and named and not (config.init or config.imitate) else {}


def read_settings(settings: dict[str, Any]) -> Request:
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

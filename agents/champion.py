"""`champion`: the shipped policies, and which of their networks plays which kind of game."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from fogline.agents.checkpoint import load_policy
from fogline.envs.arena import TeamWorldState
from fogline.envs.policies.trained_on import TrainedOn
from fogline.envs.scenario import Scenario, load_scenario
from fogline.envs.support.errors import InputError, require_extra, unknown

if TYPE_CHECKING:
    from fogline.agents.neural import NeuralPolicy

CHAMPIONS = ("duel", "skirmish", "control", "raid")
_KINDS = (*CHAMPIONS, "royale", "battle")
_LARGE_TEAM = 10
LATEST = "champion-v2"
_FOLDER = Path(__file__).parent / "champions"
_DUEL_VARIANT = "duel variant"  # teams of one, but more than two, or with respawn or tiles
# version -> kind of game -> file
_FILES = {
    "champion-v0": dict.fromkeys(_KINDS, "skirmish-v0")
    | {kind: f"{kind}-v0" for kind in CHAMPIONS}
    | {_DUEL_VARIANT: "duel-v0"},
    "champion-v1": {kind: f"{kind}-v1" for kind in _KINDS} | {_DUEL_VARIANT: "duel-v1"},
    "champion-v2": dict.fromkeys((*_KINDS, _DUEL_VARIANT), "general-v2") | {"duel": "duel-v2"},
}


class Champion:
    """The policy called `champion`. It has several networks, and plays each game with the one for that kind of game.

    A name such as `champion-v1:raid` forces one network. Its `act`, `probabilities`, `explain`, `snapshot` and
    `restore` are as in a [LearnedPolicy][fogline.agents.learned.LearnedPolicy].
    """

    _not_in_fingerprint: tuple[str, ...] = ("_policies", "_last")

    def __init__(self, name: str, only: str | None, seed: int) -> None:
        require_extra("train", "torch", "safetensors")
        self.name, self._only, self._seed = name, None if only is None else _kind_called(only), seed
        self._policies: dict[str, NeuralPolicy] = {}
        self._last: NeuralPolicy | None = None

    @property
    def trained_on(self) -> TrainedOn | None:
        """The scenario of the one network that it was asked for."""
        return None if self._only is None else TrainedOn(name := f"{self._only}-v0", (load_scenario(name),))

    def act(self, state: TeamWorldState) -> np.ndarray:
        self._last = self._policy(self._only or _kind_of(state.rules.scenario))
        return self._last.act(state)

    @property
    def probabilities(self) -> np.ndarray | None:
        return None if self._last is None else self._last.probabilities

    def explain(self, world: int) -> list[dict[str, Any]]:
        if self._last is None:
            raise InputError("there is nothing to explain before the first act()")
        return self._last.explain(world)

    def snapshot(self) -> Any:
        return {kind: policy.snapshot() for kind, policy in self._policies.items()}

    def restore(self, saved: Any) -> None:
        for kind, memory in saved.items():
            self._policy(kind).restore(memory)

    def _policy(self, kind: str) -> "NeuralPolicy":
        if kind not in self._policies:
            self._policies[kind] = load_policy(_file(self.name, kind), seed=self._seed)
        return self._policies[kind]


def make_v0(only: str | None = None, seed: int = 0) -> Champion:
    """The factory behind "champion-v0" and "champion-v0:duel"."""
    return Champion("champion-v0", only, seed)


def make_v1(only: str | None = None, seed: int = 0) -> Champion:
    return Champion("champion-v1", only, seed)


def make_v2(only: str | None = None, seed: int = 0) -> Champion:
    return Champion("champion-v2", only, seed)


def champion_path(spec: str, scenario: Scenario) -> Path | None:
    """The checkpoint that `spec` means in this scenario, if it names a champion."""
    name, _, only = spec.partition(":")
    version = LATEST if name.lower() == "champion" else name.lower()
    return _file(version, _kind_called(only) if only else _kind_of(scenario)) if version in _FILES else None


def _kind_of(scenario: Scenario) -> str:
    if scenario.mode_mod:  # Of the networks that go for goals, this one knows several, and respawning.
        return "control"
    if scenario.mode != "elimination":
        return scenario.mode
    if (largest := max(team.size for team in scenario.teams)) == 1:
        is_plain = len(scenario.teams) == 2 and not (scenario.respawn or scenario.tiles)
        return "duel" if is_plain else _DUEL_VARIANT
    if len(scenario.teams) > 2:
        return "royale"
    return "battle" if largest >= _LARGE_TEAM else "skirmish"


def _kind_called(name: str) -> str:
    if (kind := name.lower().removesuffix("-v0")) not in _KINDS:
        raise unknown("champion", name, _KINDS)
    return kind


def _file(version: str, kind: str) -> Path:
    return _FOLDER / f"{_FILES[version][kind]}.safetensors"

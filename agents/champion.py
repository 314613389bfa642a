"""`champion`: the shipped policies, one for each of four scenarios."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from fogline.agents.checkpoint import load_policy
from fogline.envs.arena import TeamWorldState
from fogline.envs.scenario import Scenario
from fogline.envs.support.errors import InputError, require_extra, unknown

if TYPE_CHECKING:
    from fogline.agents.neural import NeuralPolicy

CHAMPIONS = ("duel", "skirmish", "control", "raid")
_FOLDER = Path(__file__).parent / "champions"


class Champion:
    """Plays each scenario with the champion of its mode, or always with the one called `only`."""

    name = "champion-v0"

    def __init__(self, only: str | None, seed: int) -> None:
        self._only, self._seed = only, seed
        self._policies: dict[str, NeuralPolicy] = {}
        self._last: NeuralPolicy | None = None

    def act(self, state: TeamWorldState) -> np.ndarray:
        self._last = self._policy(self._only or _suited(state.rules.scenario))
        return self._last.act(state)

    def explain(self, world: int) -> list[dict[str, Any]]:
        if self._last is None:
            raise InputError("there is nothing to explain before the first act()")
        return self._last.explain(world)

    def snapshot(self) -> Any:
        return {name: policy.snapshot() for name, policy in self._policies.items()}

    def restore(self, saved: Any) -> None:
        for name, memory in saved.items():
            self._policy(name).restore(memory)

    def _policy(self, name: str) -> "NeuralPolicy":
        if name not in self._policies:
            self._policies[name] = load_policy(_file(name), seed=self._seed)
        return self._policies[name]


def make(only: str | None = None, seed: int = 0) -> Champion:
    """The factory behind "champion" and "champion:duel"."""
    require_extra("train", "torch", "safetensors")
    if only is not None:
        _file(only)
    return Champion(only, seed)


def champion_path(spec: str, scenario: Scenario) -> Path | None:
    """The checkpoint that `spec` means in this scenario, if it names a champion."""
    name, _, only = spec.partition(":")
    return _file(only or _suited(scenario)) if name.lower() in ("champion", Champion.name) else None


def _suited(scenario: Scenario) -> str:
    if scenario.mode != "elimination":
        return scenario.mode
    return "duel" if all(team.size == 1 for team in scenario.teams) else "skirmish"


def _file(name: str) -> Path:
    bare = name.lower().removesuffix("-v0")
    if bare not in CHAMPIONS:
        raise unknown("champion", name, CHAMPIONS)
    return _FOLDER / f"{bare}-v0.safetensors"

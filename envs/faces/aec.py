"""The PettingZoo AEC environment."""

import os
from typing import Any

import numpy as np
from pettingzoo.utils.conversions import parallel_to_aec_wrapper

from fogline.envs.errors import InputError
from fogline.envs.faces.checks import checked_action, not_running
from fogline.envs.faces.parallel import ParallelGame, parallel_env
from fogline.envs.scenario import Scenario


def env(
    scenario: str | os.PathLike[str] | Scenario = "duel",
    render_mode: str | None = None,
    max_cycles: int | None = None,
    **options: Any,
) -> "TurnByTurnGame":
    """A PettingZoo AEC environment. It takes the options of `parallel_env`."""
    return TurnByTurnGame(parallel_env(scenario, render_mode, max_cycles, **options))


class TurnByTurnGame(parallel_to_aec_wrapper):
    """Agents choose in turn, and the tick is played once all have, so none learns anything from going later."""

    def __init__(self, game: ParallelGame) -> None:
        super().__init__(game)
        self.arena, self.layout = game.arena, game.layout
        self.agents: list[str] = []
        self._has_begun = False

    @property
    def max_cycles(self) -> int | None:
        return self.arena.max_cycles

    @max_cycles.setter
    def max_cycles(self, steps: int | None) -> None:
        self.arena.max_cycles = steps

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        super().reset(seed, options)
        self._has_begun = True

    def step(self, action: Any) -> None:
        """A bad action is refused on its own turn, not when the tick is played."""
        if not self.agents:
            raise not_running(self._has_begun)
        agent = self.agent_selection
        if not (self.terminations[agent] or self.truncations[agent]):
            action = checked_action(action, agent)
        elif action is not None:
            raise InputError(f"the game has ended, so the only action of {agent} is None, not {action!r}")
        super().step(action)

    def observe(self, agent: str) -> np.ndarray:
        self._require_begun()
        self.observation_space(agent)  # refuses an unknown agent
        return super().observe(agent).copy()

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self._require_begun()
        return super().last(observe)

    def agent_iter(self, max_iter: int = 2**63) -> Any:
        self._require_begun()
        return super().agent_iter(max_iter)

    def _require_begun(self) -> None:
        if not self._has_begun:
            raise InputError("there is no game before the first reset(): call reset() first")

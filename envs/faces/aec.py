"""The PettingZoo AEC environment."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from pettingzoo.utils.conversions import parallel_to_aec_wrapper

from fogline.envs.errors import InputError
from fogline.envs.faces.casting import DEFAULT_SCENARIO
from fogline.envs.faces.checks import checked_action, game_over
from fogline.envs.faces.parallel import ParallelGame, parallel_env
from fogline.envs.faces.stepper import UNFINISHED
from fogline.envs.scenario import Scenario


def env(
    scenario: str | os.PathLike[str] | Scenario = DEFAULT_SCENARIO,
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
        self._stepper = game._stepper
        self._unfinished = False  # As the stepper's, for the turn order that is kept on top of the game.

    @property
    def unwrapped(self) -> "TurnByTurnGame":
        """Itself, not the parallel game: wrappers such as TerminateIllegalWrapper end a game by writing into it."""
        return self

    @property
    def np_random(self) -> np.random.Generator:
        return self.env.np_random

    @property
    def max_cycles(self) -> int | None:
        return self.arena.max_cycles

    @max_cycles.setter
    def max_cycles(self, steps: int | None) -> None:
        self.arena.max_cycles = steps

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        with self._stepper.lock, self._changing():
            super().reset(seed, options)

    def step(self, action: Any) -> None:
        """A bad action is refused on its own turn, not when the tick is played."""
        with self._stepper.lock:
            self._stepper.ready()
            if self._unfinished:
                raise InputError(f"cannot step, as {UNFINISHED}")
            if not self.agents:
                raise game_over()
            agent = self.agent_selection
            if not (self.terminations[agent] or self.truncations[agent]):
                action = checked_action(action, agent)
            elif action is not None:
                raise InputError(f"the game has ended, so the only action of {agent} is None, not {action!r}")
            with self._changing():
                super().step(action)

    def observe(self, agent: str) -> np.ndarray:
        with self._stepper.lock:
            self._stepper.latest("observe")
            self.observation_space(agent)  # refuses an unknown agent
            return super().observe(agent).copy()

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        with self._stepper.lock:
            self._stepper.latest("observe")
            agent = self.agent_selection
            # A fresh mask each time, yet the very info that is in `infos`, as PettingZoo's checks demand.
            self.infos[agent] = self.infos[agent] | {"action_mask": self.env._mask(agent)}
            return super().last(observe)

    def agent_iter(self, max_iter: int = 2**63) -> Any:
        self._stepper.latest("take turns")
        return super().agent_iter(max_iter)

    @contextmanager
    def _changing(self) -> Iterator[None]:
        before, self._unfinished = self._unfinished, True
        try:
            yield
        except InputError:  # The stepper knows whether the game had changed by then.
            self._unfinished = before
            raise
        self._unfinished = False

"""Keep the game of a match that went worst for the first policy, so that it can be shown."""

from dataclasses import dataclass, replace

import numpy as np

from fogline.envs import Replay, Scenario, TeamWorldState, record
from fogline.training.evaluation.result import Evaluation, unit_players


@dataclass
class _Recorded:
    """Plays the actions (ticks, units) of a game again."""

    name: str
    actions: np.ndarray

    def act(self, state: TeamWorldState) -> np.ndarray:
        return self.actions[state.tick[:, None], state.units]


class WorstGame:
    """The first of the games with the lowest score. Its actions are kept, since a policy may never repeat them."""

    def __init__(self) -> None:
        self.score, self.number = np.inf, 0
        self._actions = np.empty((0, 0), np.uint8)

    def consider(self, numbers: np.ndarray, scores: np.ndarray, actions: list[np.ndarray]) -> None:
        """Take in a batch: each row's game number and score, and each tick's actions (worlds, units)."""
        row = np.lexsort((numbers, scores))[0]
        if (scores[row], numbers[row]) < (self.score, self.number):
            self.score, self.number = scores[row], int(numbers[row])
            self._actions = np.array([tick[row] for tick in actions])

    def replay(self, result: Evaluation, scenario: Scenario, backend: str | None = None) -> Replay:
        """Of a match between policies that were given by name."""
        names = [result.policy if is_first else result.opponent for is_first in result.seats[self.number]]
        players = [_Recorded(name, self._actions) for name in names]
        replay = record(*players, scenario=scenario, seed=int(result.game_seeds[self.number]), backend=backend)
        by_unit = tuple(unit_players(result, scenario)[self.number])
        return replace(replay, unit_players=by_unit, policy_seeds=(result.seed,) * len(by_unit))

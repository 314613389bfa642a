"""The game of a match that went worst for the first policy, as a replay."""

from dataclasses import dataclass, replace

import numpy as np

from fogline.envs import Replay, TeamWorldState, record
from fogline.training.evaluation.result import Evaluation, unit_players


@dataclass
class _Recorded:
    """Plays the actions (ticks, units) of a game again."""

    actions: np.ndarray

    def act(self, state: TeamWorldState) -> np.ndarray:
        return self.actions[state.tick[:, None], state.units]


def worst_game(result: Evaluation, backend: str | None = None) -> Replay:
    """The first of the games with the lowest score, in a match that was just played by policies given by name."""
    assert result._worst is not None
    (scenario, actions), game = result._worst, result.scores.argmin()
    replay = record(_Recorded(actions), scenario=scenario, seed=int(result.game_seeds[game]), backend=backend)
    by_unit = tuple(unit_players(result, scenario)[game])
    return replace(replay, unit_players=by_unit, policy_seeds=(result.seed,) * len(by_unit))

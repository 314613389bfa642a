"""The critic's privileged features: the mean of a team's own readings less that of its rivals', and their sum.

Unlike `arena.state()`, they mean the same in every scenario, on every map and in any order of units.
"""

from collections.abc import Sequence

import numpy as np

from fogline.envs import Arena
from fogline.envs.observations.layout import scales_of
from fogline.envs.support.columns import Array
from fogline.training.rollouts.tallied import COLUMNS, COUNT

TALLIES = 2 * COUNT


class Tallies:
    """Those of some teams. Make it before the arena's first reset."""

    def __init__(self, arena: Arena, teams: Sequence[int]) -> None:
        self._arena, rules, self._written = arena, arena.rules, None
        means = np.diag(1 / rules.teams.size)
        rivals = (means.sum(axis=0) - means) / (rules.num_teams - 1)
        self._weights = np.array([means[team] + sign * rivals[team] for team in teams for sign in (-1, 1)], np.float32)
        if arena.backend == "numba":
            from fogline.envs.observations.numba.writing import writer_of
            from fogline.training.rollouts.numba.tallies import Target, write_tallies

            self._written = np.zeros((arena.num_worlds, len(self._weights), COUNT), np.float32)
            target = Target(self._written, self._weights, scales_of(rules)[COLUMNS])
            arena._more_writers += (writer_of(write_tallies, arena._batch.knowledge, target),)

    def __call__(self) -> Array:
        """(worlds, teams, TALLIES), valid until the next step."""
        arena, tallies = self._arena, self._written
        if tallies is None:
            readings = arena._batch.knowledge.observations.take(COLUMNS, axis=2)
            tallies = self._weights[:, arena.rules.team_of] @ readings
        return tallies.reshape(arena.num_worlds, -1, TALLIES)

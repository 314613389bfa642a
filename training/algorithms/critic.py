"""The part of the value function that knows more than a team does. It serves training only, and is in no checkpoint."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor, nn

from fogline.agents.networks.base import activated
from fogline.envs import Arena
from fogline.envs.support.columns import Array
from fogline.training.algorithms.kernels import add_readings
from fogline.training.algorithms.tallies import COLUMNS

TALLIES = 2 * len(COLUMNS)
TALLY_HIDDEN = 64


def tallies(arena: Arena, teams: Sequence[int]) -> Array:
    """(worlds, teams, TALLIES): the mean of a team's own readings less that of its rivals', and their sum.

    Unlike `arena.state()`, they mean the same in every scenario, on every map and in any order of units.
    """
    rules = arena.rules
    rival = 1 / (rules.num_teams - 1)
    out = np.zeros((arena.num_worlds, 2 * len(teams), len(COLUMNS)), np.float32)
    for team, size in zip(arena.teams, rules.teams.size.tolist(), strict=True):
        factors = np.array([(1, 1) if told == team.id else (-rival, rival) for told in teams], np.float32) / size
        add_readings(team.world_state.observations, factors.ravel(), out)
    return out.reshape(-1, len(teams), TALLIES)


class Critic(nn.Module):
    """Weights that serve training only. They read `features` values of the truth about each team, or none."""

    features = 0

    def hidden_matrices(self) -> list[Tensor]:
        return []


class StateCritic(Critic):
    """What the truth adds to the value that a team can estimate from its own observations."""

    def __init__(self, features: int, hidden: int) -> None:
        super().__init__()
        self.features = features
        self.first, self.second = nn.Linear(features, hidden), nn.Linear(hidden, hidden)
        self.head = nn.Linear(hidden, 1, bias=False)
        nn.init.zeros_(self.head.weight)

    def forward(self, states: Tensor) -> Tensor:
        return self.head(activated(self.second(activated(self.first(states))))).squeeze(-1)

    def hidden_matrices(self) -> list[Tensor]:
        return [self.first.weight, self.second.weight]

"""The part of the value function that knows more than a team does. It serves training only, and is in no checkpoint."""

import numpy as np
from torch import Tensor, nn

from fogline.agents.networks.base import activated
from fogline.envs import Arena
from fogline.envs.observations.layout import LAYOUT
from fogline.envs.support.columns import Array

_ME = "alive health mana potions guard blade archer mender windup stun slow block respawn carrying on_objective"
_TALLIED = [
    *(f"me.{name}" for name in (*_ME.split(), *(f"cooldown_{slot}" for slot in range(4)))),
    *("nearest.path", "objectives.path", "objectives.owner", "objectives.progress"),
    *(f"game.{name}" for name in ("clock", "zone_margin", "score", "allies", "control", "raid")),
]
_COLUMNS = np.concatenate([np.r_[LAYOUT[name]] for name in _TALLIED])
TALLIES = 2 * len(_COLUMNS)
TALLY_HIDDEN = 64


def tallies(arena: Arena) -> Array:
    """(worlds, teams, TALLIES): the mean of a team's own readings less that of its rivals', and their sum.

    Unlike `arena.state()`, they mean the same in every scenario, on every map and in any order of units.
    """
    rules = arena.rules
    sums = [np.einsum("wuc->wc", team.world_state.observations).take(_COLUMNS, axis=1) for team in arena.teams]
    own = np.stack(sums, axis=1) / rules.teams.size[:, None].astype(np.float32)
    rivals = (own.sum(axis=1, keepdims=True) - own) / (rules.num_teams - 1)
    return np.concatenate([own - rivals, own + rivals], axis=2)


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

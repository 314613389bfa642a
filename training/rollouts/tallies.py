"""The privileged features of `critic="tallies"`. `add_readings` defines what its compiled twin does in one pass."""

import numpy as np

from fogline.envs.observations.layout import LAYOUT
from fogline.envs.support.columns import Array

_ME = "alive health mana potions guard blade archer mender windup stun slow block respawn carrying on_objective"
_TALLIED = [
    *(f"me.{name}" for name in (*_ME.split(), *(f"cooldown_{slot}" for slot in range(4)))),
    *("nearest.path", "objectives.path", "objectives.owner", "objectives.progress"),
    *(f"game.{name}" for name in ("clock", "zone_margin", "score", "allies", "control", "raid")),
]
COLUMNS = np.concatenate([np.r_[LAYOUT[name]] for name in _TALLIED])


def add_readings(observations: Array, factors: Array, out: Array) -> None:
    """To `out` (worlds, factors, COLUMNS), add the sum over one team's units, times each factor."""
    out += factors[:, None] * observations.sum(axis=1)[:, None, COLUMNS]

"""The fields of the `slots` observation that the tallies sum."""

from collections import namedtuple
from typing import Any

import numpy as np

from fogline.envs.observations.layout import LAYOUT

_FIELDS = [
    *(f"me.{name}" for name in ("alive", "health", "mana", "potions", "guard", "blade", "archer", "mender")),
    *(f"me.{name}" for name in ("windup", "stun", "slow", "block", "respawn", "carrying", "on_objective")),
    *(f"me.cooldown_{slot}" for slot in range(4)),
    "nearest.path",
    *(f"objectives.{name}" for name in ("path", "owner", "progress")),
    *(f"game.{name}" for name in ("clock", "zone_margin", "score", "allies", "control", "raid")),
]
_PLACES = [np.r_[LAYOUT[name]] for name in _FIELDS]
COLUMNS = np.concatenate(_PLACES)
COUNT = len(COLUMNS)

_NAMES = [name.removeprefix("me.").removeprefix("game.").replace(".", "_") for name in _FIELDS]
At = namedtuple("At", _NAMES)  # type: ignore[misc]  # Compiled code can read a named tuple, but no dict.
AT: Any = At(*np.cumsum([0, *map(len, _PLACES[:-1])]).tolist())  # where each field begins among the COLUMNS

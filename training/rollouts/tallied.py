"""The fields of the `slots` observation that the tallies sum."""

from collections import namedtuple
from typing import Any

import numpy as np

from fogline.envs.observations.layout import LAYOUT

_ME = "alive health mana potions guard blade archer mender windup stun slow block respawn carrying on_objective"
_FIELDS = [
    *(f"me.{name}" for name in (*_ME.split(), *(f"cooldown_{slot}" for slot in range(4)))),
    *("nearest.path", "objectives.path", "objectives.owner", "objectives.progress"),
    *(f"game.{name}" for name in ("clock", "zone_margin", "score", "allies", "control", "raid")),
]
_PLACES = [np.r_[LAYOUT[name]] for name in _FIELDS]
COLUMNS = np.concatenate(_PLACES)
COUNT = len(COLUMNS)

_NAMES = [name.removeprefix("me.").removeprefix("game.").replace(".", "_") for name in _FIELDS]
_named: Any = namedtuple
AT = _named("At", _NAMES)(*np.cumsum([0, *map(len, _PLACES[:-1])]).tolist())  # where each begins among the COLUMNS

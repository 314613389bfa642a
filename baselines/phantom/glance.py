"""The features that the stock Actions read, copied out of the team's knowledge in one pass."""

from operator import attrgetter

import numpy as np

from fogline.envs.actions import TARGET_SLOTS
from fogline.envs.arena import TeamWorldState
from fogline.envs.observations.layout import PLACES
from fogline.envs.support.columns import Array

_BY_TARGET = ("enemies.health", "enemies.windup", "allies.wounds", "allies.hurt")
_SLOTS_READ = {
    **dict.fromkeys(["me.alive", "me.cell", "me.x", "me.y", "me.facing", "me.kit"], 1),
    **dict.fromkeys(["me.health", "me.lag", "me.carrying", "me.hurt", "nearest.path"], 1),
    **dict.fromkeys(["allies.present", "allies.distance"], 1),
    **dict.fromkeys(["enemies.visible", "enemies.age", "enemies.dx", "enemies.dy"], 1),
    **dict.fromkeys(["enemies.clear", "enemies.distance"], 1),
    **dict.fromkeys(["noise.fresh", "noise.x", "noise.y", "door.closed", "door.dx", "door.dy"], 1),
    **dict.fromkeys(["enemies.health", "enemies.windup"], 4),
    **dict.fromkeys(["allies.wounds", "allies.hurt"], 3),
}
_FEATURES = np.array([PLACES[name].start + s * PLACES[name].step for name, n in _SLOTS_READ.items() for s in range(n)])
_ENDS = np.cumsum(list(_SLOTS_READ.values())).tolist()
_ROWS = {
    name: slice(end - n, end) if n > 1 else end - 1 for (name, n), end in zip(_SLOTS_READ.items(), _ENDS, strict=True)
}
_CHUNK = 640  # sessions whose records stay in the cache while each feature is picked out


def glance(state: TeamWorldState) -> dict[str, Array]:
    """By names such as "me.cell": (n,) int16 for the first slot, or (slots, n) where several are read."""
    features, (worlds, sessions) = state.features, state.shape
    columns, step = np.empty((len(_FEATURES), worlds, sessions), np.int16), max(1, _CHUNK // sessions)
    for first in range(0, worlds, step):
        chunk = features[first : first + step]
        if chunk.strides[2] == chunk.itemsize:  # Packed records are quickest read as one run of sessions.
            picked = chunk.reshape(-1, chunk.shape[2]).T[_FEATURES].reshape(len(_FEATURES), -1, sessions)
        else:
            picked = chunk.transpose(2, 0, 1)[_FEATURES]
        columns[:, first : first + step] = picked
    rows = columns.reshape(len(_FEATURES), -1)
    seen = {name: rows[place] for name, place in _ROWS.items()}
    for name in _BY_TARGET if state.rules.target_slots != TARGET_SLOTS else ():  # The features hold only that many.
        values = attrgetter(name)(state)
        seen[name] = values.reshape(worlds * sessions, values.shape[-1]).T.copy()
    return seen

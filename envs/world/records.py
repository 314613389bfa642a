"""The World: the truth, as dense integer arrays. No policy reads it."""

from typing import NamedTuple

import numpy as np

from fogline.envs.actions import SKILL_SLOTS
from fogline.envs.knowledge.events import INWARD, OUTWARD
from fogline.envs.support.columns import Array, Table, int16s, record
from fogline.envs.tables.rules import Rules

NOTHING, DIED, RESPAWNED = range(3)  # A unit's fate this tick.
FATE_BITS = 2  # Above these, `fate` holds one that an edit has left for the next tick.
EFFECTS = ("windup", "stun", "slow", "block", "lag", "carrying")  # which end with a unit's life
WORK = -2  # In place of a door: the unit works at its raid's site.
STANDING = 4095  # In place of the tick of a wipe, for ranking: later than any.

MATCH = record(
    ("seed", np.uint64),
    ("episode", np.uint32),
    ("closed", np.uint32),  # a bit per door
    *int16s("tick", "map", "board", "winner"),
    ("terminated", np.bool_),
    ("truncated", np.bool_),
)
UNIT = record(
    *int16s(*OUTWARD, *INWARD),  # A unit is dead when its health is 0. `skill` and `target` are -1 for none.
    ("cooldown", np.int16, (SKILL_SLOTS,)),
    # What it does and what befalls it this tick: a direction or -1; a door, WORK or -1; a radius.
    *int16s("step", "door", "noise", "fate"),
    ("dealt", np.int32),
    ("taken", np.int32),
    ("healed", np.int32),
    ("luck", np.uint64),  # the seed of its own draws
)
SIDE = record(*int16s("score", "site", "work", "hold", "out", "rank"))  # `out`: the tick of its wipe, or 0
POINT = record(*int16s("owner", "claimant", "progress"))


class World(NamedTuple):
    """Four tables of read-only columns, as in `world.units.health`."""

    match: Table  # (worlds,)
    units: Table  # (worlds, units)
    sides: Table  # (worlds, teams)
    points: Table  # (worlds, points)

    @classmethod
    def empty(cls, rules: Rules, worlds: int, packed: bool) -> "World":
        return cls(
            Table(MATCH, (worlds,), packed),
            Table(UNIT, (worlds, rules.num_units), packed),
            Table(SIDE, (worlds, rules.num_teams), packed),
            Table(POINT, (worlds, rules.num_points), packed),
        )

    def read_only(self) -> "World":
        """A live window through which nothing can be changed."""
        return World(*(table.read_only() for table in self))

    def take(self, worlds: Array) -> "World":
        """A copy of some worlds."""
        return World(*(table.take(worlds) for table in self))

    def put(self, worlds: Array | slice, part: "World") -> None:
        """Overwrite some worlds."""
        for table, source in zip(self, part, strict=True):
            table.put(worlds, source)

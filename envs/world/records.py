"""The World: the truth, as dense integer arrays. No policy reads it."""

from typing import NamedTuple

import numpy as np

from fogline.envs.knowledge.events import Inward
from fogline.envs.support.columns import Array, Column, Rows, T, Table, read_only
from fogline.envs.tables.rules import Rules

NOTHING, DIED, RESPAWNED = range(3)  # A unit's fate this tick.
FATE_BITS = 2  # Above these, `fate` holds one that an edit has left for the next tick.
EFFECTS = ("windup", "stun", "slow", "block", "lag", "carrying")  # which end with a unit's life
STANDING = 4095  # In place of the tick of a wipe, for ranking: later than any.


class Match(Table[T]):
    seed = Column(np.uint64)
    episode = closed = Column(np.uint32)  # `closed` has a bit per door
    tick = map = board = winner = Column()
    terminated = truncated = Column(np.bool_)


class Units(Inward[T]):
    # What it does and what befalls it this tick: a direction or -1; a door, WORK or -1; a radius.
    step = door = noise = fate = Column()
    struck = Column()  # whom its skill landed on this tick, or -1
    landed = behind = blocked = Column()  # its latest skill that did: the slot, and how
    dealt = taken = healed = Column(np.int32)
    luck = Column(np.uint64)  # the seed of its own draws


class Sides(Table[T]):
    score = site = work = hold = out = rank = Column()  # `out`: the tick of its wipe, or 0


class Points(Table[T]):
    owner = claimant = progress = Column()


class OneWorld(NamedTuple):
    """The records of one world, as compiled code takes them."""

    match: Match
    units: Rows[Units]
    sides: Rows[Sides]
    points: Rows[Points]


class World(NamedTuple):
    """Four tables, as in `world.units.health`."""

    match: Match[Array]  # (worlds,)
    units: Units[Array]  # (worlds, units)
    sides: Sides[Array]  # (worlds, teams)
    points: Points[Array]  # (worlds, points)

    @classmethod
    def empty(cls, rules: Rules, worlds: int, packed: bool) -> "World":
        units, sides = Units[Array]((worlds, rules.num_units), packed), Sides[Array]((worlds, rules.num_teams), packed)
        return cls(Match((worlds,), packed), units, sides, Points((worlds, rules.num_points), packed))

    def read_only(self) -> "World":
        """A live window through which nothing can be changed."""
        return World._make(table.view(read_only) for table in self)

    def take(self, worlds: Array) -> "World":
        """A copy of some worlds."""
        return World._make(table.take(worlds) for table in self)

    def put(self, worlds: Array | slice, part: "World") -> None:
        """Overwrite some worlds."""
        for table, source in zip(self, part, strict=True):
            table.put(worlds, source)

"""The World: the truth, as dense integer arrays. No policy reads it."""

from typing import NamedTuple

import numpy as np

from fogline.envs.knowledge.events import Inward
from fogline.envs.support.columns import Array, Column, Rows, Rows2D, T, Table, read_only
from fogline.envs.tables.rules import Rules

NOTHING, DIED, RESPAWNED = range(3)  # A unit's fate this tick.
FATE_BITS = 2  # Above these, `fate` holds one that an edit has left for the next tick.
EFFECTS = ("windup", "stun", "slow", "block", "lag", "carrying")  # which end with a unit's life
CASTING = ("skill", "target", "aim_x", "aim_y")  # which are -1 while it casts nothing
STANDING = 4095  # In place of the tick of a wipe, for ranking: later than any.


class Match(Table[T]):
    seed = Column(np.uint64)
    episode = closed = Column(np.uint32)  # `closed` has a bit per door
    tick = map = board = winner = Column()
    terminated = truncated = Column(np.bool_)


class Units(Inward[T]):
    # What it does and what befalls it this tick: a direction or -1; a door, WORK or -1; a radius.
    step = door = noise = fate = Column()
    landed = blast = Column()  # the slot of its skill that landed, and the cell if that was an area; or -1
    tile = Column(np.int8)  # the kind of tile that acted on it, or -1
    kills = Column(np.int8)  # how many of the enemies that it damaged have died
    killers = Column(np.uint8)  # if it died: a bit for each team that damaged it
    dealt = taken = healed = Column(np.int32)
    luck = Column(np.uint64)  # the seed of its own draws


class Hits(Table[T]):
    """By caster: those on whom its skill landed this tick, in the order of their numbers. The other rows are blank."""

    target = Column()  # -1 in a blank row
    damage = heal = Column()
    behind = blocked = critical = Column(np.bool_)


class HeldStatuses(Table[T]):
    """By unit and status."""

    ticks = Column()  # how many more it holds for
    source = skill = Column()  # the unit that gave it, and that skill's slot; or -1


class Pickups(Table[T]):
    wait = Column()  # the ticks until it returns, or 0 if it lies there


class Sides(Table[T]):
    size = Column()  # how many of the team's units take part in this game
    score = site = work = hold = out = rank = Column()  # `out`: the tick of its wipe, or 0


class Points(Table[T]):
    owner = claimant = progress = Column()


class OneWorld(NamedTuple):
    """The records of one world, as compiled code takes them."""

    match: Match
    units: Rows[Units]
    sides: Rows[Sides]
    points: Rows[Points]
    hits: Rows2D[Hits]
    statuses: Rows2D[HeldStatuses]
    pickups: Rows[Pickups]


class World(NamedTuple):
    """Tables, as in `world.units.health`."""

    match: Match[Array]  # (worlds,)
    units: Units[Array]  # (worlds, units)
    sides: Sides[Array]  # (worlds, teams)
    points: Points[Array]  # (worlds, points)
    hits: Hits[Array]  # (worlds, units, rules.most_hits)
    statuses: HeldStatuses[Array]  # (worlds, units, statuses)
    pickups: Pickups[Array]  # (worlds, pickups)

    @classmethod
    def empty(cls, rules: Rules, worlds: int, packed: bool) -> "World":
        return cls(
            Match((worlds,), packed),
            Units((worlds, rules.num_units), packed, {"cooldown": rules.skill_slots}),
            Sides((worlds, rules.num_teams), packed),
            Points((worlds, rules.num_points), packed),
            Hits((worlds, rules.num_units, rules.most_hits), packed),
            HeldStatuses((worlds, rules.num_units, rules.num_statuses), packed),
            Pickups((worlds, rules.num_pickups), packed),
        )

    def taking_part(self, rules: Rules) -> Array:
        """(worlds, units) bool: not left out by the draw of the teams' sizes."""
        return rules.slot_of < self.sides.size[:, rules.team_of]

    def settle_statuses(self) -> None:
        """After their `ticks` have changed: end those of the dead, and bring all that follows from them in line."""
        held = self.statuses.T
        held.ticks *= self.units.T.health > 0
        held.source[held.ticks == 0] = held.skill[held.ticks == 0] = -1
        self.units.T.statuses[:] = ((held.ticks > 0) << np.arange(len(held.ticks))[:, None, None]).sum(axis=0)

    def blank_hits(self) -> None:
        """Forget whose skills landed."""
        self.units.landed[:] = self.units.blast[:] = -1
        for name, column in self.hits.columns.items():
            column[...] = -1 if name == "target" else 0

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

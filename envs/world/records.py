"""The World: the truth, as dense integer arrays. No policy reads it."""

from typing import NamedTuple

import numpy as np

from fogline.envs.knowledge.events import MOST_PUBLISHED, Inward
from fogline.envs.support.columns import Array, Column, Rows, Rows2D, T, Table, read_only
from fogline.envs.support.limits import MAX_EVENT_FIELDS
from fogline.envs.tables.modes import TO_STAND
from fogline.envs.tables.rules import Rules

NOTHING, DIED, RESPAWNED = range(3)  # A unit's fate this tick.
FATE_BITS = 2  # Above these, `fate` holds one that an edit has left for the next tick.
EFFECTS = ("windup", "stun", "slow", "block", "lag", "carrying")  # which end with a unit's life
CASTING = ("skill", "target", "aim_x", "aim_y")  # which are -1 while it casts nothing
STANDING = 4095  # In place of the tick of a wipe, for ranking: later than any.
GOES_ON, RANKED, DRAWN, WON = range(4)  # A mod's verdict on a game. WON has the winner's Team ID added.
FEWEST_PUBLISHED = 16  # There is room for so many events of mods, or for one per unit.


class Match(Table[T]):
    seed = Column(np.uint64)
    episode = closed = Column(np.uint32)  # `closed` has a bit per door
    tick = map = board = winner = verdict = Column()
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


class Goals(Table[T]):
    """By team and name of a mod's goal."""

    cell = Column()  # or -1 while the team has no such goal
    radius = kind = owner = progress = Column()  # steps; a GoalKind; a Team ID or -1; percent


class Own(Table[T]):
    """The mods' own columns, side by side."""

    value = Column(np.int64)


class Outboxes(Table[T]):
    count = Column()  # of the events that the mods have published for a knower this tick


class Published(Table[T]):
    event = Column()  # its place in `rules.event_fields`
    values = Column(np.int16, MAX_EVENT_FIELDS)


class Symbols(Table[T]):
    symbol = Column()  # 0 is silence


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
    """The truth, as tables of integer arrays in the map's frame, such as `world.units.health`.

    `arena.world` has a row for each world, and `replay.truth` a row for each tick. Times are in ticks. The columns of
    `units` are:

    | column | meaning |
    |---|---|
    | `x`, `y`, `facing` | Its position, and the direction that it faces. |
    | `kit` | Its kit, as an index into `rules.kit_names`. |
    | `health`, `mana`, `potions` | What it has left. It is dead while `health` is 0. |
    | `cooldown` | The wait for each skill, on a last axis of skill slots. |
    | `skill`, `target` | The slot of the skill that it casts, and the unit that it aims at; or -1. |
    | `windup` | The time until that skill lands. |
    | `aim_x`, `aim_y` | The centre of the area that it casts, or -1. |
    | `stun`, `slow`, `block` | The time left of each. |
    | `lag`, `respawn` | The time until it can step again, and until it returns from death. |
    | `carrying` | 1 while it carries a raid's load, or what a mod gave it. |
    | `statuses` | A bit for each status that it has. |
    | `action`, `illegal` | The action that it executed in this tick, and whether the chosen one was masked. |
    | `dealt`, `taken`, `healed`, `kills` | This tick's damage by it and to it, its healing, and its kills. |
    | `fate` | 1 if it died in this tick, 2 if it respawned, and otherwise 0. |
    | `luck` | The seed of its own random draws. |

    Attributes:
        match: (worlds,) each: `tick`, `seed`, `episode`, `map` (a place in `rules.maps`), `board`, `closed` (a bit for
            each door, in reading order), `terminated`, `truncated` and `winner`.
        units: (worlds, units) each, as above.
        sides: (worlds, teams) each: `size` (the units that take part), `score`, `rank`, `out` (the tick at which the
            team was wiped out, or 0), and a raid's `site`, `work` and `hold`.
        points: (worlds, points) each: `owner` and `claimant` (Team IDs, or -1), and the claim's `progress`.
        hits: (worlds, units, most hits) each, by caster, for the skills that landed in this tick: `target` (-1 in an
            unused row), `damage`, `heal`, `behind`, `blocked` and `critical`.
        statuses: (worlds, units, statuses) each: the `ticks` left, and the `source` unit and `skill` slot that gave it,
            or -1.
        pickups: `wait` (worlds, pickups) is the time until each returns, or 0 while it is there.
        goals: (worlds, teams, goals) each: a mod's goals, as [`ModWorld`][fogline.envs.ModWorld] describes.
        speech: `symbol` (worlds, units) is what each unit said in this tick, in a game with a radio.
    """

    match: Match[Array]  # (worlds,)
    units: Units[Array]  # (worlds, units)
    sides: Sides[Array]  # (worlds, teams)
    points: Points[Array]  # (worlds, points)
    hits: Hits[Array]  # (worlds, units, rules.most_hits)
    statuses: HeldStatuses[Array]  # (worlds, units, statuses)
    pickups: Pickups[Array]  # (worlds, pickups)
    # The rest is empty in a game with no mod and no radio. Compiled code only reads it.
    goals: Goals[Array]  # (worlds, teams, goals)
    own: Own[Array]  # (worlds, values)
    outboxes: Outboxes[Array]  # (worlds, knowers)
    published: Published[Array]  # (worlds, knowers, events)
    speech: Symbols[Array]  # (worlds, units): what each said this tick
    messages: Symbols[Array]  # (worlds, ticks until they arrive, listeners, the speakers' places in the team)

    @classmethod
    def empty(cls, rules: Rules, worlds: int, packed: bool) -> "World":
        told, speakers = rules.num_knowers * bool(rules.event_fields), rules.num_units * rules.has_radio
        waits = max((radio.delay + 1 for radio in rules.scenario.radios if radio), default=0)
        own = sum(own_width(rules, per) for mod in rules.scenario.mods for per in mod.own_columns.values())
        return cls(
            Match((worlds,), packed),
            Units((worlds, rules.num_units), packed, {"cooldown": rules.skill_slots}),
            Sides((worlds, rules.num_teams), packed),
            Points((worlds, rules.num_points), packed),
            Hits((worlds, rules.num_units, rules.most_hits), packed),
            HeldStatuses((worlds, rules.num_units, rules.num_statuses), packed),
            Pickups((worlds, rules.num_pickups), packed),
            Goals((worlds, rules.num_teams, len(rules.goal_names)), packed),
            Own((worlds, own), packed),
            Outboxes((worlds, told), packed),
            Published((worlds, told, min(max(FEWEST_PUBLISHED, rules.num_units), MOST_PUBLISHED)), packed),
            Symbols((worlds, speakers), packed),
            Symbols((worlds, waits, speakers, int(rules.teams.size.max())), packed),
        )

    @property
    def additions(self) -> tuple[Table[Array], ...]:
        """The tables of the mods and the radio."""
        return self[len(OneWorld._fields) :]

    def blank_additions(self, rules: Rules, worlds: Array | slice) -> None:
        blank = {"cell": -1, "radius": rules.game.radius, "kind": TO_STAND, "owner": -1}
        for table in self.additions:
            for name, column in table.columns.items():
                if column.size:
                    column[worlds] = blank.get(name, 0)

    def taking_part(self, rules: Rules) -> Array:
        """Return bool (worlds, units), false for units that the draw of team sizes left out. Give it the `rules`."""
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


def own_width(rules: Rules, per: str | int) -> int:
    """How many values a mod's own column has in each world."""
    return per if isinstance(per, int) else {"world": 1, "team": rules.num_teams, "unit": rules.num_units}[per]

"""Events: the only way in which a team learns anything."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from fogline.envs.support.columns import Array, Column, T, Table
from fogline.envs.support.errors import unknown
from fogline.envs.support.limits import (
    MAX_DOORS,
    MAX_EVENT_FIELDS,
    MAX_OBJECTIVES,
    MAX_SKILLS,
    MAX_STATUSES,
    MAX_UNITS,
    TICK_BITS,
)
from fogline.envs.tables.records import Knowers

if TYPE_CHECKING:
    import pandas as pd


class EventKind(IntEnum):
    """The kinds of event. Where a kind is asked for, its name in any letter case will do, such as `"hit"`.

    An event has a **subject**, which is the number of what it is about, and a **payload** of named integers. Positions,
    directions, and the numbers of doors, points and pickups are in the frame of the team that receives it. "Own" units
    are those of that team. Under private sight each event is for one session, and "own" means that session's unit. A
    team takes in a tick's events in the order of their kinds.
    """

    START = 0
    """A game begins. The payload has `map`, its place in `rules.maps`, and `key_low` and `key_high`.

    The last two are the halves of the key that seeds the team's `state.random`.
    """
    CLOCK = 1
    """Sent each tick. The payload has `time`, which is the tick, and `zone`, the safe zone's radius."""
    SCORE = 2
    """The `score` of the team that is the subject.

    It is sent each tick. In `elimination` without respawn, it is sent only while a mod has given a team a score.
    """
    POINT = 3
    """Sent each tick of `control`, for the point that is the subject.

    The payload has `owner`, a Team ID or -1, and `progress`, the ticks of the receiving team's own claim.
    """
    QUEST = 4
    """Sent each tick of `raid`, with the team's own `site`, and its ticks of `work` there and of `hold` at home.

    Under private sight, `work` is -1 for a session away from the site, until the work is done.
    """
    DOOR = 5
    """Whether the door that is the subject is `closed`. It is sent while that door is in sight."""
    DEATH = 6
    """The unit that is the subject has died. It is sent to every team, with no payload."""
    RESPAWN = 7
    """The unit that is the subject has come back. It is sent to every team, with no payload."""
    SIGHTING = 8
    """What can be seen of the unit that is the subject. It is sent each tick, for own units and those in sight.

    The payload has `x`, `y`, `facing`, `kit`, `health`, `skill`, `windup`, `target`, `stun`, `slow`, `block`,
    `carrying`, `statuses`, `aim_x` and `aim_y`, as the [`World`][fogline.envs.world.records.World] describes them. An
    enemy's `target` is -1 unless it is of the receiving team.
    """
    STATUS = 9
    """What only the own unit that is the subject knows of itself. It is sent each tick.

    The payload has `mana`, `potions`, `lag`, `respawn`, `action`, `illegal`, and `cooldown_0` to `cooldown_7`.
    """
    HIT = 10
    """What the own unit that is the subject `dealt`, has `taken` and was `healed` in this tick, and its `kills`.

    It is sent when any of them is above 0.
    """
    NOISE = 11
    """The own unit that is the subject heard an unseen enemy, from the payload's `direction`."""
    END = 12
    """The game has terminated.

    The payload has the team's `rank`, its `margin` (the teams that it beat, less those that it lost to), and the
    `winner`, a Team ID or -1.
    """
    COMBAT = 13
    """A skill landed. It is sent if the caster is an own unit, or if both ends were in sight.

    The subject only counts these events. The payload has the units `caster` and `target`; the caster's `kit` and the
    slot of its `skill`; `damage` and `heal`; the flags `behind`, `blocked`, `fatal` and `critical`; and `aim_x` and
    `aim_y`, the centre of an area or -1.

    - The amounts are the skill's, before overkill or full health cut them.
    - An area is one event, whose `target` is -1. It sums the hits that were seen, but its caster feels all its damage.
    - For each own unit, one more event sums all that hit it unseen. Its `caster`, `kit` and `skill` are -1.
    - A unit that dies still witnesses the skills of that tick.
    """
    EFFECT = 14
    """Sent with the sighting of a unit that has statuses, which is the subject.

    The payload has `ticks_0` to `ticks_14`: the ticks left of each status, in the order of `rules.status_names`.
    """
    PICKUP = 15
    """Whether the pickup that is the subject is `present`. It is sent while its cell is in sight."""
    LINE_UP = 16
    """The `size` of the team that is the subject. It is sent when a game begins, if the scenario draws sizes."""
    SPEECH = 17
    """An own unit said a `symbol` on the radio. The subject is its place in the team."""
    MESSAGE = 18
    """An ally was heard on the radio. The subject is the speaker's place in the team.

    The payload has the `symbol`, and `listeners_0` to `listeners_7`. These have 16 bits each: one for each session that
    heard it.
    """
    GOAL = 19
    """Sent each tick, for each goal that a mod has set for the team. The subject only counts these events.

    The payload has `number`, its place in `rules.goal_names`, and `x`, `y`, `radius`, `goal_kind`, `owner` and
    `progress`.
    """
    MOD = 20
    """A mod published an event. The subject only counts these events.

    The payload has `event`, its place in `rules.event_fields`, and its fields as `value_0` to `value_7`.
    """


START, CLOCK, SCORE, POINT, QUEST, DOOR, DEATH, RESPAWN, SIGHTING, STATUS, HIT, NOISE, END = range(EventKind.COMBAT)
COMBAT, EFFECT, PICKUP, LINE_UP, SPEECH, MESSAGE, GOAL, MOD = range(EventKind.COMBAT, len(EventKind))

# An id ends in the event's place among those that its team can get in a tick: its kind's first place, plus its subject.
# Stored ids rest on these. `combat` needs 256 places, and a new kind takes some that another leaves unused.
PLACE_BITS = 11
_LATER_PLACES = {
    EFFECT: 15 * MAX_UNITS,
    PICKUP: DOOR * MAX_UNITS + MAX_DOORS + 1,
    LINE_UP: START * MAX_UNITS + 1,
    SPEECH: CLOCK * MAX_UNITS + 1,
    MESSAGE: QUEST * MAX_UNITS + 1,
    GOAL: POINT * MAX_UNITS + MAX_OBJECTIVES,
    MOD: END * MAX_UNITS + 1,
}
FIRST_PLACES = np.array([_LATER_PLACES.get(kind, kind * MAX_UNITS) for kind in EventKind], np.uint16)
MOST_PUBLISHED = MAX_UNITS - 1  # events of mods, for one knower in one tick
LISTENER_BITS = 16  # A message has a bit for each session that heard it, in fields of so many.
_KIND_AT = FIRST_PLACES.argsort()[np.searchsorted(np.sort(FIRST_PLACES), np.arange(1 << PLACE_BITS), "right") - 1]


class Outward(Table[T]):
    """What can be seen of a unit. It is dead when its health is 0. `skill` and `target` are -1 for none."""

    x = y = facing = kit = health = skill = windup = target = stun = slow = block = carrying = Column()
    statuses = Column()  # a bit each
    aim_x = aim_y = Column()  # the cell at which it casts an area, or -1


class Inward(Outward[T]):
    """And what only it knows. The truth's and the roster's records begin so, and compiled code copies whole runs."""

    mana = potions = lag = respawn = action = illegal = Column()
    cooldown = Column(np.int16, MAX_SKILLS)


OUTWARD = Outward.dtype.names or ()
INWARD = (Inward.dtype.names or ())[len(OUTWARD) : -1]
FIELDS: dict[EventKind, tuple[str, ...]] = {
    EventKind.START: ("map", "key_low", "key_high"),
    EventKind.CLOCK: ("time", "zone"),
    EventKind.SCORE: ("score",),
    EventKind.POINT: ("owner", "progress"),
    EventKind.QUEST: ("site", "work", "hold"),
    EventKind.DOOR: ("closed",),
    EventKind.DEATH: (),
    EventKind.RESPAWN: (),
    EventKind.SIGHTING: OUTWARD,
    EventKind.STATUS: (*INWARD, *(f"cooldown_{slot}" for slot in range(MAX_SKILLS))),
    EventKind.HIT: ("dealt", "taken", "healed", "kills"),
    EventKind.NOISE: ("direction",),
    EventKind.END: ("rank", "margin", "winner"),
    EventKind.COMBAT: (
        *("caster", "target", "kit", "skill", "damage", "heal", "behind", "blocked", "fatal"),
        *("critical", "aim_x", "aim_y"),
    ),
    EventKind.EFFECT: tuple(f"ticks_{status}" for status in range(MAX_STATUSES)),
    EventKind.PICKUP: ("present",),
    EventKind.LINE_UP: ("size",),
    EventKind.SPEECH: ("symbol",),
    EventKind.MESSAGE: ("symbol", *(f"listeners_{part}" for part in range(MAX_UNITS // LISTENER_BITS))),
    EventKind.GOAL: ("number", "x", "y", "radius", "goal_kind", "owner", "progress"),
    EventKind.MOD: ("event", *(f"value_{field}" for field in range(MAX_EVENT_FIELDS))),
}
PAYLOAD = max(map(len, FIELDS.values()))
SIGHTING_WIDTH, STATUS_WIDTH = len(OUTWARD), len(FIELDS[EventKind.STATUS])
UNTOLD = -1  # In place of a raid's work, for a session that is not at the site.
NO_SUBJECT = np.zeros(1, np.intp)
_WIDTHS = np.array([len(FIELDS[kind]) for kind in EventKind])


class EventRow(Table[T]):
    knower = kind = Column(np.uint8)
    subject = Column(np.uint16)
    moment = Column(np.uint32)  # episode << TICK_BITS | tick
    payload = Column(np.int16, PAYLOAD)


class EventBatch(NamedTuple):
    """Rows that share a kind and a knower, as the NumPy back end emits them. The arrays broadcast together."""

    kind: EventKind
    knower: int
    world: Array
    subject: Array
    payload: Sequence[Array] = ()


@dataclass(frozen=True)
class Event:
    """One event, as you get it by indexing or iterating over an [`Events`][fogline.envs.Events] table.

    Attributes:
        id: Its id, as `Events` describes.
        world: The arena's number of its world.
        episode: The number of its game in that world.
        tick: The tick at which it was sent.
        team: The Team ID that it is for.
        kind: Its kind, which says what the subject and the payload mean.
        subject: The number of what it is about, such as a unit or a door.
        payload: Its fields by name. Positions and directions are in that team's frame.
        session: Under private sight, the place in the team of the session that it is for. Otherwise it is -1.
    """

    id: int
    world: int
    episode: int
    tick: int
    team: int
    kind: EventKind
    subject: int
    payload: dict[str, int]
    session: int = -1

    @property
    def uid(self) -> str:
        """An id that is unique under any sight: `id` as text, and then the session if any, as in `"181253-2"`."""
        return _uid(self.id, self.session)


class Events:
    """A table of events, stored by column and ordered by id.

    `len(events)` counts them. An integer index gives one [`Event`][fogline.envs.Event], and iterating gives each in
    turn. A mask or a slice gives another table, as in `events[events.kind == envs.EventKind.HIT]`.

    An id packs these into 64 bits, from the top down: the world (18 bits), episode (20), tick (12), team (3), and a
    place (11) that follows from the kind and the subject. So ids have no gaps that could reveal another team's events.
    Under private sight the sessions of a team use the same ids, and only `uid` is unique. The numbering starts again
    when all worlds are reset with a seed, after 1,048,576 episodes of one world, and in each replay.

    Attributes:
        id (Array): Uint64 (events,).
        payload (Array): Int16 (events, fields), with each kind's fields in the order that
            [`EventKind`][fogline.envs.EventKind] lists them, padded with 0.
        session (Array): Int8 (events,): under private sight the place in the team of the session that each is for, and
            otherwise -1.
    """

    def __init__(self, id: Array, payload: Array, session: Array | None = None) -> None:
        self.id = id  # (events,) uint64
        self.payload = payload  # (events, PAYLOAD) int16, named by FIELDS
        self.session = np.full(len(id), -1, np.int8) if session is None else session  # -1 for the whole team

    @classmethod
    def from_rows(cls, world: Array, rows: Array, knowers: Knowers[Array]) -> "Events":
        """Sort a back end's `EventRow` records `rows` into a table, given the `world` of each and the `knowers`."""
        ids = world.astype(np.uint64) << 46 | rows["moment"].astype(np.uint64) << 14
        ids |= knowers.team.astype(np.uint16).take(rows["knower"]) << PLACE_BITS
        ids |= FIRST_PLACES.take(rows["kind"]) + rows["subject"]
        order = ids.argsort() if knowers.session.max() < 0 else np.lexsort((rows["knower"], ids))
        payload = rows["payload"][order] * (np.arange(PAYLOAD) < _WIDTHS[rows["kind"][order], None])
        return cls(ids[order], payload, knowers.session.astype(np.int8).take(rows["knower"][order]))

    @classmethod
    def concatenate(cls, tables: Sequence["Events"]) -> "Events":
        """Return one table with the rows of all these `tables`, in the order given."""
        return cls(*(np.concatenate([getattr(t, name) for t in tables]) for name in ("id", "payload", "session")))

    def _bits(self, shift: int, count: int) -> Array:
        return (self.id >> np.uint64(shift) & np.uint64((1 << count) - 1)).astype(np.int64)

    @property
    def uid(self) -> Array:
        """Texts (events,) that are unique under any sight, as [`Event.uid`][fogline.envs.Event.uid] describes."""
        return np.array(list(map(_uid, self.id.tolist(), self.session.tolist())), str)

    @property
    def world(self) -> Array:
        """Integers (events,): the arena's number of each event's world."""
        return self._bits(46, 18)

    @property
    def episode(self) -> Array:
        """Integers (events,): the number of each event's game in its world."""
        return self._bits(26, 20)

    @property
    def tick(self) -> Array:
        """Integers (events,): the tick of each event."""
        return self._bits(14, TICK_BITS)

    @property
    def team(self) -> Array:
        """Integers (events,): the Team ID that each event is for."""
        return self._bits(PLACE_BITS, 3)

    @property
    def kind(self) -> Array:
        """Integers (events,): the `EventKind` of each event."""
        return _KIND_AT.take(self._bits(0, PLACE_BITS))

    @property
    def subject(self) -> Array:
        """Integers (events,): the number of what each event is about."""
        return self._bits(0, PLACE_BITS) - FIRST_PLACES.take(self.kind)

    def field(self, kind: EventKind | str, name: str) -> Array:
        """Return one field of the payload, for the events of one kind.

        Args:
            kind: An `EventKind` or its name.
            name: One of that kind's fields, such as `"dealt"`.

        Returns:
            An int16 array with a value for each event of that kind.
        """
        kind = event_kind(kind)
        return self.payload[self.kind == kind, FIELDS[kind].index(name)]

    def __len__(self) -> int:
        return len(self.id)

    def __getitem__(self, rows: Any) -> Any:
        if isinstance(rows, int | np.integer):
            return next(iter(self[[rows]]))
        return Events(self.id[rows], self.payload[rows], self.session[rows])

    def __iter__(self) -> Iterator[Event]:
        columns = (self.id, self.world, self.episode, self.tick, self.team, self.kind, self.subject, self.payload)
        for *head, kind, subject, payload, session in zip(*(c.tolist() for c in (*columns, self.session)), strict=True):
            id, world, episode, tick, team = head
            named = dict(zip(FIELDS[kind], payload, strict=False))
            yield Event(id, world, episode, tick, team, EventKind(kind), subject, named, session)

    def __repr__(self) -> str:
        return f"<{len(self)} events>"

    def to_pandas(self) -> "pd.DataFrame":
        """Return the events as a pandas table, with a row for each.

        The columns are `id`, `uid`, `world`, `episode`, `tick`, `team`, `kind` (its name in lower case) and `subject`,
        and under private sight `session`. Then comes a column for each payload field, which is missing in the rows of
        kinds that lack it.
        """
        import pandas as pd

        kinds = self.kind
        table = pd.DataFrame({name: getattr(self, name) for name in ("id", "uid", "world", "episode", "tick", "team")})
        table["kind"] = pd.Categorical.from_codes(kinds, pd.Index([kind.name.lower() for kind in EventKind]))
        table["subject"] = self.subject
        if (self.session >= 0).any():
            table["session"] = self.session
        for name in dict.fromkeys(name for names in FIELDS.values() for name in names):
            column = np.array([names.index(name) if name in names else -1 for names in FIELDS.values()])[kinds]
            table[name] = pd.arrays.IntegerArray(self.payload[np.arange(len(self)), column], column < 0)
        return table


def _uid(id: int, session: int) -> str:
    return f"{id}" if session < 0 else f"{id}-{session}"


def event_kind(kind: EventKind | str | int) -> EventKind:
    """A kind, from itself, its number or its name in any case."""
    for known in EventKind:
        if kind == known or (isinstance(kind, str) and kind.upper() == known.name):
            return known
    raise unknown("event kind", kind, (known.name.lower() for known in EventKind))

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
    """A team folds a tick's events in this order."""

    START = 0  # a game begins
    CLOCK = 1
    SCORE = 2  # subject: a team
    POINT = 3  # subject: a control point
    QUEST = 4  # the team's own raid
    DOOR = 5  # subject: a door in sight
    DEATH = 6  # subject: any unit
    RESPAWN = 7  # subject: any unit
    SIGHTING = 8  # subject: an own unit, or an enemy in sight
    STATUS = 9  # subject: an own unit
    HIT = 10  # subject: an own unit that dealt damage, took damage or was healed
    NOISE = 11  # subject: the own unit that heard it
    END = 12
    COMBAT = 13  # a skill that landed; the subject only counts them
    EFFECT = 14  # subject: a unit that was sighted with statuses
    PICKUP = 15  # subject: a pickup in sight
    LINE_UP = 16  # subject: a team, in a scenario that draws the teams' sizes
    SPEECH = 17  # subject: the place in the team of an own unit that spoke
    MESSAGE = 18  # subject: the place in the team of an ally that was heard
    GOAL = 19  # one that a mod has set; the subject only counts them
    MOD = 20  # one that a mod has published; the subject only counts them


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
    """One row, as a Python object. Positions, directions, doors, objectives and pickups are in the team's frame."""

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
        """Unique under any sight: the id, and under private sight the session too, as in "181253-2"."""
        return _uid(self.id, self.session)


class Events:
    """A columnar table of events in the order of their ids. Index it with a mask or a slice, or iterate over it.

    An id is, from the top bit down: world (18 bits), episode (20), tick (12), team (3), and place (11).
    The place follows from the event's kind and subject, so an id tells nothing about other teams' events.
    Under private sight each event is for one `session` of its team, and an id is unique within that session's.
    `uid` adds the session, and so is unique among all. It is text, as an id leaves no bit of 64 to spare.
    """

    def __init__(self, id: Array, payload: Array, session: Array | None = None) -> None:
        self.id = id  # (events,) uint64
        self.payload = payload  # (events, PAYLOAD) int16, named by FIELDS
        self.session = np.full(len(id), -1, np.int8) if session is None else session  # -1 for the whole team

    @classmethod
    def from_rows(cls, world: Array, rows: Array, knowers: Knowers[Array]) -> "Events":
        """Sort EventRow records into a table, blanking the payload columns that a kind doesn't use."""
        ids = world.astype(np.uint64) << 46 | rows["moment"].astype(np.uint64) << 14
        ids |= knowers.team.astype(np.uint16).take(rows["knower"]) << PLACE_BITS
        ids |= FIRST_PLACES.take(rows["kind"]) + rows["subject"]
        order = ids.argsort() if knowers.session.max() < 0 else np.lexsort((rows["knower"], ids))
        payload = rows["payload"][order] * (np.arange(PAYLOAD) < _WIDTHS[rows["kind"][order], None])
        return cls(ids[order], payload, knowers.session.astype(np.int8).take(rows["knower"][order]))

    @classmethod
    def concatenate(cls, tables: Sequence["Events"]) -> "Events":
        """One table of all rows, in the order given."""
        return cls(*(np.concatenate([getattr(t, name) for t in tables]) for name in ("id", "payload", "session")))

    def _bits(self, shift: int, count: int) -> Array:
        return (self.id >> np.uint64(shift) & np.uint64((1 << count) - 1)).astype(np.int64)

    @property
    def uid(self) -> Array:
        return np.array(list(map(_uid, self.id.tolist(), self.session.tolist())), str)

    @property
    def world(self) -> Array:
        return self._bits(46, 18)

    @property
    def episode(self) -> Array:
        return self._bits(26, 20)

    @property
    def tick(self) -> Array:
        return self._bits(14, TICK_BITS)

    @property
    def team(self) -> Array:
        return self._bits(PLACE_BITS, 3)

    @property
    def kind(self) -> Array:
        return _KIND_AT.take(self._bits(0, PLACE_BITS))

    @property
    def subject(self) -> Array:
        return self._bits(0, PLACE_BITS) - FIRST_PLACES.take(self.kind)

    def field(self, kind: EventKind, name: str) -> Array:
        """A payload column, for the rows of one kind."""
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
        """One row per event and one column per payload field, missing where a kind doesn't have it."""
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

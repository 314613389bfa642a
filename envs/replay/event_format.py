"""Events as a replay file holds them: with their kinds and fields named, so that the file outlives new ones."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from fogline.envs.knowledge.events import FIELDS, PAYLOAD, EventKind, Events
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

# Each kind's fields, with the kinds in the order of their numbers. Ids rest on those, so a new kind comes last.
EventNames = Mapping[str, Sequence[str]]

_COLUMNS = {"id": np.uint64, "payload": np.int16, "session": np.int8}  # The attributes of Events that are stored.
_NOWHERE = ("aim_x", "aim_y")  # These fields are -1 where a file lacks them, and all others 0.
# Version 1 named nothing. This table is part of that format, and never changes.
VERSION_1: EventNames = {
    "start": ["map", "key_low", "key_high"],
    "clock": ["time", "zone"],
    "score": ["score"],
    "point": ["owner", "progress"],
    "quest": ["site", "work", "hold"],
    "door": ["closed"],
    "death": [],
    "respawn": [],
    "sighting": "x y facing kit health skill windup target stun slow block carrying".split(),  # noqa: SIM905
    "status": ["mana", "potions", "lag", "respawn", "action", "illegal", *(f"cooldown_{slot}" for slot in range(4))],
    "hit": ["dealt", "taken", "healed"],
    "noise": ["direction"],
    "end": ["rank", "margin", "winner"],
}


def current_names() -> EventNames:
    return {kind.name.lower(): list(FIELDS[kind]) for kind in sorted(FIELDS)}


def to_arrays(events: Events, names: EventNames) -> dict[str, Array]:
    """The columns of a file with these names. Other kinds and fields are left out."""
    stored = _translated(events, current_names(), names)
    return {column: getattr(stored, column) for column in _COLUMNS}


def from_arrays(arrays: Mapping[str, Array], names: EventNames) -> Events:
    """Today's events from the columns of a file with these names. A session that it lacks is -1."""
    events, known = Events(arrays["id"], arrays["payload"], arrays.get("session")), current_names()
    for kind, fields in names.items():
        if kind not in known or set(fields) - set(known[kind]):
            raise InputError(f"its {kind} events, with the fields {fields}, are unknown here: upgrade Fogline")
    forms = [(column.dtype, len(column), column.ndim) for column in (getattr(events, name) for name in _COLUMNS)]
    fits = forms == [(dtype, len(events), 1 + (name == "payload")) for name, dtype in _COLUMNS.items()]
    if not fits or list(names) != list(known)[: len(names)] or events.kind.max() >= len(names):
        raise InputError("its events' columns and names don't fit each other")
    events = _translated(events, names, known)
    if "kills" not in names.get("hit", ()):
        _count_kills(events)
    return events


def _count_kills(events: Events) -> None:
    """Up to version 3, a unit learnt of its kill from the combat event of its fatal hit."""

    def keys(rows: Events, units: Array) -> Array:
        """The same for events of one tick and knower that are about the same unit."""
        return (rows.tick * 8 + rows.team) << 16 | (rows.session.astype(int) & 127) << 8 | units

    hits, blows = events.kind == EventKind.HIT, events[events.kind == EventKind.COMBAT]
    caster, damage, fatal = (blows.field(EventKind.COMBAT, name) for name in ("caster", "damage", "fatal"))
    killers = keys(blows, caster)[(caster >= 0) & (damage > 0) & (fatal > 0)]
    kills = np.isin(keys(events[hits], events.subject[hits]), killers)
    events.payload[hits, FIELDS[EventKind.HIT].index("kills")] = kills


def _translated(events: Events, source: EventNames, target: EventNames) -> Events:
    if list(source.items()) == list(target.items()) and events.payload.shape[1] == PAYLOAD:
        return events
    moved = events[events.kind < len(target)]  # a copy
    kinds, given = moved.kind, moved.payload
    moved.payload = np.zeros((len(moved), PAYLOAD), np.int16)
    for number, (kind, fields) in enumerate(source.items()):
        rows = kinds == number
        for column, name in enumerate(target.get(kind, ())):
            lacking = -1 if name in _NOWHERE else 0
            moved.payload[rows, column] = given[rows, fields.index(name)] if name in fields else lacking
    return moved[moved.id.argsort(kind="stable")]


def with_mod_names(table: "pd.DataFrame", declared: EventNames) -> "pd.DataFrame":
    """A table of events, with the names that the mods `declared` in place of the numbered events and fields."""
    events = table.event.map(dict(enumerate(declared))).astype("category")
    named = {
        f"{event}.{field}": table[f"value_{place}"].where(events == event)
        for event, fields in declared.items()
        for place, field in enumerate(fields)
    }
    return table.drop(columns=list(FIELDS[EventKind.MOD][1:])).assign(event=events, **named)

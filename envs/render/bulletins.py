"""What was said and heard over the radio in a tick, and the events that mods published."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from fogline.envs.knowledge.events import EventKind, Events
from fogline.envs.render.backdrop import Cell
from fogline.envs.scenario.mods import is_cell, is_team
from fogline.envs.support.columns import Array
from fogline.envs.tables.rules import Rules


class Hearing(NamedTuple):
    listener: int
    speaker: int
    symbol: int


class Notice(NamedTuple):
    """An event of a mod."""

    name: str
    fields: tuple[tuple[str, int | str | Cell], ...]  # A cell is in the map's frame, and a team has its name.
    audience: tuple[str, ...] = ()  # In the all-seeing view: the teams and units that got it, unless all did.


def symbols_said(units: Array, said: Array) -> dict[int, int]:
    return {unit: symbol for unit, symbol in zip(units.tolist(), said.tolist(), strict=True) if symbol}


def hearings(rules: Rules, units: Array, heard: Array) -> tuple[Hearing, ...]:
    """`heard` is (units, the speakers' places in the team)."""
    row, place = np.nonzero(heard)
    speakers = rules.teams.first[rules.team_of[units[row]]] + place
    return tuple(map(Hearing, units[row].tolist(), speakers.tolist(), heard[row, place].tolist()))


def notices_in(rules: Rules, events: Events, all_seeing: bool = False) -> tuple[Notice, ...]:
    """Those of one tick. One that several knowers got counts once."""
    if not rules.event_fields:
        return ()
    published, got = events[events.kind == EventKind.MOD], defaultdict[int, list[Notice]](list)
    rows = zip(published.team.tolist(), published.session.tolist(), published.payload.tolist(), strict=True)
    for team, session, (number, *values) in rows:
        name, fields = list(rules.event_fields.items())[number]
        named = tuple((field, _value(rules, team, field, value)) for field, value in zip(fields, values, strict=False))
        got[rules.knower(team, max(session, 0))].append(Notice(name, named))
    notices = together(got.values())
    if not all_seeing:
        return notices
    return tuple(each._replace(audience=_audience(rules, {k for k in got if each in got[k]})) for each in notices)


def together(each_got: Iterable[Iterable[Notice]]) -> tuple[Notice, ...]:
    """Of several knowers: each notice as often as any one of them got it."""
    counts: Counter[Notice] = Counter()
    for notices in each_got:
        counts |= Counter(notices)
    return tuple(counts.elements())


def _value(rules: Rules, team: int, field: str, value: int) -> int | str | Cell:
    if is_team(field) and 0 <= value < rules.num_teams:
        return rules.scenario.teams[value].name
    if not is_cell(field) or value < 0:
        return value
    x, y = rules.from_frame(team, np.array(value % rules.side), np.array(value // rules.side))
    return int(x), int(y)


def _audience(rules: Rules, knowers: set[int]) -> tuple[str, ...]:
    if len(knowers) == rules.num_knowers:
        return ()
    names = []
    for team, own in zip(rules.scenario.teams, rules.units_of, strict=True):
        slots = [slot for slot, knower in enumerate(rules.knower_of[own].tolist()) if knower in knowers]
        names += [team.name] if len(slots) == team.size else [f"{team.name}_{slot}" for slot in slots]
    return tuple(names)

"""Checks what a mod has done to its ModWorld, and then does it to the truth: all of it, or none."""

from typing import NamedTuple

import numpy as np

from fogline.envs.engine.modding.mod_world import Blows, ModWorld, Publication
from fogline.envs.engine.numpy.modes.elimination import score_kills
from fogline.envs.engine.numpy.phases import credit_kills
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import InputError
from fogline.envs.support.limits import MAX_SCORE
from fogline.envs.tables.modes import ELIMINATION, RAID
from fogline.envs.world.checks import (
    EDITABLE,
    GOAL_COLUMNS,
    ImpossibleWorld,
    check_goal_cells,
    check_places,
    check_ranges,
    check_within,
)
from fogline.envs.world.editing import aim_areas, end_effects_of_the_dead
from fogline.envs.world.records import DIED, EFFECTS, NOTHING, RESPAWNED, World

_ALL = [(table, name) for table, names in (EDITABLE | {"goals": GOAL_COLUMNS}).items() for name in names]
_FIXED_AT_START = {("match", "tick"), ("sides", "size")}
_FIXED_LATER = _FIXED_AT_START | {("units", "kit")}
# A change to one of these can clash with other columns, so the whole of that world is checked.
_ENTANGLED = {"closed", "x", "y", "kit", "windup", "skill", "target", "aim_x", "aim_y", "ticks"}


class Change(NamedTuple):
    before: Array
    after: Array
    differs: Array


def commit(draft: ModWorld, running: Array | None, starting: bool) -> None:
    """`running` (worlds,) marks the only worlds that may change, if some have ended."""
    if not (draft._tables or draft._publications or draft._verdicts):
        return
    changes = _changes(draft, running)
    _check(draft, changes, starting)
    blows = _joined(draft._blows, running)
    unsettled = _unsettled(draft, changes)
    settled = _settled(draft, changes, blows, unsettled, starting) if len(unsettled) else None
    if draft._publications:
        _publish(draft, running)  # the last that can fail

    truth, ids = draft._truth, draft.ids
    for (table, name), change in changes.items():
        draft._tables[table]._writable[name][draft._rows] = change.after
    if settled is not None:
        for table in ("units", "sides", "statuses"):
            getattr(truth, table).put(ids[unsettled], getattr(settled, table))
    if blows is not None:
        np.add.at(truth.units.taken, (ids[blows.row], blows.victim), blows.amount.astype(np.int32))
        by = blows.source >= 0
        np.add.at(truth.units.dealt, (ids[blows.row[by]], blows.source[by]), blows.amount[by].astype(np.int32))
    for rows, verdicts in draft._verdicts:
        kept = slice(None) if running is None else running[rows]
        truth.match.verdict[ids[rows[kept]]] = verdicts[kept]


def _changes(draft: ModWorld, running: Array | None) -> dict[tuple[str, str], Change]:
    changes = {}
    for table, columns in draft._tables.items():
        for name, (before, after) in columns._copies.items():
            if running is not None:
                after[~running] = before[~running]
            if (differs := before != after).any():
                changes[table, name] = Change(before, after, differs)
    return changes


def _check(draft: ModWorld, changes: dict[tuple[str, str], Change], starting: bool) -> None:
    """Each changed column by itself."""
    for table, name in changes.keys() & (_FIXED_AT_START if starting else _FIXED_LATER):
        before, after, _ = changes[table, name]
        check_within(f"{table}.{name}", after, before, before, draft.ids)
    if ("sides", "score") in changes and draft.rules.game.mode == RAID:
        raise InputError(
            "a raid's score is only the stage that a team has reached, so it cannot be changed: change sides.work "
            "or sides.hold, call world.end(), or declare goal_names for a mode with a score of its own"
        )
    check_ranges(draft.rules, draft, (column for column in _ALL if column in changes), draft.ids)
    if ("goals", "cell") in changes:
        rows = np.flatnonzero(changes["goals", "cell"].differs.any(axis=(1, 2)))
        check_goal_cells(draft.rules, draft.match.board[rows], draft.goals.cell[rows], draft.ids[rows])
    for (table, name), change in changes.items():
        if table == "units" and name in EFFECTS:
            change.after[draft.units.health == 0] = 0


def _joined(blows: list[Blows], running: Array | None) -> Blows | None:
    if not blows:
        return None
    joined = Blows._make(map(np.concatenate, zip(*blows, strict=True)))
    return joined if running is None else Blows._make(column[running[joined.row]] for column in joined)


def _unsettled(draft: ModWorld, changes: dict[tuple[str, str], Change]) -> Array:
    """The rows in which more follows from the changes: somebody moved, cast, died or came back."""
    marks = [change.differs for (table, name), change in changes.items() if name in _ENTANGLED and table != "own"]
    if health := changes.get(("units", "health")):
        marks.append((health.before > 0) != (health.after > 0))
    rows = np.zeros(len(draft), bool)
    for mark in marks:
        rows |= mark.any(axis=tuple(range(1, mark.ndim)))
    return np.flatnonzero(rows)


def _settled(
    draft: ModWorld, changes: dict[tuple[str, str], Change], blows: Blows | None, rows: Array, starting: bool
) -> World:
    """A checked copy of those worlds, with the changes and all that follows from them."""
    rules, ids = draft.rules, draft.ids[rows]
    before, world = draft._truth.take(ids), draft._truth.take(ids)
    for (table, name), change in changes.items():
        if table in EDITABLE:
            getattr(world, table).columns[name][...] = change.after[rows]
    units, alive, was_alive = world.units, world.units.health > 0, before.units.health > 0
    died, revived = was_alive & ~alive, alive & ~was_alive
    # Nobody hears of a death and a return that fall into the same tick.
    units.fate[died] = np.where(units.fate[died] == RESPAWNED, NOTHING, DIED)
    units.fate[revived] = np.where(units.fate[revived] == DIED, NOTHING, RESPAWNED)
    units.respawn[died & (units.respawn == before.units.respawn)], units.respawn[revived] = rules.game.respawn, 0
    world.sides.out[:] *= ~np.logical_or.reduceat(alive, rules.teams.first, axis=1)
    end_effects_of_the_dead(world)
    check_ranges(rules, world, (column for column in _ALL if column[0] == "units"), ids)
    check_places(rules, before, world, ids)
    aim_areas(rules, world)
    if not starting and (fallen := died & (units.fate == DIED)).any():
        column, victim = np.nonzero(fallen)
        credit_kills(rules, world, victim, column, _damagers(draft, blows, rows[column], victim))
        if rules.game.mode == ELIMINATION:
            score_kills(rules, world, fallen.T)
            np.minimum(world.sides.score, MAX_SCORE, out=world.sides.score)
    world.settle_statuses()
    return world


def _damagers(draft: ModWorld, blows: Blows | None, row: Array, victim: Array) -> Array:
    """(units, deaths): the enemies that the mod credited with damage to each victim."""
    damagers = np.zeros((draft.rules.num_units, len(row)), bool)
    if blows is not None:
        death = np.full((len(draft), draft.rules.num_units), -1)
        death[row, victim] = np.arange(len(row))
        fatal = (death[blows.row, blows.victim] >= 0) & (blows.source >= 0)
        damagers[blows.source[fatal], death[blows.row, blows.victim][fatal]] = True
    return damagers


def _publish(draft: ModWorld, running: Array | None) -> None:
    """Put the events into their knowers' outboxes, in the order in which they were published."""
    truth, knowers = draft._truth, draft.rules.num_knowers
    width = truth.published.values.shape[-1]
    padded = [each._replace(values=_padded(each.values, width)) for each in draft._publications]
    events = Publication._make(map(np.concatenate, zip(*padded, strict=True)))
    order = np.argsort(events.row * knowers + events.knower, kind="stable")
    row, knower, event, values = (
        column[order if running is None else order[running[events.row[order]]]] for column in events
    )
    world, box = draft.ids[row], row * knowers + knower
    place = truth.outboxes.count[world, knower] + np.arange(len(box)) - np.searchsorted(box, box)
    if (over := place >= (room := truth.published.event.shape[2])).any():
        raise ImpossibleWorld(f"a team can get at most {room} events of mods in one tick", int(world[over][0]))
    truth.published.event[world, knower, place], truth.published.values[world, knower, place] = event, values
    np.maximum.at(truth.outboxes.count, (world, knower), (place + 1).astype(np.int16))


def _padded(values: Array, width: int) -> Array:
    padded = np.zeros((len(values), width), values.dtype)
    padded[:, : values.shape[1]] = values
    return padded

"""The last phase of a tick: the truth becomes events, each with only what one team could know.

Each function appends rows to `log` from row `n` on, and returns the new length. To spare a branch that the
processor would often guess wrong, a row may be written and then kept or dropped by what is added to `n`.
"""

import numpy as np

from fogline.envs.jit.compiler import (
    Record,
    at,
    bearing,
    cell_of,
    clear_line,
    draw,
    inline,
    lowest_bit,
    spot_of,
    view,
)
from fogline.envs.jit.intrinsics import choose, copy
from fogline.envs.knowledge.events import FIELDS, TICK_BITS, EventKind
from fogline.envs.support import rng
from fogline.envs.support.columns import Array
from fogline.envs.tables.rules import CONTROL, ELIMINATION, RAID, Packed
from fogline.envs.world.records import DIED

START, CLOCK, SCORE, POINT, QUEST, DOOR, DEATH, RESPAWN, SIGHTING, STATUS, HIT, NOISE, END = map(int, EventKind)
# These two payloads are runs of fields in the records of both the truth and the roster.
SIGHTING_WIDTH, STATUS_WIDTH = len(FIELDS[EventKind.SIGHTING]), len(FIELDS[EventKind.STATUS])
_SILENCE = 1 << 30
_MOST = np.iinfo(np.int16).max


@view
def _row(log: Array, n: int, team: int, kind: int, subject: int) -> Array:
    """Fill in a row's header, and return its payload."""
    row = log[at(n)]
    row.team, row.kind, row.subject = team, kind, subject
    return row.payload


@inline
def perceive(
    rules: Packed,
    match: Record,
    units: Array,
    sides: Array,
    points: Array,
    fresh: bool,
    log: Array,
    first: int,
    notes: Array,
) -> int:
    n, fates = first, 0
    for unit in units:
        fates |= unit.fate
    for t in range(len(sides)):
        n = _announcements(rules, match, sides, points, t, fresh, log, n)
        n = _doors(rules, match, units, t, log, n)
        for u in range(len(units) if fates else 0):
            _row(log, n, t, DEATH if units[u].fate == DIED else RESPAWN, u)
            n += units[u].fate > 0
        n = _units(rules, match, units, t, log, n, notes)
        if match.terminated:
            margin = 0
            for rival in sides:
                margin += np.sign(rival.rank - sides[t].rank)
            payload = _row(log, n, t, END, 0)
            payload[0], payload[1], payload[2] = sides[t].rank, margin, match.winner
            n += 1
    moment = match.episode << TICK_BITS | match.tick
    for row in range(first, n):
        log[at(row)].moment = moment
    return n


@inline
def _announcements(
    rules: Packed, match: Record, sides: Array, points: Array, t: int, fresh: bool, log: Array, n: int
) -> int:
    mode, frame = rules.game[0].mode, rules.frames[at(match.map), at(t)]
    if fresh:
        key, payload = draw(match.seed, rng.TEAM_KEY, t), _row(log, n, t, START, 0)
        payload[0], payload[1], payload[2] = match.map, key >> np.uint64(32), key >> np.uint64(48)
        n += 1
    payload = _row(log, n, t, CLOCK, 0)
    payload[0], payload[1] = match.tick, rules.zone[at(match.tick)]
    n += 1
    if mode != ELIMINATION:
        for side in range(len(sides)):
            _row(log, n, t, SCORE, side)[0] = sides[side].score
            n += 1
    if mode == CONTROL:
        for p in range(rules.boards[at(match.board)].objectives):
            payload = _row(log, n, t, POINT, frame.objective_in[p])
            payload[0], payload[1] = points[p].owner, points[p].progress * (points[p].claimant == t)
            n += 1
    if mode == RAID:
        payload = _row(log, n, t, QUEST, 0)
        payload[0], payload[1], payload[2] = frame.objective_in[at(sides[t].site)], sides[t].work, sides[t].hold
        n += 1
    return n


@inline
def _doors(rules: Packed, match: Record, units: Array, t: int, log: Array, n: int) -> int:
    game, team, cells = rules.game[0], rules.teams[at(t)], rules.cells[at(match.board)]
    seen = (1 << rules.boards[at(match.board)].doors) - 1 if game.full_vision else 0
    for u in range(team.first, team.first + team.size):
        unit = units[at(u)]
        seen |= choose(unit.health > 0, cells[cell_of(game, unit)].doors_seen[at(unit.facing)], 0)
    while seen:
        door = lowest_bit(seen)
        _row(log, n, t, DOOR, rules.frames[at(match.map), at(t)].door_in[at(door)])[0] = match.closed >> door & 1
        n += 1
        seen &= seen - 1
    return n


@inline
def _units(rules: Packed, match: Record, units: Array, t: int, log: Array, n: int, notes: Array) -> int:
    """Sightings, and what own units feel and hear."""
    game, team = rules.game[0], rules.teams[at(t)]
    first, last, middle = team.first + 0, team.first + team.size, len(rules.relative) // 2
    spots, gazes, loud, sources = notes[0], notes[1], notes[2], 0
    for u in range(first, last):
        unit = units[at(u)]
        _sighting(_row(log, n, t, SIGHTING, u), team, unit, unit.target)
        spots[at(u)], gazes[at(u)] = spot_of(game, unit), int(unit.health > 0) << unit.facing
        n += 1
    for later in range(last, first + len(units)):
        e = choose(later < len(units), later, later - len(units))
        enemy, seen = units[at(e)], game.full_vision + 0
        spots[at(e)] = spot = spot_of(game, enemy)
        # A line is the same from both ends, so all watchers can use the enemy's row of the table, mirrored.
        lines = rules.sight[at(match.board), cell_of(game, enemy)]
        for u in range(first, last):
            way = rules.relative[at(middle + spot - spots[at(u)])]
            clear = clear_line(lines, at(len(lines) - 1 - way.offset), match.closed)
            seen |= choose(clear, way.cone & gazes[at(u)], 0)
        # Whom an enemy aims at could give away a unit that the team has not seen.
        target = choose((enemy.target >= first) & (enemy.target < last), enemy.target, -1)
        _sighting(_row(log, n, t, SIGHTING, e), team, enemy, target)
        n += (enemy.health > 0) & (seen > 0)
        loud[at(sources)] = e
        sources += (enemy.health > 0) & (seen == 0) & (enemy.noise > 0)
    for u in range(first, last):
        copy(_row(log, n, t, STATUS, u), 0, units[at(u)], SIGHTING_WIDTH, STATUS_WIDTH)
        n += 1
    for u in range(first, last):
        unit, payload = units[at(u)], _row(log, n, t, HIT, u)
        payload[0], payload[1], payload[2] = unit.dealt, min(unit.taken, _MOST), min(unit.healed, _MOST)
        n += unit.dealt | unit.taken | unit.healed > 0
    for u in range(first, last if sources else first):
        unit, nearest = units[at(u)], _SILENCE
        for number in range(sources):
            e = at(loud[at(number)])
            way = rules.relative[at(middle + spots[e] - spots[at(u)])]
            nearest = min(nearest, choose(way.distance <= units[e].noise, way.key | number, _SILENCE))
        source = units[at(loud[at(nearest & 127)])]
        _row(log, n, t, NOISE, u)[0] = (bearing(source.x - unit.x, source.y - unit.y) + team.turn) & 7
        n += (nearest < _SILENCE) & (unit.health > 0)
    return n


@inline
def _sighting(payload: Array, team: Record, unit: Record, target: int) -> None:
    x, y = team.xx * unit.x + team.xy * unit.y + team.x0, team.yx * unit.x + team.yy * unit.y + team.y0
    copy(payload, 0, unit, 0, SIGHTING_WIDTH)
    payload[0], payload[1], payload[2], payload[7] = x, y, (unit.facing + team.turn) & 7, target

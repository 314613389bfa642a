"""The last phase of a tick: the truth becomes events, each with only what one team could know."""

import numpy as np

from fogline.envs.engine.numba import modes
from fogline.envs.engine.numba.log import Log, tell
from fogline.envs.jit.compiler import at, draw, inline, lowest_bit
from fogline.envs.jit.grid import bearing, cell_of, clear_line, spot_of
from fogline.envs.jit.intrinsics import choose, copy
from fogline.envs.knowledge import events
from fogline.envs.knowledge.events import OUTWARD, SIGHTING_WIDTH, STATUS_WIDTH
from fogline.envs.support import rng
from fogline.envs.support.columns import Array, Rows
from fogline.envs.support.limits import TICK_BITS, UNIT_MASK
from fogline.envs.tables.records import Packed, Teams
from fogline.envs.world.records import DIED, Match, OneWorld, Units

_SILENCE = 1 << 30
_MOST = np.iinfo(np.int16).max
_X, _Y, _FACING, _TARGET = map(OUTWARD.index, ("x", "y", "facing", "target"))


@inline
def perceive(rules: Packed, world: OneWorld, fresh: bool, log: Log, first: int, notes: Array) -> int:
    match, units, sides, n, fates = world.match, world.units, world.sides, first, 0
    for unit in units:
        fates |= unit.fate
    for t in range(len(sides)):
        if fresh:
            key, payload = draw(match.seed, rng.TEAM_KEY, t), tell(log, n, t, events.START, 0)
            payload[0], payload[1], payload[2] = match.map, key >> np.uint64(32), key >> np.uint64(48)
            n += 1
        payload = tell(log, n, t, events.CLOCK, 0)
        payload[0], payload[1] = match.tick, rules.zone[at(match.tick)]
        n = modes.announce(rules, world, t, log, n + 1)
        n = _doors(rules, match, units, t, log, n)
        for u in range(len(units) if fates else 0):
            tell(log, n, t, events.DEATH if units[u].fate == DIED else events.RESPAWN, u)
            n += units[u].fate > 0
        n = _units(rules, match, units, t, log, n, notes)
        if match.terminated:
            margin = 0
            for rival in sides:
                margin += np.sign(rival.rank - sides[t].rank)
            payload = tell(log, n, t, events.END, 0)
            payload[0], payload[1], payload[2] = sides[t].rank, margin, match.winner
            n += 1
    moment = match.episode << TICK_BITS | match.tick
    for row in range(first, n):
        log[at(row)].moment = moment
    return n


@inline
def _doors(rules: Packed, match: Match, units: Rows[Units], t: int, log: Log, n: int) -> int:
    game, team, cells = rules.game[0], rules.teams[at(t)], rules.cells[at(match.board)]
    seen = (1 << rules.boards[at(match.board)].doors) - 1 if game.full_vision else 0
    for u in range(team.first, team.first + team.size):
        unit = units[at(u)]
        seen |= choose(unit.health > 0, cells[cell_of(game, unit)].doors_seen[at(unit.facing)], 0)
    while seen:
        door = lowest_bit(seen)
        tell(log, n, t, events.DOOR, rules.frames[at(match.map), at(t)].door_in[at(door)])[0] = match.closed >> door & 1
        n += 1
        seen &= seen - 1
    return n


@inline
def _units(rules: Packed, match: Match, units: Rows[Units], t: int, log: Log, n: int, notes: Array) -> int:
    """Sightings, and what own units feel and hear."""
    game, team = rules.game[0], rules.teams[at(t)]
    first, last, middle = team.first + 0, team.first + team.size, len(rules.relative) // 2
    spots, gazes, loud, sources = notes[0], notes[1], notes[2], 0
    for u in range(first, last):
        unit = units[at(u)]
        _sighting(tell(log, n, t, events.SIGHTING, u), team, unit, unit.target)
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
        _sighting(tell(log, n, t, events.SIGHTING, e), team, enemy, target)
        n += (enemy.health > 0) & (seen > 0)
        loud[at(sources)] = e
        sources += (enemy.health > 0) & (seen == 0) & (enemy.noise > 0)
    for u in range(first, last):
        copy(tell(log, n, t, events.STATUS, u), 0, units[at(u)], SIGHTING_WIDTH, STATUS_WIDTH)
        n += 1
    for u in range(first, last):
        unit, payload = units[at(u)], tell(log, n, t, events.HIT, u)
        payload[0], payload[1], payload[2] = unit.dealt, min(unit.taken, _MOST), min(unit.healed, _MOST)
        n += unit.dealt | unit.taken | unit.healed > 0
    for u in range(first, last if sources else first):
        unit, nearest = units[at(u)], _SILENCE
        for number in range(sources):
            e = at(loud[at(number)])
            way = rules.relative[at(middle + spots[e] - spots[at(u)])]
            nearest = min(nearest, choose(way.distance <= units[e].noise, way.key | number, _SILENCE))
        source = units[at(loud[at(nearest & UNIT_MASK)])]
        tell(log, n, t, events.NOISE, u)[0] = (bearing(source.x - unit.x, source.y - unit.y) + team.turn) & 7
        n += (nearest < _SILENCE) & (unit.health > 0)
    return n


@inline
def _sighting(payload: Array, team: Teams, unit: Units, target: int) -> None:
    x, y = team.xx * unit.x + team.xy * unit.y + team.x0, team.yx * unit.x + team.yy * unit.y + team.y0
    copy(payload, 0, unit, 0, SIGHTING_WIDTH)
    payload[_X], payload[_Y], payload[_FACING], payload[_TARGET] = x, y, (unit.facing + team.turn) & 7, target

"""The last phase of a tick: the truth becomes events, each with only what one team or session could know."""

import numpy as np

from fogline.envs.engine.numba import modes
from fogline.envs.engine.numba.log import Log, tell
from fogline.envs.jit.compiler import at, draw, inline, lowest_bit, signed
from fogline.envs.jit.grid import bearing, cell_of, clear_line, spot_of
from fogline.envs.jit.intrinsics import choose, copy
from fogline.envs.knowledge import events
from fogline.envs.knowledge.events import OUTWARD, SIGHTING_WIDTH, STATUS_WIDTH
from fogline.envs.support import rng
from fogline.envs.support.columns import Array, Rows
from fogline.envs.support.limits import UNIT_MASK
from fogline.envs.tables.records import Knowers, Packed, Teams
from fogline.envs.world.records import DIED, Match, OneWorld, Units

_SILENCE = 1 << 30
_MOST = np.iinfo(np.int16).max
# Sight is worked out for two moments at once, a byte each: now, and as the skills landed, before anyone died of them.
_SEEN, _WITNESSED, _SEEN_AND_WITNESSED = 255, 256, 257
_X, _Y, _FACING, _TARGET = map(OUTWARD.index, ("x", "y", "facing", "target"))


@inline
def perceive(rules: Packed, world: OneWorld, fresh: bool, log: Log, first: int, ends: Array, notes: Array) -> int:
    """`ends` (knowers,) gets the row at which each one's events end. `notes` (5, units) is scratch."""
    match, units, sides, n, fates, casters = world.match, world.units, world.sides, first, 0, 0
    spots, gazes, sight, loud, striking = notes[0], notes[1], notes[2], notes[3], notes[4]
    for u in range(len(units)):
        unit = units[u]
        fates |= unit.fate
        spots[u], striking[at(casters)] = spot_of(rules.game[0], unit), u
        gazes[u] = choose(unit.health > 0, _SEEN_AND_WITNESSED, choose(unit.fate == DIED, _WITNESSED, 0)) << unit.facing
        casters += unit.struck >= 0
    for k in range(len(rules.knowers)):
        who = rules.knowers[k]
        if fresh:
            key, payload = draw(match.seed, rng.TEAM_KEY, who.team), tell(log, n, k, events.START, 0)
            payload[0], payload[1], payload[2] = match.map, key >> np.uint64(32), key >> np.uint64(48)
            n += 1
        payload = tell(log, n, k, events.CLOCK, 0)
        payload[0], payload[1] = match.tick, rules.zone[at(match.tick)]
        n = modes.announce(rules, world, k, log, n + 1)
        n = _doors(rules, match, units, k, log, n)
        for u in range(len(units) if fates else 0):
            tell(log, n, k, events.DEATH if units[u].fate == DIED else events.RESPAWN, u)
            n += units[u].fate > 0
        _look(rules, match, units, who, spots, gazes, sight)
        n = _sightings(rules, units, k, sight, log, n)
        n = _feelings(rules, units, k, spots, sight, loud, log, n)
        if match.terminated:
            margin, rank = 0, sides[at(who.team)].rank
            for rival in sides:
                margin += np.sign(rival.rank - rank)
            payload = tell(log, n, k, events.END, 0)
            payload[0], payload[1], payload[2] = rank, margin, match.winner
            n += 1
        if casters:
            n = _combat(rules, units, k, striking[:casters], sight, log, n)
        ends[k] = n
    return n


@inline
def _doors(rules: Packed, match: Match, units: Rows[Units], k: int, log: Log, n: int) -> int:
    game, who, cells = rules.game[0], rules.knowers[at(k)], rules.cells[at(match.board)]
    seen = (1 << rules.boards[at(match.board)].doors) - 1 if game.full_vision else 0
    for u in range(who.first, who.first + who.size):
        unit = units[at(u)]
        seen |= choose(unit.health > 0, cells[cell_of(game, unit)].doors_seen[at(unit.facing)], 0)
    while seen:
        door = lowest_bit(seen)
        subject = rules.frames[at(match.map), at(who.team)].door_in[at(door)]
        tell(log, n, k, events.DOOR, subject)[0] = match.closed >> door & 1
        n += 1
        seen &= seen - 1
    return n


@inline
def _look(
    rules: Packed, match: Match, units: Rows[Units], who: Knowers, spots: Array, gazes: Array, sight: Array
) -> None:
    """Fill `sight`: for each unit, bits in the low byte if it is seen, and any bits if it was witnessed."""
    game, first, last, middle = rules.game[0], who.first + 0, who.first + who.size, len(rules.relative) // 2
    for u in range(first, last):
        sight[at(u)] = _SEEN_AND_WITNESSED
    for later in range(last, first + len(units)):
        e = at(choose(later < len(units), later, later - len(units)))
        # A line is the same from both ends, so all watchers can use the other's row of the table, mirrored.
        lines, seen = rules.sight[at(match.board), cell_of(game, units[e])], game.full_vision * _SEEN_AND_WITNESSED
        for u in range(first, last):
            way = rules.relative[at(middle + spots[e] - spots[at(u)])]
            clear = clear_line(lines, at(len(lines) - 1 - way.offset), match.closed)
            seen |= choose(clear, way.cone * _SEEN_AND_WITNESSED & gazes[at(u)], 0)
        sight[e] = seen & choose(units[e].health > 0, -1, -_WITNESSED)


@inline
def _sightings(rules: Packed, units: Rows[Units], k: int, sight: Array, log: Log, n: int) -> int:
    who = rules.knowers[at(k)]
    team = rules.teams[at(who.team)]
    for u in range(who.first, who.first + who.size):
        _sighting(tell(log, n, k, events.SIGHTING, u), team, units[at(u)], units[at(u)].target)
        n += 1
    for later in range(who.first + who.size, who.first + len(units)):
        e = at(choose(later < len(units), later, later - len(units)))
        if who.size > 1 or sight[e] & _SEEN:  # A lone session sees so few that the branch pays.
            target = units[e].target
            known = (sight[at(max(target, 0))] & _SEEN > 0) & (_among(signed(e), team) | _among(target, team))
            _sighting(tell(log, n, k, events.SIGHTING, e), team, units[e], choose(known, target, -1))
            n += sight[e] & _SEEN > 0
    return n


@inline
def _feelings(
    rules: Packed, units: Rows[Units], k: int, spots: Array, sight: Array, loud: Array, log: Log, n: int
) -> int:
    """What own units feel and hear."""
    who = rules.knowers[at(k)]
    team, first, last, sources = rules.teams[at(who.team)], who.first + 0, who.first + who.size, 0
    for u in range(first, last):
        copy(tell(log, n, k, events.STATUS, u), 0, units[at(u)], SIGHTING_WIDTH, STATUS_WIDTH)
        n += 1
    for u in range(first, last):
        unit, payload = units[at(u)], tell(log, n, k, events.HIT, u)
        payload[0], payload[1], payload[2] = unit.dealt, min(unit.taken, _MOST), min(unit.healed, _MOST)
        n += unit.dealt | unit.taken | unit.healed > 0
    for later in range(team.first + team.size, team.first + len(units)):
        e = loud[at(sources)] = at(choose(later < len(units), later, later - len(units)))
        sources += (units[e].health > 0) & (sight[e] & _SEEN == 0) & (units[e].noise > 0)
    for u in range(first, last if sources else first):
        unit, nearest = units[at(u)], _SILENCE
        for number in range(sources):
            e = at(loud[at(number)])
            way = rules.relative[at(len(rules.relative) // 2 + spots[e] - spots[at(u)])]
            nearest = min(nearest, choose(way.distance <= units[e].noise, way.key | number, _SILENCE))
        source = units[at(loud[at(nearest & UNIT_MASK)])]
        tell(log, n, k, events.NOISE, u)[0] = (bearing(source.x - unit.x, source.y - unit.y) + team.turn) & 7
        n += (nearest < _SILENCE) & (unit.health > 0)
    return n


@inline
def _combat(rules: Packed, units: Rows[Units], k: int, casters: Array, sight: Array, log: Log, first: int) -> int:
    who, n, unseen = rules.knowers[at(k)], first, False
    for c in casters:
        unit, told = units[at(c)], tell(log, n, k, events.COMBAT, n - first)
        shown = sight[at(unit.struck)] > 0
        told[0], told[1], told[2], told[3], told[4] = c, unit.struck, unit.kit, unit.landed, unit.dealt
        told[5], told[6], told[7] = (
            rules.skills[at(unit.kit), at(unit.landed)].heal,
            unit.behind & shown,
            unit.blocked & shown,
        )
        told[8] = units[at(unit.struck)].fate == DIED
        n += (sight[at(c)] > 0) & (_among(c, who) | shown)
        unseen |= (sight[at(c)] == 0) & _among(unit.struck, who)
    for u in range(who.first, who.first + who.size * unseen):
        damage = heal = 0
        for c in casters:
            unit = units[at(c)]
            felt = (sight[at(c)] == 0) & (unit.struck == u)
            damage, heal = damage + unit.dealt * felt, heal + rules.skills[at(unit.kit), at(unit.landed)].heal * felt
        told = tell(log, n, k, events.COMBAT, n - first)
        told[0], told[1], told[2], told[3], told[4], told[5] = -1, u, -1, -1, min(damage, _MOST), min(heal, _MOST)
        told[6], told[7], told[8] = 0, 0, units[at(u)].fate == DIED
        n += damage | heal > 0
    return n


@inline
def _among(unit: int, group: Teams | Knowers) -> bool:
    return at(unit - group.first) < at(group.size)


@inline
def _sighting(payload: Array, team: Teams, unit: Units, target: int) -> None:
    x, y = team.xx * unit.x + team.xy * unit.y + team.x0, team.yx * unit.x + team.yy * unit.y + team.y0
    copy(payload, 0, unit, 0, SIGHTING_WIDTH)
    payload[_X], payload[_Y], payload[_FACING], payload[_TARGET] = x, y, (unit.facing + team.turn) & 7, target

"""The last phase of a tick: the truth becomes events, each with only what one team or session could know."""

from typing import Any

import numpy as np

from fogline.envs.engine.numba import modes
from fogline.envs.engine.numba.bulletins import tell_bulletins
from fogline.envs.engine.numba.log import Log, tell
from fogline.envs.engine.numba.sight import SEEN, Sight, doors_seen, look, prepare, sees_cell
from fogline.envs.jit.compiler import at, draw, inline, lowest_bit, signed
from fogline.envs.jit.grid import bearing, in_frame
from fogline.envs.jit.intrinsics import choose, copy, rarely
from fogline.envs.knowledge import events
from fogline.envs.knowledge.events import OUTWARD, SIGHTING_WIDTH, STATUS_WIDTH
from fogline.envs.support import rng
from fogline.envs.support.columns import Array, Rows
from fogline.envs.support.limits import MAX_AMOUNT, MAX_STATUSES, UNIT_MASK
from fogline.envs.tables.records import Knowers, Packed, Teams
from fogline.envs.world.records import DIED, OneWorld, Units

_SILENCE = 1 << 30
_X, _Y, _FACING, _TARGET, _AIM_X, _AIM_Y = map(OUTWARD.index, ("x", "y", "facing", "target", "aim_x", "aim_y"))


@inline
def perceive(
    rules: Packed,
    world: OneWorld,
    fresh: bool,
    log: Log,
    first: int,
    ends: Array,
    notes: Array,
    truth: Any,
    w: int,
) -> int:
    """`ends` (knowers,) gets the row at which each one's events end. `notes` (6, units) is scratch.

    `truth` is the World of records, in which this is world `w`.
    """
    match, units, sides, n, fates, casters = world.match, world.units, world.sides, first, 0, 0
    sight, loud, striking = Sight(notes[0], notes[1], notes[2], notes[3]), notes[4], notes[5]
    prepare(rules, world, sight)
    for u in range(len(units)):
        fates |= units[u].fate
        striking[at(casters)] = u
        casters += units[u].landed >= 0
    for k in range(len(rules.knowers)):
        who = rules.knowers[k]
        if rarely(fresh):
            key, payload = draw(match.seed, rng.TEAM_KEY, who.team), tell(log, n, k, events.START, 0)
            payload[0], payload[1], payload[2] = match.map, key >> np.uint64(32), key >> np.uint64(48)
            n += 1
            for side in range(len(sides) * rules.game[0].drawn_sizes):
                tell(log, n, k, events.LINE_UP, side)[0] = sides[side].size
                n += 1
        payload = tell(log, n, k, events.CLOCK, 0)
        payload[0], payload[1] = match.tick, rules.zone[at(match.tick)]
        n = modes.announce(rules, world, k, log, n + 1)
        n = _doors(rules, world, k, sight, log, n)
        if rarely(rules.game[0].tiles):
            n = _pickups(rules, world, k, sight, log, n)
        for u in range(len(units) if fates else 0):
            tell(log, n, k, events.DEATH if units[u].fate == DIED else events.RESPAWN, u)
            n += units[u].fate > 0
        look(rules, world, who, sight)
        sighted, n = n, _sightings(rules, world, k, sight, log, n)
        for row in range(sighted, n if rarely(rules.game[0].areas) else sighted):
            _aim(rules, world, who, sight, log[at(row)])
        if rarely(len(rules.statuses)):
            n = _effects(rules, world, k, sight, log, n)
        n = _feelings(rules, units, k, sight.spots, sight.seen, loud, log, n)
        if rarely(match.terminated):
            margin, rank = 0, sides[at(who.team)].rank
            for rival in sides:
                margin += np.sign(rival.rank - rank)
            payload = tell(log, n, k, events.END, 0)
            payload[0], payload[1], payload[2] = rank, margin, match.winner
            n += 1
        if casters:
            n = _combat(rules, world, k, striking[:casters], sight, log, n)
        if rarely(rules.game[0].bulletins):
            n = tell_bulletins(rules, truth, w, k, log, n)
        ends[k] = n
    return n


@inline
def _doors(rules: Packed, world: OneWorld, k: int, sight: Sight, log: Log, n: int) -> int:
    match, who = world.match, rules.knowers[at(k)]
    seen = doors_seen(rules, world, who, sight)
    while seen:
        door = lowest_bit(seen)
        subject = rules.frames[at(match.map), at(who.team)].door_in[at(door)]
        tell(log, n, k, events.DOOR, subject)[0] = match.closed >> door & 1
        n += 1
        seen &= seen - 1
    return n


@inline
def _pickups(rules: Packed, world: OneWorld, k: int, sight: Sight, log: Log, n: int) -> int:
    match, who, board = world.match, rules.knowers[at(k)], rules.boards[at(world.match.board)]
    for pickup in range(board.pickups):
        subject = rules.frames[at(match.map), at(who.team)].pickup_in[pickup]
        tell(log, n, k, events.PICKUP, subject)[0] = world.pickups[pickup].wait == 0
        n += sees_cell(rules, world, who, sight, signed(board.pickup_cell[pickup]), signed(match.closed))
    return n


@inline
def _sightings(rules: Packed, world: OneWorld, k: int, sight: Sight, log: Log, n: int) -> int:
    who, units, seen = rules.knowers[at(k)], world.units, sight.seen
    team = rules.teams[at(who.team)]
    for u in range(who.first, who.first + who.size):
        _sighting(tell(log, n, k, events.SIGHTING, u), team, units[at(u)], units[at(u)].target)
        n += 1
    for later in range(who.first + who.size, who.first + len(units)):
        e = at(choose(later < len(units), later, later - len(units)))
        if who.size > 1 or seen[e] & SEEN:  # A lone session sees so few that the branch pays.
            target = units[e].target
            known = (seen[at(max(target, 0))] & SEEN > 0) & (_among(signed(e), team) | _among(target, team))
            _sighting(tell(log, n, k, events.SIGHTING, e), team, units[e], choose(known, target, -1))
            n += seen[e] & SEEN > 0
    return n


@inline
def _aim(rules: Packed, world: OneWorld, who: Knowers, sight: Sight, sighting: events.EventRow) -> None:
    """Put the cell of an area in the team's frame if it is known, and else take it out."""
    payload = sighting.payload
    x, y = signed(payload[_AIM_X]), signed(payload[_AIM_Y])
    if x < 0:
        return
    cell, closed = y * rules.game[0].side + x, signed(world.match.closed)
    if _among(sighting.subject, who) or payload[_TARGET] >= 0 or sees_cell(rules, world, who, sight, cell, closed):
        payload[_AIM_X], payload[_AIM_Y] = in_frame(rules.teams[at(who.team)], x, y)
    else:
        payload[_AIM_X] = payload[_AIM_Y] = -1


@inline
def _effects(rules: Packed, world: OneWorld, k: int, sight: Sight, log: Log, n: int) -> int:
    for u in range(len(world.units)):
        if world.units[u].statuses and sight.seen[u] & SEEN:
            payload = tell(log, n, k, events.EFFECT, u)
            for status in range(MAX_STATUSES):
                payload[status] = world.statuses[u, status].ticks if status < len(rules.statuses) else 0
            n += 1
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
        payload[0], payload[1] = min(unit.dealt, MAX_AMOUNT), min(unit.taken, MAX_AMOUNT)
        payload[2], payload[3] = min(unit.healed, MAX_AMOUNT), unit.kills
        n += unit.dealt | unit.taken | unit.healed > 0
    for later in range(team.first + team.size, team.first + len(units)):
        e = loud[at(sources)] = at(choose(later < len(units), later, later - len(units)))
        sources += (units[e].health > 0) & (sight[e] & SEEN == 0) & (units[e].noise > 0)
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
def _combat(rules: Packed, world: OneWorld, k: int, casters: Array, sight: Sight, log: Log, first: int) -> int:
    who, units, n, unseen = rules.knowers[at(k)], world.units, first, False
    for c in casters:
        if sight.seen[at(c)]:
            n += _cast(rules, world, who, c, sight, tell(log, n, k, events.COMBAT, n - first))
        else:
            unseen |= (units[at(c)].blast >= 0) | _among(world.hits[at(c), 0].target, who)
    for u in range(who.first, who.first + who.size * unseen):
        damage = heal = 0
        for c in casters:
            for hit in world.hits[at(c)]:
                felt = (sight.seen[at(c)] == 0) & (hit.target == u)
                damage, heal = damage + hit.damage * felt, heal + hit.heal * felt
        told = tell(log, n, k, events.COMBAT, n - first)
        told[0], told[1], told[2], told[3], told[4], told[5] = (
            -1,
            u,
            -1,
            -1,
            min(damage, MAX_AMOUNT),
            min(heal, MAX_AMOUNT),
        )
        told[6], told[7], told[8], told[9], told[10], told[11] = 0, 0, units[at(u)].fate == DIED, 0, -1, -1
        n += damage | heal > 0
    return n


@inline
def _cast(rules: Packed, world: OneWorld, who: Knowers, c: int, sight: Sight, told: Array) -> bool:
    """Write the combat event of a caster that was witnessed. Returns whether it is told."""
    unit, mine, area = world.units[at(c)], _among(c, who), world.units[at(c)].blast >= 0
    damage = heal = 0
    in_sight = behind = blocked = fatal = critical = False
    for hit in world.hits[at(c)]:
        if hit.target < 0:
            break
        shown = sight.seen[at(hit.target)] > 0
        felt = shown | mine
        damage, heal = damage + hit.damage * felt, heal + hit.heal * (shown if area else felt)
        in_sight, behind, blocked = in_sight | shown, behind | hit.behind & shown, blocked | hit.blocked & shown
        fatal, critical = fatal | (world.units[at(hit.target)].fate == DIED) & felt, critical | hit.critical & felt
    told[0], told[1], told[2], told[3] = c, world.hits[at(c), 0].target, unit.kit, unit.landed
    told[4], told[5], told[6], told[7] = min(damage, MAX_AMOUNT), min(heal, MAX_AMOUNT), behind, blocked
    told[8], told[9], told[10], told[11] = fatal, critical, -1, -1
    if rarely(area):
        side = rules.game[0].side
        told[10], told[11] = in_frame(rules.teams[at(who.team)], unit.blast % side, unit.blast // side)
        told[1] = -1
        in_sight |= sees_cell(rules, world, who, sight, signed(unit.blast), signed(world.match.closed))
    return mine | in_sight


@inline
def _among(unit: int, group: Teams | Knowers) -> bool:
    return at(unit - group.first) < at(group.size)


@inline
def _sighting(payload: Array, team: Teams, unit: Units, target: int) -> None:
    x, y = in_frame(team, unit.x, unit.y)
    copy(payload, 0, unit, 0, SIGHTING_WIDTH)
    payload[_X], payload[_Y], payload[_FACING], payload[_TARGET] = x, y, (unit.facing + team.turn) & 7, target

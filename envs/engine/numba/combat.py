"""The phases in which skills land, and push units about."""

import numpy as np

from fogline.envs.engine.numba.orders import count_down, stop_casting
from fogline.envs.engine.numba.phases import step
from fogline.envs.jit.compiler import at, draw, inline, lowest_bit, signed
from fogline.envs.jit.grid import bearing, cell_of, clear_line, way_to
from fogline.envs.jit.intrinsics import choose, rarely
from fogline.envs.support import geometry, rng
from fogline.envs.support.columns import Array
from fogline.envs.support.geometry import DX, DY
from fogline.envs.support.limits import MAX_AMOUNT, MAX_FACTOR, MAX_SHOVE, TICK_BITS, WHOLE
from fogline.envs.tables.records import Packed, Skills
from fogline.envs.world.records import Hits, OneWorld, Units

stretched = inline(geometry.stretched)


@inline
def strike(rules: Packed, world: OneWorld, landing: Array) -> None:
    """`landing` (units,) is scratch."""
    units, casters = world.units, 0
    for u in range(len(units)):
        unit = units[at(u)]
        landing[at(casters)] = u
        casters += (unit.skill >= 0) & (unit.windup == 0) & (unit.health > 0)
    for u in landing[:casters]:
        _land(rules, world, u)
    for u in landing[:casters]:
        unit = units[at(u)]
        for hit in world.hits[at(u)]:
            if hit.target < 0:
                break
            _hit(rules, world, unit, rules.skills[at(unit.kit), at(unit.skill)], hit)
    for unit in units:
        unit.block = count_down(unit.block)


@inline
def _land(rules: Packed, world: OneWorld, u: int) -> None:
    """Find those whom a skill lands on, and raise their blocks."""
    game, match, unit = rules.game[0], world.match, world.units[at(u)]
    skill, target = rules.skills[at(unit.kit), at(unit.skill)], world.units[at(unit.target)]
    area = unit.aim_x >= 0
    x, y = choose(area, unit.aim_x, target.x), choose(area, unit.aim_y, target.y)
    way = way_to(rules, x - unit.x, y - unit.y)
    lands = way.distance <= skill.range + 1
    lands &= clear_line(rules.sight[at(match.board), cell_of(game, unit)], way.offset, match.closed)
    if not rarely(area):
        lands &= target.health > 0
        unit.landed, world.hits[at(u), 0].target = choose(lands, unit.skill, -1), choose(lands, unit.target, -1)
        target.block = max(target.block, skill.block * lands)
    elif lands and rules.cells[at(match.board), at(y * game.side + x)].door_bit & match.closed == 0:
        unit.landed, unit.blast, count = unit.skill, y * game.side + x, 0
        lines = rules.sight[at(match.board), at(unit.blast)]
        for number in range(len(world.units)):
            other = world.units[number]
            way = way_to(rules, other.x - x, other.y - y)
            caught = (other.health > 0) & (way.distance <= skill.area) & clear_line(lines, way.offset, match.closed)
            if caught and (rules.team_of[number] != rules.team_of[at(u)]) == (skill.hostile > 0):
                world.hits[at(u), at(count)].target, other.block = number, max(other.block, skill.block)
                count += 1


@inline
def _hit(rules: Packed, world: OneWorld, unit: Units, skill: Skills, hit: Hits) -> None:
    game, target = rules.game[0], world.units[at(hit.target)]
    behind = DX[at(target.facing)] * (target.x - unit.x) + DY[at(target.facing)] * (target.y - unit.y) > 0
    behind &= skill.area == 0
    blocked = (target.block > 0) & ~behind & (skill.pierce == 0)
    critical = False
    if rarely(skill.critical_chance):
        critical = signed(draw(unit.luck, rng.CRITICAL, world.match.tick) % np.uint64(100)) < skill.critical_chance
    boost = choose(critical, skill.critical_percent, 100)
    damage = skill.damage * boost * choose(behind, game.back_percent, choose(blocked, game.block_percent, 100))
    damage *= _factor(rules, unit.statuses, taken=False) * _factor(rules, target.statuses, taken=True)
    hit.damage = min(signed(at(damage) // at(100 * 100 * WHOLE * WHOLE)), MAX_AMOUNT)
    hit.heal, hit.behind, hit.blocked, hit.critical = at(skill.heal * boost) // at(100), behind, blocked, critical
    unit.dealt += hit.damage
    target.taken += hit.damage
    target.healed += hit.heal
    unit.healed += signed(at(hit.damage * skill.leech) // at(100))
    target.stun = max(target.stun, skill.stun * ~blocked)
    target.slow = max(target.slow, skill.slow * ~blocked)
    if ((skill.stun > 0) | (skill.interrupt > 0)) & ~blocked & (target.windup > 0):
        stop_casting(target)


@inline
def _factor(rules: Packed, statuses: int, taken: bool) -> int:
    factor, left = WHOLE, signed(statuses)
    while rarely(left):
        status = rules.statuses[at(lowest_bit(left))]
        factor = min(factor * (status.taken_percent if taken else status.damage_percent) // 100, MAX_FACTOR)
        left &= left - 1
    return factor


@inline
def shove(rules: Packed, world: OneWorld, grid: Array, notes: Array) -> None:
    """`grid` and `notes` (6, units) are scratch, as for `step`."""
    units, xs, ys, longest = world.units, notes[4], notes[5], 0
    for u in range(len(units)):
        xs[u] = ys[u] = 0
    for u in range(len(units)):
        if units[u].landed >= 0:
            _add_shoves(rules, world, u, xs, ys)
    for u in range(len(units)):
        xs[u], ys[u] = min(max(xs[u], -MAX_SHOVE), MAX_SHOVE), min(max(ys[u], -MAX_SHOVE), MAX_SHOVE)
        longest = max(longest, abs(xs[u]), abs(ys[u]))
    for number in range(longest):
        for u in range(len(units)):
            notes[0, u] = -1
            if xs[u] | ys[u]:
                notes[0, u] = direction = bearing(xs[u], ys[u])
                xs[u], ys[u] = xs[u] - DX[direction], ys[u] - DY[direction]
        step(rules, world.match, units, grid, notes, rng.SHOVE + np.uint64(number << TICK_BITS))


@inline
def _add_shoves(rules: Packed, world: OneWorld, u: int, xs: Array, ys: Array) -> None:
    """The pushes and the dash of one cast."""
    game, unit = rules.game[0], world.units[u]
    skill, target = rules.skills[at(unit.kit), at(unit.landed)], world.units[at(unit.target)]
    x, y = choose(unit.blast >= 0, unit.aim_x, target.x), choose(unit.blast >= 0, unit.aim_y, target.y)
    for hit in world.hits[u]:
        if hit.target < 0 or not skill.push:
            break
        other = world.units[at(hit.target)]
        area = (unit.blast >= 0) & ((other.x != x) | (other.y != y) | (skill.push < 0))
        dx, dy = other.x - choose(area, x, unit.x), other.y - choose(area, y, unit.y)
        steps = max(skill.push, -max(max(abs(dx), abs(dy)) - (not area), 0))
        dx, dy = stretched(dx, dy, choose(hit.blocked & (skill.hostile > 0), 0, steps))
        xs[at(hit.target)] += dx
        ys[at(hit.target)] += dy
    if skill.dash and not unit.statuses & game.rooting:
        dx, dy, steps = x - unit.x, y - unit.y, signed(skill.dash)
        if unit.target == u:
            dx, dy = signed(DX[at(unit.facing)]), signed(DY[at(unit.facing)])
        else:
            steps = min(steps, max(max(abs(dx), abs(dy)) - 1, 0))
        dx, dy = stretched(dx, dy, steps)
        xs[u] += dx
        ys[u] += dy

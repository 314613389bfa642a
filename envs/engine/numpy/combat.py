"""The phases in which skills land, and push units about. All land at once."""

import numpy as np

from fogline.envs.engine.numpy.orders import count_down
from fogline.envs.engine.numpy.phases import step
from fogline.envs.support import rng
from fogline.envs.support.columns import Array, where
from fogline.envs.support.geometry import bearing, distance, step_of, stretched
from fogline.envs.support.limits import MAX_AMOUNT, MAX_FACTOR, MAX_SHOVE, TICK_BITS, WHOLE
from fogline.envs.tables.records import Skills
from fogline.envs.tables.rules import Rules
from fogline.envs.world.records import CASTING, World


def strike(rules: Rules, world: World) -> None:
    """Land the skills whose wind-up is over: blocks first, then all else at once."""
    units = world.units.T
    caster, column = _land(rules, world)
    _find_targets(rules, world, caster, column)
    _hit(rules, world)
    count_down(units.block)


def skills_that_landed(rules: Rules, world: World, caster: Array, column: Array) -> Skills[Array]:
    units = world.units.T
    skill = units.kit[caster, column] * rules.skill_slots + units.landed[caster, column]
    return rules.skills.view(lambda values: values.take(skill))


def hit_rows(world: World) -> tuple[Array, Array, Array]:
    """The row, the caster and the world of each of this tick's hits."""
    target = world.hits.T.target
    row, caster, column = np.unravel_index(np.flatnonzero(target >= 0), target.shape)
    return row, caster, column


def _land(rules: Rules, world: World) -> tuple[Array, Array]:
    """Mark the skills that reach their target, or the cell that their area was aimed at. Returns their casters."""
    match, units = world.match.T, world.units.T
    caster, column = at = where((units.skill >= 0) & (units.windup == 0) & (units.health > 0))
    target, area = (units.target[at], column), units.aim_x[at] >= 0
    x, y = np.where(area, units.aim_x[at], units.x[target]), np.where(area, units.aim_y[at], units.y[target])
    dx, dy, board, closed = x - units.x[at], y - units.y[at], match.board[column], match.closed[column]
    lands = np.where(area, rules.cells.door_bit[board, rules.cell(x, y)] & closed == 0, units.health[target] > 0)
    lands &= distance(dx, dy) <= rules.skills.range[units.kit[at], units.skill[at]] + 1
    lands &= rules.clear_line(rules.place(board, rules.cell(units.x[at], units.y[at])), rules.offset(dx, dy), closed)
    units.landed[at] = np.where(lands, units.skill[at], -1)
    units.blast[at] = np.where(lands & area, rules.cell(x, y), -1)
    return caster[lands], column[lands]


def _find_targets(rules: Rules, world: World, caster: Array, column: Array) -> None:
    """An area takes in all living units of one side that its centre has a clear line to."""
    match, units, hits = world.match.T, world.units.T, world.hits.T
    area = units.blast[caster, column] >= 0
    hits.target[0, caster, column] = np.where(area, -1, units.target[caster, column])
    if not area.any():
        return
    caster, column = caster[area], column[area]
    skill, centre = skills_that_landed(rules, world, caster, column), units.blast[caster, column]
    dx, dy = units.x[:, column] - centre % rules.side, units.y[:, column] - centre // rules.side  # (units, areas)
    caught = (units.health[:, column] > 0) & (distance(dx, dy) <= skill.area)
    caught &= (rules.team_of[:, None] != rules.team_of[caster]) == (skill.hostile > 0)
    caught &= rules.clear_line(rules.place(match.board[column], centre), rules.offset(dx, dy), match.closed[column])
    target, cast = where(caught)
    hits.target[caught.cumsum(axis=0)[caught] - 1, caster[cast], column[cast]] = target


def _hit(rules: Rules, world: World) -> None:
    units, hits, game = world.units.T, world.hits.T, rules.game
    _, caster, column = rows = hit_rows(world)
    by, on = (caster, column), (hits.target[rows], column)
    skill = skills_that_landed(rules, world, *by)

    np.maximum.at(units.block, on, skill.block)
    facing_x, facing_y = step_of(units.facing[on])
    behind = (facing_x * (units.x[on] - units.x[by]) + facing_y * (units.y[on] - units.y[by]) > 0) & (skill.area == 0)
    blocked = (units.block[on] > 0) & ~behind & (skill.pierce == 0)
    roll = rng.draw(units.luck[by], world.match.tick[column].astype(np.uint64) + rng.CRITICAL) % np.uint64(100)
    critical = roll.astype(np.int16) < skill.critical_chance
    boost = np.where(critical, skill.critical_percent, 100).astype(np.int64)
    damage = skill.damage * boost * np.where(behind, game.back_percent, np.where(blocked, game.block_percent, 100))
    damage *= _factor(rules.statuses.damage_percent, units.statuses[by])
    damage *= _factor(rules.statuses.taken_percent, units.statuses[on])
    damage = np.minimum(damage // (100 * 100 * WHOLE * WHOLE), MAX_AMOUNT).astype(np.int32)
    heal = (skill.heal * boost // 100).astype(np.int32)
    hits.damage[rows], hits.heal[rows] = damage, heal
    hits.behind[rows], hits.blocked[rows], hits.critical[rows] = behind, blocked, critical

    np.add.at(units.dealt, by, damage)
    np.add.at(units.taken, on, damage)
    np.add.at(units.healed, on, heal)
    np.add.at(units.healed, by, damage * skill.leech // 100)
    np.maximum.at(units.stun, on, skill.stun * ~blocked)
    np.maximum.at(units.slow, on, skill.slow * ~blocked)
    breaks = ((skill.stun > 0) | (skill.interrupt > 0)) & ~blocked & (units.windup[on] > 0)
    broken = on[0][breaks], column[breaks]
    units.windup[broken] = 0
    for name in CASTING:
        units.columns[name][broken] = -1


def _factor(percents: Array, statuses: Array) -> Array:
    """The product of the percentages of the `statuses` (a bit each), where WHOLE stands for 1."""
    factor = np.full(len(statuses), WHOLE, np.int64)
    for status in np.flatnonzero(percents != 100).tolist():
        factor = np.where(statuses >> status & 1, np.minimum(factor * percents[status] // 100, MAX_FACTOR), factor)
    return factor


def shove(rules: Rules, world: World) -> None:
    """Pushes and dashes add up, and all units go at once, a step at a time. A step that is in the way is lost."""
    if not rules.game.shoves:
        return
    way = np.zeros((2, *world.units.T.x.shape), np.int64)
    _add_pushes(rules, world, way)
    _add_dashes(rules, world, way)
    way = way.clip(-MAX_SHOVE, MAX_SHOVE).astype(np.int16)
    for number in range(abs(way).max()):
        direction = np.where(way.any(axis=0), bearing(*way), -1)
        step(rules, world, direction, rng.SHOVE + np.uint64(number << TICK_BITS))
        way -= np.array(step_of(direction & 7)) * (direction >= 0)


def _add_pushes(rules: Rules, world: World, way: Array) -> None:
    """Away from the centre of an area, or else from the caster. A pull ends on that centre, or beside the caster."""
    units, hits = world.units.T, world.hits.T
    _, caster, column = rows = hit_rows(world)
    by, on = (caster, column), (hits.target[rows], column)
    skill, centre = skills_that_landed(rules, world, *by), units.blast[by]
    area = (centre >= 0) & ((centre != rules.cell(units.x[on], units.y[on])) | (skill.push < 0))
    dx = units.x[on] - np.where(area, centre % rules.side, units.x[by])
    dy = units.y[on] - np.where(area, centre // rules.side, units.y[by])
    steps = np.maximum(skill.push, -np.maximum(np.maximum(abs(dx), abs(dy)) - ~area, 0))
    stopped = hits.blocked[rows] & (skill.hostile > 0)
    for axis, offset in zip(way, stretched(dx, dy, steps * ~stopped), strict=True):
        np.add.at(axis, on, offset)


def _add_dashes(rules: Rules, world: World, way: Array) -> None:
    """Toward the target, as far as the cell beside it. One who casts on itself goes the way that it faces."""
    units = world.units.T
    caster, column = by = where((units.landed >= 0) & (units.statuses & rules.game.rooting == 0))
    dash, centre, on = skills_that_landed(rules, world, *by).dash, units.blast[by], (units.target[by], column)
    dx = np.where(centre >= 0, centre % rules.side, units.x[on]) - units.x[by]
    dy = np.where(centre >= 0, centre // rules.side, units.y[on]) - units.y[by]
    steps = np.minimum(dash, np.maximum(np.maximum(abs(dx), abs(dy)) - 1, 0))
    ahead, (facing_x, facing_y) = on[0] == caster, step_of(units.facing[by])
    offsets = stretched(np.where(ahead, facing_x, dx), np.where(ahead, facing_y, dy), np.where(ahead, dash, steps))
    way[:, caster, column] += offsets

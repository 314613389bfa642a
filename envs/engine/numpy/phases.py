"""The phases in which units move, fight, die and return. All units act at once."""

import numpy as np

from fogline.envs.actions import SKILL_SLOTS, SNEAK
from fogline.envs.engine.numpy.orders import count_down
from fogline.envs.engine.numpy.setup import spawn
from fogline.envs.support import rng
from fogline.envs.support.columns import Array, where
from fogline.envs.support.geometry import distance, step_of
from fogline.envs.support.limits import UNIT_BITS
from fogline.envs.tables.rules import Rules
from fogline.envs.world.records import DIED, EFFECTS, RESPAWNED, World


def places(rules: Rules, world: World) -> Array:
    """(units, worlds): each unit's index into the cell tables."""
    units = world.units.T
    return rules.place(world.match.T.board, rules.cell(units.x, units.y))


def by_team(rules: Rules, reduce: np.ufunc, values: Array) -> Array:
    """(teams, worlds) from (units, worlds)."""
    return np.array([reduce.reduce(values[own]) for own in rules.units_of])


def _occupied(rules: Rules, world: World) -> Array:
    """(units, worlds): the cell of each living unit, and -1 for the dead."""
    units = world.units.T
    return (rules.cell(units.x, units.y) + 1) * (units.health > 0) - 1


def move(rules: Rules, world: World) -> None:
    """Step into cells that were free when the tick began. Of those who want one cell, the luckiest gets it."""
    match, units = world.match.T, world.units.T
    direction, place = units.step & 7, places(rules, world)
    going = (units.step >= 0) & (rules.cells.exits.take(place) >> direction & 1 == 1)
    dx, dy = (step * going for step in step_of(direction))
    going &= rules.cells.door_bit.take(place + rules.cell(dx, dy)) & match.closed == 0
    wanted = rules.cell(units.x + dx, units.y + dy)
    going &= ~(wanted[:, None] == _occupied(rules, world)).any(axis=1)
    luck = (rng.draw(units.luck, match.tick.astype(np.uint64)) >> 41).astype(np.int32)
    claim = (luck << UNIT_BITS | np.arange(rules.num_units, dtype=np.int32)[:, None]) * going
    going &= ~((wanted[:, None] == wanted) & (claim[:, None] < claim)).any(axis=1)

    sneaks = units.action >= SNEAK
    units.x += dx * going
    units.y += dy * going
    units.lag += going * (sneaks.astype(np.int16) + (units.slow > 0))
    units.noise += (going & ~sneaks) * np.int16(rules.game.run_noise)
    count_down(units.slow)


def swing_doors(rules: Rules, world: World) -> None:
    """A door swings once however many push it, and never closes on a unit."""
    match, units = world.match.T, world.units.T
    pushed = np.bitwise_or.reduce((units.door >= 0).astype(np.uint32) << (units.door & 31).astype(np.uint32))
    held = np.bitwise_or.reduce(rules.cells.door_bit.take(places(rules, world)) * (units.health > 0))
    match.closed ^= pushed & ~held


def strike(rules: Rules, world: World) -> None:
    """Land the skills whose wind-up is over: blocks first, then all else at once."""
    match, units, game = world.match.T, world.units.T, rules.game
    count = len(match.tick)
    caster = np.flatnonzero((units.skill >= 0) & (units.windup == 0) & (units.health > 0))  # flat indices
    column = caster % count
    target = units.target.take(caster).astype(np.intp) * count + column
    skill = units.kit.take(caster) * SKILL_SLOTS + units.skill.take(caster)
    x, y = units.x.take(caster), units.y.take(caster)
    dx, dy = units.x.take(target) - x, units.y.take(target) - y
    lands = (units.health.take(target) > 0) & (distance(dx, dy) <= rules.skills.range.take(skill) + 1)
    place = rules.place(match.board[column], rules.cell(x, y))
    lands &= rules.clear_line(place, rules.offset(dx, dy), match.closed[column])
    caster, target, dx, dy = caster[lands], target[lands], dx[lands], dy[lands]
    effect = rules.skills.view(lambda column: column.take(skill[lands]))

    np.maximum.at(units.block.ravel(), target, effect.block)
    facing_x, facing_y = step_of(units.facing.take(target))
    behind = facing_x * dx + facing_y * dy > 0
    blocked = (units.block.take(target) > 0) & ~behind & (effect.pierce == 0)
    percent = np.where(behind, game.back_percent, np.where(blocked, game.block_percent, 100)).astype(np.int32)
    damage = effect.damage * percent // 100
    units.dealt.put(caster, damage)
    units.struck.put(caster, units.target.take(caster))
    units.landed.put(caster, units.skill.take(caster))
    units.behind.put(caster, behind)
    units.blocked.put(caster, blocked)
    np.add.at(units.taken.ravel(), target, damage)
    np.add.at(units.healed.ravel(), target, effect.heal.astype(np.int32))
    np.maximum.at(units.stun.ravel(), target, effect.stun * ~blocked)
    np.maximum.at(units.slow.ravel(), target, effect.slow * ~blocked)
    broken = target[((effect.stun > 0) | (effect.interrupt > 0)) & ~blocked & (units.windup.take(target) > 0)]
    for field, cleared in ((units.windup, 0), (units.skill, -1), (units.target, -1)):
        field.put(broken, cleared)
    count_down(units.block)


def resolve_deaths(rules: Rules, world: World) -> None:
    """Apply the zone and the tick's net damage."""
    match, units = world.match.T, world.units.T
    alive = units.health > 0
    if rules.game.zone_damage:
        outside = rules.cells.ring.take(places(rules, world)) > rules.packed.zone.take(match.tick)
        units.taken += (outside & alive) * np.int32(rules.game.zone_damage)
    units.health[:] = np.minimum(np.maximum(units.health + units.healed - units.taken, 0), rules.kits.health[units.kit])
    died = np.flatnonzero(alive & (units.health == 0))
    for name in EFFECTS:
        getattr(units, name).put(died, 0)
    units.skill.put(died, -1)
    units.target.put(died, -1)
    units.respawn.put(died, rules.game.respawn)
    units.fate.put(died, DIED)


def respawn(rules: Rules, world: World) -> None:
    """A unit whose time is up tries another of its team's spawn cells each tick, until one is free."""
    if not rules.game.respawn:
        return
    match, units = world.match.T, world.units.T
    unit, column = where((units.health == 0) & (units.respawn == 0))
    team, game_map = rules.team_of[unit], match.map[column]
    turn = (unit - rules.teams.first[team] + match.tick[column]) % rules.frames.spawns[game_map, team]
    cells = rules.packed.spawns[game_map, team, turn]
    free = ~(_occupied(rules, world)[:, column] == cells).any(axis=0)
    spawn(rules, units, (unit[free], column[free]), cells[free])
    units.fate[unit[free], column[free]] = RESPAWNED

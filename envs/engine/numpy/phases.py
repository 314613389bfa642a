"""The phases in which units move, die and return. All units act at once."""

import numpy as np

from fogline.envs.actions import SNEAK
from fogline.envs.engine.numpy.orders import count_down
from fogline.envs.engine.numpy.setup import spawn
from fogline.envs.support import rng
from fogline.envs.support.columns import Array, where
from fogline.envs.support.geometry import step_of
from fogline.envs.support.limits import UNIT_BITS
from fogline.envs.tables.rules import Rules
from fogline.envs.world.records import CASTING, DIED, EFFECTS, RESPAWNED, World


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


def step(rules: Rules, world: World, direction: Array, purpose: np.uint64) -> Array:
    """Take a step in each unit's direction, or none for -1. Returns who did.

    A unit enters only a cell that was free before. Of those who want one cell, the luckiest gets it.
    """
    match, units = world.match.T, world.units.T
    place = places(rules, world)
    going = (direction >= 0) & (rules.cells.exits.take(place) >> (direction & 7) & 1 == 1)
    dx, dy = (offset * going for offset in step_of(direction & 7))
    going &= rules.cells.door_bit.take(place + rules.cell(dx, dy)) & match.closed == 0
    wanted = rules.cell(units.x + dx, units.y + dy)
    going &= ~(wanted[:, None] == _occupied(rules, world)).any(axis=1)
    claim = claims(rules, world, purpose) * going
    going &= ~((wanted[:, None] == wanted) & (claim[:, None] < claim)).any(axis=1)
    units.x += dx * going
    units.y += dy * going
    return going


def claims(rules: Rules, world: World, purpose: np.uint64) -> Array:
    """(units, worlds): distinct random numbers, of which the greatest wins what only one unit can have."""
    luck = (rng.draw(world.units.T.luck, world.match.T.tick.astype(np.uint64) + purpose) >> 41).astype(np.int32)
    return luck << UNIT_BITS | np.arange(rules.num_units, dtype=np.int32)[:, None]


def move(rules: Rules, world: World) -> None:
    """Run or sneak."""
    units = world.units.T
    going, sneaks = step(rules, world, units.step, rng.MOVE), units.action >= SNEAK
    units.lag += going * (sneaks.astype(np.int16) + (units.slow > 0))
    units.noise += (going & ~sneaks) * np.int16(rules.game.run_noise)
    count_down(units.slow)


def swing_doors(rules: Rules, world: World) -> None:
    """A door swings once however many push it, and never closes on a unit."""
    match, units = world.match.T, world.units.T
    pushed = np.bitwise_or.reduce((units.door >= 0).astype(np.uint32) << (units.door & 31).astype(np.uint32))
    held = np.bitwise_or.reduce(rules.cells.door_bit.take(places(rules, world)) * (units.health > 0))
    match.closed ^= pushed & ~held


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
    for name in CASTING:
        getattr(units, name).put(died, -1)
    units.respawn.put(died, rules.game.respawn)
    units.fate.put(died, DIED)
    if len(died):
        credit_kills(rules, world, *np.divmod(died, len(match.tick)))


def credit_kills(rules: Rules, world: World, victim: Array, column: Array, by_mods: Array | bool = False) -> None:
    """Every enemy that damaged a unit in the tick of its death, by a skill, a status or a mod, has the kill."""
    units, hits, held = world.units.T, world.hits.T, world.statuses.T
    killed = ((hits.target[..., column] == victim) & (hits.damage[..., column] > 0)).any(axis=0)  # (units, deaths)
    killed |= by_mods
    for source in held.source[rules.statuses.health < 0][:, victim, column]:
        killed |= source == np.arange(rules.num_units)[:, None]
    killer, death = where(killed & (rules.team_of[:, None] != rules.team_of[victim]))
    np.add.at(units.kills, (killer, column[death]), 1)
    np.bitwise_or.at(units.killers, (victim[death], column[death]), (1 << rules.team_of[killer]).astype(np.uint8))


def respawn(rules: Rules, world: World) -> None:
    """A unit whose time is up tries another of its team's spawn cells each tick, until one is free."""
    if not rules.game.respawn:
        return
    match, units = world.match.T, world.units.T
    unit, column = where((units.health == 0) & (units.respawn == 0) & world.taking_part(rules).T)
    team, game_map = rules.team_of[unit], match.map[column]
    turn = (unit - rules.teams.first[team] + match.tick[column]) % rules.frames.spawns[game_map, team]
    cells = rules.packed.spawns[game_map, team, turn]
    free = ~(_occupied(rules, world)[:, column] == cells).any(axis=0)
    spawn(rules, units, (unit[free], column[free]), cells[free])
    units.fate[unit[free], column[free]] = RESPAWNED

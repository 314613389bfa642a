"""The phases of tiles and statuses. A status that is given in one tick acts from the next on."""

import numpy as np

from fogline.envs.actions import CAST
from fogline.envs.engine.numpy.combat import hit_rows, skills_that_landed
from fogline.envs.engine.numpy.orders import count_down
from fogline.envs.engine.numpy.phases import claims, places
from fogline.envs.support import rng
from fogline.envs.support.columns import Array, where
from fogline.envs.tables.rules import Rules
from fogline.envs.world.records import Units, World


def apply_statuses(rules: Rules, world: World) -> None:
    """Statuses hurt and heal. An enemy that gave one is credited with its damage."""
    units, held = world.units.T, world.statuses.T
    for status in np.flatnonzero(rules.statuses.health).tolist():
        health, at = int(rules.statuses.health[status]), where((held.ticks[status] > 0) & (units.health > 0))
        (units.healed if health > 0 else units.taken)[at] += abs(health)
        source = held.source[status][at]
        credited = (source >= 0) & (rules.team_of[source] != rules.team_of[at[0]]) & (health < 0)
        np.add.at(units.dealt, (source[credited], at[1][credited]), np.int32(-health))


def use_tiles(rules: Rules, world: World) -> None:
    """Terrain acts on whoever stands on it. A pickup is taken only by a unit that it does something for."""
    if not rules.game.tiles:
        return
    units, wait, place = world.units.T, world.pickups.T.wait, places(rules, world)
    count_down(wait)
    _, column = at = where((rules.cells.tile.take(place) >= 0) & (units.health > 0))
    kind, pickup, kit = rules.cells.tile.take(place[at]), rules.cells.pickup.take(place[at]), units.kit[at]
    tile = rules.tiles.view(lambda values: values.take(kind))
    hurt, spent = units.health[at] - units.taken[at] < rules.kits.health[kit], units.mana[at] < rules.kits.mana[kit]
    hides = rules.game.hiding >> np.maximum(tile.status, 0) & 1 == 1
    gives_status = (tile.status >= 0) & ~(hides & _casting(units)[at])
    used = ((tile.heal > 0) & hurt) | ((tile.mana > 0) & spent) | gives_status
    used[pickup >= 0] &= wait[pickup[pickup >= 0], column[pickup >= 0]] == 0
    taken = used & (pickup >= 0)
    wait[pickup[taken], column[taken]] = tile.returns[taken]
    units.tile[at] = np.where(used, kind, -1)
    units.healed[at] += tile.heal * used
    units.mana[at] = np.minimum(units.mana[at] + tile.mana * used, rules.kits.mana[kit])


def renew_statuses(rules: Rules, world: World) -> None:
    """Statuses run down, and those that tiles and skills give begin afresh. Casting ends hiding, and death ends all."""
    if not rules.num_statuses:
        return
    units, held = world.units.T, world.statuses.T
    count_down(held.ticks)
    _give_by_tiles(rules, world)
    held.ticks[rules.statuses.hidden > 0] *= ~_casting(units)
    _give_by_skills(rules, world)
    world.settle_statuses()


def _casting(units: Units[Array]) -> Array:
    return (units.skill >= 0) | (units.action >= CAST)


def _give_by_tiles(rules: Rules, world: World) -> None:
    units, held = world.units.T, world.statuses.T
    unit, column = where(units.tile >= 0)
    status = rules.tiles.status[units.tile[unit, column]]
    at = status[status >= 0], unit[status >= 0], column[status >= 0]
    held.ticks[at], held.source[at], held.skill[at] = rules.statuses.ticks[at[0]], -1, -1


def _give_by_skills(rules: Rules, world: World) -> None:
    """Of several who give a unit the same status at once, the luckiest is its source."""
    units, hits, held = world.units.T, world.hits.T, world.statuses.T
    _, caster, column = rows = hit_rows(world)
    skill = skills_that_landed(rules, world, caster, column)
    gives = (skill.status >= 0) & ~(hits.blocked[rows] & (skill.hostile > 0))
    status, target, caster, column = skill.status[gives], hits.target[rows][gives], caster[gives], column[gives]
    claim, best = claims(rules, world, rng.CREDIT)[caster, column], np.zeros(held.ticks.shape, np.int32)
    np.maximum.at(best, (status, target, column), claim)
    wins = claim == best[status, target, column]
    at = status[wins], target[wins], column[wins]
    held.ticks[at], held.source[at] = rules.statuses.ticks[at[0]], caster[wins]
    held.skill[at] = units.landed[caster[wins], column[wins]]

"""The phases of tiles and statuses."""

from fogline.envs.actions import CAST
from fogline.envs.engine.numba.orders import count_down
from fogline.envs.engine.numba.phases import claim_of
from fogline.envs.jit.compiler import at, inline, lowest_bit, signed
from fogline.envs.jit.grid import cell_of
from fogline.envs.support import rng
from fogline.envs.tables.records import Packed
from fogline.envs.world.records import OneWorld, Units


@inline
def apply_statuses(rules: Packed, world: OneWorld) -> None:
    for u in range(len(world.units)):
        unit, left = world.units[u], signed(world.units[u].statuses)
        while left:
            status = at(lowest_bit(left))
            health, source = rules.statuses[status].health, world.statuses[u, status].source
            unit.healed += max(health, 0)
            unit.taken += max(-health, 0)
            if source >= 0 and rules.team_of[at(source)] != rules.team_of[u]:
                world.units[at(source)].dealt += max(-health, 0)
            left &= left - 1


@inline
def use_tiles(rules: Packed, world: OneWorld) -> None:
    game = rules.game[0]
    for pickup in world.pickups:
        pickup.wait = count_down(pickup.wait)
    for unit in world.units:
        cell, kit = rules.cells[at(world.match.board), cell_of(game, unit)], rules.kits[at(unit.kit)]
        if cell.tile < 0 or unit.health == 0 or (cell.pickup >= 0 and world.pickups[at(cell.pickup)].wait):
            continue
        tile, hurt, spent = rules.tiles[at(cell.tile)], unit.health - unit.taken < kit.health, unit.mana < kit.mana
        gives_status = tile.status >= 0 and not (rules.statuses[at(tile.status)].hidden and _casting(unit))
        if ((tile.heal > 0) & hurt) | ((tile.mana > 0) & spent) | gives_status:
            unit.tile, unit.mana = cell.tile, min(unit.mana + tile.mana, kit.mana)
            unit.healed += tile.heal
            if cell.pickup >= 0:
                world.pickups[at(cell.pickup)].wait = tile.returns


@inline
def renew_statuses(rules: Packed, world: OneWorld) -> None:
    units = world.units
    for u in range(len(units)):
        unit = units[u]
        if unit.tile >= 0 and rules.tiles[at(unit.tile)].status >= 0:
            # One tick more, as it is counted down with the others.
            status = signed(rules.tiles[at(unit.tile)].status)
            _give(world, u, status, rules.statuses[at(status)].ticks + 1, signed(-1), signed(-1))
        casting, left = _casting(unit), signed(unit.statuses)
        while left:
            status = lowest_bit(left)
            held = world.statuses[u, at(status)]
            held.ticks -= 1
            if held.ticks == 0 or unit.health == 0 or (casting and rules.statuses[at(status)].hidden):
                held.ticks, held.source, held.skill = 0, -1, -1
                unit.statuses &= ~(1 << status)
            left &= left - 1
    for u in range(len(units)):
        if units[u].landed >= 0:
            _give_by_skill(rules, world, u)


@inline
def _casting(unit: Units) -> bool:
    return (unit.skill >= 0) | (unit.action >= CAST)


@inline
def _give_by_skill(rules: Packed, world: OneWorld, u: int) -> None:
    """A status with all its ticks and a source was given in this very tick, so the luckier of the two is its source."""
    match, units = world.match, world.units
    skill = rules.skills[at(units[u].kit), at(units[u].landed)]
    if skill.status < 0:
        return
    ticks, claim = rules.statuses[at(skill.status)].ticks, claim_of(match, units, u, rng.CREDIT)
    for hit in world.hits[u]:
        if hit.target < 0:
            break
        held = world.statuses[at(hit.target), at(skill.status)]
        beaten = (
            held.ticks == ticks and held.source >= 0 and claim_of(match, units, signed(held.source), rng.CREDIT) > claim
        )
        if units[at(hit.target)].health > 0 and not (beaten or (hit.blocked and skill.hostile)):
            _give(world, signed(hit.target), signed(skill.status), signed(ticks), u, signed(units[u].landed))


@inline
def _give(world: OneWorld, u: int, status: int, ticks: int, source: int, skill: int) -> None:
    held = world.statuses[at(u), at(status)]
    held.ticks, held.source, held.skill = ticks, source, skill
    world.units[at(u)].statuses |= 1 << status

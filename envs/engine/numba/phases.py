"""The phases in which units move, fight, die and return."""

import numpy as np

from fogline.envs.actions import SNEAK
from fogline.envs.engine.numba.orders import count_down
from fogline.envs.engine.numba.setup import clear_effects, spawn
from fogline.envs.jit.compiler import at, draw, inline, signed
from fogline.envs.jit.grid import cell_of, clear_line, spot_of
from fogline.envs.jit.intrinsics import choose
from fogline.envs.support.columns import Array, Rows
from fogline.envs.support.geometry import DX, DY
from fogline.envs.support.limits import UNIT_BITS
from fogline.envs.tables.records import Game, Packed, Skills
from fogline.envs.world.records import DIED, RESPAWNED, Match, Units

_OCCUPIED = 1 << 30  # More than any claim.


@inline
def move(rules: Packed, match: Match, units: Rows[Units], grid: Array, notes: Array) -> None:
    """`grid` (cells,) is all 0 before and after. `notes` (3, units) is scratch."""
    game, cells = rules.game[0], rules.cells[at(match.board)]
    origins, wishes, claims = notes[0], notes[1], notes[2]
    for u in range(len(units)):
        unit = units[at(u)]
        here, direction = unit.y * game.side + unit.x, at(unit.step & 7)
        going = (unit.step >= 0) & (cells[at(here)].exits >> direction & 1 == 1)
        there = choose(going, here + DY[direction] * game.side + DX[direction], here)
        going &= cells[at(there)].door_bit & match.closed == 0
        luck = signed(draw(unit.luck, 0, match.tick) >> np.uint64(41))
        claim = choose(going, luck << UNIT_BITS | u, -1)
        origins[at(u)], wishes[at(u)], claims[at(u)] = here, there, claim
        grid[at(there)] = max(grid[at(there)], claim)
        grid[at(here)] = max(grid[at(here)], choose(unit.health > 0, _OCCUPIED, 0))
    for u in range(len(units)):
        unit = units[at(u)]
        going, direction, sneaks = grid[at(wishes[at(u)])] == claims[at(u)], at(unit.step & 7), unit.action >= SNEAK
        unit.x += choose(going, DX[direction], 0)
        unit.y += choose(going, DY[direction], 0)
        unit.lag += choose(going, int(sneaks) + int(unit.slow > 0), 0)
        unit.noise += choose(going & ~sneaks, game.run_noise, 0)
        unit.slow = count_down(unit.slow)
    for u in range(len(units)):
        grid[at(origins[at(u)])] = grid[at(wishes[at(u)])] = 0


@inline
def swing_doors(rules: Packed, match: Match, units: Rows[Units]) -> None:
    pushed = 0
    for unit in units:
        pushed |= int(unit.door >= 0) << (unit.door & 31)
    if pushed:
        for unit in units:
            pushed &= ~(rules.cells[at(match.board), cell_of(rules.game[0], unit)].door_bit * int(unit.health > 0))
        match.closed ^= pushed


@inline
def strike(rules: Packed, match: Match, units: Rows[Units], landing: Array) -> None:
    """`landing` (units,) is scratch."""
    game, casters, count = rules.game[0], 0, 0
    for u in range(len(units)):
        unit = units[at(u)]
        landing[at(casters)] = u
        casters += (unit.skill >= 0) & (unit.windup == 0) & (unit.health > 0)
    for number in range(casters):
        unit = units[at(landing[at(number)])]
        skill, target = rules.skills[at(unit.kit), at(unit.skill)], units[at(unit.target)]
        way = rules.relative[at(len(rules.relative) // 2 + spot_of(game, target) - spot_of(game, unit))]
        lands = (target.health > 0) & (way.distance <= skill.range + 1)
        lands &= clear_line(rules.sight[at(match.board), cell_of(game, unit)], way.offset, match.closed)
        target.block = max(target.block, skill.block * lands)
        landing[at(count)] = landing[at(number)]
        count += lands
    for number in range(count):
        unit = units[at(landing[at(number)])]
        _hit(game, unit, units[at(unit.target)], rules.skills[at(unit.kit), at(unit.skill)])
    for unit in units:
        unit.block = count_down(unit.block)


@inline
def _hit(game: Game, unit: Units, target: Units, skill: Skills) -> None:
    behind = DX[at(target.facing)] * (target.x - unit.x) + DY[at(target.facing)] * (target.y - unit.y) > 0
    blocked = (target.block > 0) & ~behind & (skill.pierce == 0)
    percent = choose(behind, game.back_percent, choose(blocked, game.block_percent, 100))
    unit.dealt = at(skill.damage * percent) // at(100)
    unit.struck, unit.landed, unit.behind, unit.blocked = unit.target, unit.skill, behind, blocked
    target.taken += unit.dealt
    target.healed += skill.heal
    target.stun = max(target.stun, skill.stun * ~blocked)
    target.slow = max(target.slow, skill.slow * ~blocked)
    if ((skill.stun > 0) | (skill.interrupt > 0)) & ~blocked & (target.windup > 0):
        target.windup, target.skill, target.target = 0, -1, -1


@inline
def resolve_deaths(rules: Packed, match: Match, units: Rows[Units]) -> None:
    game, zone = rules.game[0], rules.zone[at(match.tick)]
    for unit in units:
        alive = unit.health > 0
        if game.zone_damage:
            unit.taken += game.zone_damage * (alive & (rules.cells[at(match.board), cell_of(game, unit)].ring > zone))
        unit.health = min(max(unit.health + unit.healed - unit.taken, 0), rules.kits[at(unit.kit)].health)
        if alive & (unit.health == 0):
            clear_effects(unit)
            unit.respawn, unit.fate = game.respawn, DIED


@inline
def respawn(rules: Packed, match: Match, units: Rows[Units]) -> None:
    game = rules.game[0]
    if not game.respawn:
        return
    for t in range(len(rules.teams)):
        team = rules.teams[at(t)]
        for slot in range(team.size):
            unit = units[at(team.first + slot)]
            if unit.health | unit.respawn == 0:
                turn = (slot + match.tick) % rules.frames[at(match.map), t].spawns
                cell, taken = rules.spawns[at(match.map), t, turn], False
                for other in units:
                    taken |= (other.health > 0) & (other.y * game.side + other.x == cell)
                if not taken:
                    spawn(game, rules.kits, unit, cell)
                    unit.fate = RESPAWNED

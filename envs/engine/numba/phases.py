"""The phases in which units move, die and return."""

import numpy as np

from fogline.envs.actions import SNEAK
from fogline.envs.engine.numba.orders import count_down
from fogline.envs.engine.numba.setup import clear_effects, spawn
from fogline.envs.jit.compiler import at, draw, inline, signed
from fogline.envs.jit.grid import cell_of
from fogline.envs.jit.intrinsics import choose, rarely
from fogline.envs.support import rng
from fogline.envs.support.columns import Array, Rows
from fogline.envs.support.geometry import DX, DY
from fogline.envs.support.limits import UNIT_BITS
from fogline.envs.tables.records import Packed
from fogline.envs.world.records import DIED, RESPAWNED, Match, OneWorld, Units

_OCCUPIED = 1 << 30  # More than any claim.


@inline
def claim_of(match: Match, units: Rows[Units], u: int, purpose: np.uint64) -> int:
    return signed(draw(units[at(u)].luck, purpose, match.tick) >> np.uint64(41)) << UNIT_BITS | u


@inline
def step(rules: Packed, match: Match, units: Rows[Units], grid: Array, notes: Array, purpose: np.uint64) -> None:
    """To MOVE, units take their own `step`. For another purpose, `notes[0]` has each one's direction, or -1.

    `notes[1:4]` is scratch. `grid` (cells,) is all 0 before and after.
    """
    game, cells, walking = rules.game[0], rules.cells[at(match.board)], purpose == rng.MOVE
    directions, origins, wishes, claims = notes[0], notes[1], notes[2], notes[3]
    for u in range(len(units)):
        unit = units[at(u)]
        way = unit.step if walking else directions[at(u)]
        here, direction = unit.y * game.side + unit.x, at(way & 7)
        going = (way >= 0) & (cells[at(here)].exits >> direction & 1 == 1)
        there = choose(going, here + DY[direction] * game.side + DX[direction], here)
        going &= cells[at(there)].door_bit & match.closed == 0
        claim = choose(going, claim_of(match, units, u, purpose), -1)
        origins[at(u)], wishes[at(u)], claims[at(u)] = here, there, claim
        grid[at(there)] = max(grid[at(there)], claim)
        grid[at(here)] = max(grid[at(here)], choose(unit.health > 0, _OCCUPIED, 0))
    for u in range(len(units)):
        unit, going = units[at(u)], grid[at(wishes[at(u)])] == claims[at(u)]
        direction, sneaks = at((unit.step if walking else directions[at(u)]) & 7), unit.action >= SNEAK
        unit.x += choose(going, DX[direction], 0)
        unit.y += choose(going, DY[direction], 0)
        if walking:
            unit.lag += choose(going, int(sneaks) + int(unit.slow > 0), 0)
            unit.noise += choose(going & ~sneaks, game.run_noise, 0)
            unit.slow = count_down(unit.slow)
    for u in range(len(units)):
        grid[at(origins[at(u)])] = grid[at(wishes[at(u)])] = 0


@inline
def move(rules: Packed, match: Match, units: Rows[Units], grid: Array, notes: Array) -> None:
    step(rules, match, units, grid, notes, rng.MOVE)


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
def resolve_deaths(rules: Packed, world: OneWorld) -> None:
    game, match, zone = rules.game[0], world.match, rules.zone[at(world.match.tick)]
    for u in range(len(world.units)):
        unit = world.units[u]
        alive = unit.health > 0
        if game.zone_damage:
            unit.taken += game.zone_damage * (alive & (rules.cells[at(match.board), cell_of(game, unit)].ring > zone))
        unit.health = min(max(unit.health + unit.healed - unit.taken, 0), rules.kits[at(unit.kit)].health)
        if rarely(alive & (unit.health == 0)):
            clear_effects(unit)
            unit.respawn, unit.fate = game.respawn, DIED
            _credit_kill(rules, world, u)


@inline
def _credit_kill(rules: Packed, world: OneWorld, victim: int) -> None:
    for u in range(len(world.units)):
        damaged = False
        if rules.team_of[u] != rules.team_of[victim]:
            for hit in world.hits[u]:
                damaged |= (hit.target == victim) & (hit.damage > 0)
            for status in range(len(rules.statuses)):
                damaged |= (world.statuses[victim, status].source == u) & (rules.statuses[status].health < 0)
        world.units[u].kills += damaged
        world.units[victim].killers |= int(damaged) << rules.team_of[u]


@inline
def respawn(rules: Packed, world: OneWorld) -> None:
    game, match, units = rules.game[0], world.match, world.units
    if not game.respawn:
        return
    for t in range(len(rules.teams)):
        team = rules.teams[at(t)]
        for slot in range(world.sides[t].size):
            unit = units[at(team.first + slot)]
            if unit.health | unit.respawn == 0:
                turn = (slot + match.tick) % rules.frames[at(match.map), t].spawns
                cell, taken = rules.spawns[at(match.map), t, turn], False
                for other in units:
                    taken |= (other.health > 0) & (other.y * game.side + other.x == cell)
                if not taken:
                    spawn(game, rules.kits, unit, cell)
                    unit.fate = RESPAWNED

"""Setting up a game from its seed."""

import numpy as np

from fogline.envs.engine.numba.orders import blank_hit, stop_casting
from fogline.envs.jit.compiler import at, draw, inline, shared, signed
from fogline.envs.jit.grid import bearing
from fogline.envs.support import rng
from fogline.envs.support.columns import Rows
from fogline.envs.support.limits import MAX_SKILLS
from fogline.envs.tables.records import Game, Kits, Packed
from fogline.envs.world.records import GOES_ON, OneWorld, Units


@shared
def start(rules: Packed, world: OneWorld) -> None:
    match, units, sides, points, hits, statuses, pickups = world
    seed = match.seed
    match.map = draw(seed, rng.MAP, 0) % np.uint64(len(rules.frames))
    match.board = rules.frames[at(match.map), 0].world_board
    match.closed = (1 << rules.boards[at(match.board)].doors) - 1
    match.tick, match.winner, match.terminated, match.truncated = 0, -1, False, False
    match.verdict = GOES_ON
    for point in points:
        point.owner, point.claimant, point.progress = -1, -1, 0
    for pickup in pickups:
        pickup.wait = 0
    share = signed(draw(seed, rng.SIZE, 0) >> np.uint64(48))
    for t in range(len(sides)):
        team, frame, side = rules.teams[t], rules.frames[at(match.map), t], sides[t]
        side.score = side.work = side.hold = side.out = 0
        side.rank = side.site = -1
        side.size = team.min_size + (share * (team.size - team.min_size + 1) >> 16)
        place = card = -1
        for slot in range(team.size):
            unit = units[at(team.first + slot)]
            place = _deal(seed, rng.SPAWN, t, frame.spawns, place)
            card = _deal(seed, rng.KIT, t, team.deck, card) if team.shuffle else slot
            unit.kit = rules.decks[t, card & 0xFFFF]
            unit.luck = draw(seed, rng.LUCK, team.first + slot)
            unit.respawn = unit.action = unit.illegal = unit.noise = unit.fate = 0
            unit.dealt = unit.taken = unit.healed = unit.statuses = unit.kills = unit.killers = 0
            unit.step = unit.door = unit.tile = unit.landed = unit.blast = -1
            for hit in hits[at(team.first + slot)]:
                blank_hit(hit)
            for held in statuses[at(team.first + slot)]:
                held.ticks, held.source, held.skill = 0, -1, -1
            clear_effects(unit)
            spawn(rules.game[0], rules.kits, unit, rules.spawns[at(match.map), t, place & 0xFFFF])
            unit.health *= slot < side.size


@inline
def clear_effects(unit: Units) -> None:
    unit.stun = unit.slow = unit.block = unit.lag = unit.carrying = 0
    stop_casting(unit)


@inline
def spawn(game: Game, kits: Rows[Kits], unit: Units, cell: int) -> None:
    kit = kits[at(unit.kit)]
    unit.y, unit.x = cell // game.side, cell % game.side
    unit.facing = bearing(game.width - 1 - 2 * unit.x, game.height - 1 - 2 * unit.y)
    unit.health, unit.mana, unit.potions = kit.health, kit.mana, kit.potions
    for slot in range(MAX_SKILLS):
        unit.cooldown[slot] = 0


@inline
def _deal(seed: np.uint64, purpose: np.uint64, team: int, count: int, last: int) -> int:
    """The lowest draw above `last`, with its number below `count` in the low 16 bits."""
    lowest = 1 << 62
    for number in range(count):
        order = signed(draw(seed, purpose, (team << 16) + number) >> np.uint64(32)) << 16 | number
        lowest = min(lowest, order if order > last else lowest)
    return lowest

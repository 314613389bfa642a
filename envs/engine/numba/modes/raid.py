"""`raid`."""

import numpy as np

from fogline.envs.engine.numba.log import Log, tell, tell_scores
from fogline.envs.engine.numba.modes import elimination
from fogline.envs.jit.compiler import at, draw, inline
from fogline.envs.jit.grid import cell_of, members
from fogline.envs.knowledge import events
from fogline.envs.knowledge.records import WORK, Situation
from fogline.envs.support import rng
from fogline.envs.tables.modes import EXTRACTED, TO_CARRY, TO_WORK, WORK_DONE
from fogline.envs.tables.records import HEADING_BITS, Packed
from fogline.envs.world.records import OneWorld


@inline
def set_up(rules: Packed, world: OneWorld) -> None:
    for t in range(len(world.sides)):
        frame = rules.frames[at(world.match.map), t]
        world.sides[t].site = frame.site[draw(world.match.seed, rng.SITE, t) % np.uint64(frame.sites)]


@inline
def score(rules: Packed, world: OneWorld) -> None:
    game, match = rules.game[0], world.match
    for t in range(len(world.sides)):
        side, squad, home = world.sides[t], members(world.units, rules.teams[t]), rules.frames[match.map, t].world_home
        works = carries = holds = False
        for unit in squad:
            if (unit.door == WORK) & (unit.taken == 0):
                works |= rules.cells[at(match.board), cell_of(game, unit)].sites >> side.site & 1 == 1
        side.work += works
        for unit in squad:
            cell = cell_of(game, unit)
            if works and side.work >= game.work and unit.health > 0:
                unit.carrying |= rules.cells[at(match.board), cell].sites >> side.site & 1
            if unit.carrying:
                carries = True
                holds |= rules.paths[at(match.board), at(home), cell] >> HEADING_BITS <= game.radius
        side.work *= carries | (side.work < game.work)
        side.hold = (side.hold + 1) * holds
        side.score = EXTRACTED if side.hold >= game.extract else carries * WORK_DONE


@inline
def announce(rules: Packed, world: OneWorld, k: int, log: Log, n: int) -> int:
    game, match, t = rules.game[0], world.match, at(rules.knowers[at(k)].team)
    side, frame, n = world.sides[t], rules.frames[at(match.map), t], tell_scores(world.sides, k, log, n)
    payload = tell(log, n, k, events.QUEST, 0)
    payload[0], payload[1], payload[2] = frame.objective_in[at(side.site)], side.work, side.hold
    if rules.knowers[at(k)].session >= 0:
        unit = world.units[at(rules.knowers[at(k)].first)]
        cell, alive = cell_of(game, unit), unit.health > 0
        if side.work < game.work and not (alive and rules.cells[at(match.board), cell].sites >> side.site & 1):
            payload[1] = events.UNTOLD
        payload[2] *= alive & (rules.paths[at(match.board), at(frame.world_home), cell] >> HEADING_BITS <= game.radius)
    return n + 1


@inline
def appraise(rules: Packed, t: int, now: Situation) -> None:
    elimination.appraise(rules, t, now)
    game = rules.game[0]
    done = now.work >= game.work
    now.goal_kind[0], now.goal_owner[0], now.goal_team[0] = TO_CARRY if done else TO_WORK, done, t if done else -1
    now.goal_cell[0] = now.goal_cell[2] if done else rules.boards[at(now.board)].objective_cell[at(now.site)]
    now.goal_progress[0] = now.hold * 100 // game.extract if done else now.work * 100 // game.work
    now.objective_lead = now.work * game.extract + now.hold * game.work

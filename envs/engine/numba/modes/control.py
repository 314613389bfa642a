"""`control`."""

from fogline.envs.engine.numba.log import Log, tell, tell_scores
from fogline.envs.jit.compiler import at, inline
from fogline.envs.jit.grid import cell_of, members
from fogline.envs.knowledge import events
from fogline.envs.knowledge.numba.folding import best_rival_score
from fogline.envs.knowledge.records import Situation
from fogline.envs.support.columns import Array
from fogline.envs.tables.modes import TO_STAND
from fogline.envs.tables.records import Packed
from fogline.envs.world.records import OneWorld


@inline
def score(rules: Packed, world: OneWorld, sites: Array) -> None:
    """`sites` (teams,) is scratch."""
    match, units, sides, points = world.match, world.units, world.sides, world.points
    game, cells = rules.game[0], rules.cells[at(match.board)]
    playing = -int(game.respawn > 0)  # a bit per team
    for t in range(len(sides)):
        bits = 0
        for unit in members(units, rules.teams[t]):
            bits |= cells[cell_of(game, unit)].sites * int(unit.health > 0)
            playing |= int(unit.health > 0) << t
        sites[t] = bits
    for p in range(len(points)):
        point, visitors, visitor, stays = points[p], 0, 0, 0
        for t in range(len(sides)):
            present = sites[t] >> p & 1
            visitors += present
            visitor += t * present
            stays |= present & (point.claimant == t)
        claims = (visitors == 1) & (visitor != point.owner)
        point.progress = point.progress * stays + claims
        if point.progress >= game.capture:
            point.owner, point.progress = visitor, 0
        point.claimant = -1 if point.progress == 0 else visitor if claims else point.claimant
        owner = max(point.owner, 0)
        sides[at(owner)].score += (point.owner >= 0) & (playing >> owner)


@inline
def announce(rules: Packed, world: OneWorld, k: int, log: Log, n: int) -> int:
    game, match, who, felt = rules.game[0], world.match, rules.knowers[at(k)], -1
    t, unit = who.team, world.units[at(who.first)]
    frame, n = rules.frames[at(match.map), at(t)], tell_scores(world.sides, k, log, n)
    if who.session >= 0:
        felt = rules.cells[at(match.board), cell_of(game, unit)].sites * int(unit.health > 0)
    for p in range(rules.boards[at(match.board)].objectives):
        point, payload = world.points[p], tell(log, n, k, events.POINT, frame.objective_in[p])
        payload[0], payload[1] = point.owner, point.progress * ((point.claimant == t) & (felt >> p))
        n += 1
    return n


@inline
def appraise(rules: Packed, t: int, now: Situation) -> None:
    board = rules.boards[at(now.board)]
    now.goals = board.objectives
    for p in range(board.objectives):
        now.goal_cell[p], now.goal_owner[p] = board.objective_cell[p], 2 * (now.owner[p] == t) - (now.owner[p] >= 0)
        now.goal_team[p], now.goal_kind[p] = now.owner[p], TO_STAND
        now.goal_progress[p] = at(now.progress[p] * 100) // at(rules.game[0].capture)
    now.objective_lead = now.scores[at(t)] - best_rival_score(now.scores, t, len(rules.teams))

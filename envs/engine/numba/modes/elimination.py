"""`elimination`."""

from fogline.envs.engine.numba.log import Log, tell_scores
from fogline.envs.jit.compiler import at, inline, signed
from fogline.envs.knowledge.numba.folding import best_rival_score
from fogline.envs.knowledge.records import Situation
from fogline.envs.tables.records import Packed
from fogline.envs.world.records import DIED, OneWorld


@inline
def score(rules: Packed, world: OneWorld) -> None:
    for u in range(len(world.units) if rules.game[0].respawn else 0):
        if world.units[u].fate == DIED:
            killers = signed(world.units[u].killers)
            for t in range(len(world.sides)):
                world.sides[t].score += killers >> t & 1 if killers else t != rules.team_of[u]


@inline
def announce(rules: Packed, world: OneWorld, k: int, log: Log, n: int) -> int:
    told = signed(rules.game[0].respawn)
    for side in world.sides:
        told |= side.score  # Without respawn, only a mod scores.
    return tell_scores(world.sides, k, log, n) if told else n


@inline
def appraise(rules: Packed, t: int, now: Situation) -> None:
    frame, cells = rules.frames[at(now.map), at(t)], now.goal_cell
    now.goals, now.goal_owner[1], now.goal_owner[2] = 3, -1, 1
    now.goal_team[1], now.goal_team[2] = t + 1 if t + 1 < len(rules.teams) else 0, t
    cells[0], cells[1], cells[2] = rules.boards[at(now.board)].centre, frame.rival_home, frame.home
    now.objective_lead = now.scores[at(t)] - best_rival_score(now.scores, t, len(rules.teams))

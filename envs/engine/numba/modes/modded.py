"""A mod is the mode."""

from fogline.envs.jit.compiler import at, inline
from fogline.envs.knowledge.numba.folding import best_rival_score
from fogline.envs.knowledge.records import Situation
from fogline.envs.tables.modes import FULL_PROGRESS
from fogline.envs.tables.records import Packed


@inline
def appraise(rules: Packed, t: int, now: Situation) -> None:
    progress = 0
    for goal in range(now.goals):
        progress = max(progress, now.goal_progress[at(goal)])
    now.objective_lead = (
        now.scores[at(t)] - best_rival_score(now.scores, t, len(rules.teams))
    ) * FULL_PROGRESS + progress

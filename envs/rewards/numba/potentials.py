"""The scenario's reward."""

import numpy as np

from fogline.envs.jit.compiler import inline
from fogline.envs.knowledge.records import Situation
from fogline.envs.tables.records import Teams


@inline
def pay(team: Teams, now: Situation) -> None:
    for component, lead in enumerate((np.int64(now.margin), now.damage_lead, now.kill_lead, now.objective_lead)):
        potential = min(max(lead, -team.cap[component]), team.cap[component])
        now.reward[component] = np.float32(potential - now.paid[component]) * team.pay[component]
        now.paid[component] = potential

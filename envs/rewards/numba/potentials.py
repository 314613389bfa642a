"""The scenario's reward."""

import numpy as np

from fogline.envs.jit.compiler import at, inline
from fogline.envs.knowledge.records import Situation
from fogline.envs.support.columns import Rows
from fogline.envs.tables.records import Teams


@inline
def pay(team: Teams, situations: Rows[Situation]) -> None:
    now = situations[at(team.first_knower)]
    damage, objective = now.damage_lead, now.objective_lead
    for k in range(team.first_knower + 1, team.first_knower + team.knowers):
        damage, objective = damage + situations[at(k)].damage_lead, max(objective, situations[at(k)].objective_lead)
    now.objective_gain = min(max(objective, -team.cap[3]), team.cap[3]) - now.paid[3]
    for component, lead in enumerate((np.int64(now.margin), damage, now.kill_lead, objective)):
        potential = min(max(lead, -team.cap[component]), team.cap[component])
        now.reward[component] = np.float32(potential - now.paid[component]) * team.pay[component]
        now.paid[component] = potential

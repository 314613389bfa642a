"""The scenario's reward: each component pays the change of a capped potential, so no loop beats its weight."""

import numpy as np

from fogline.envs.knowledge.records import Knowledge
from fogline.envs.support.columns import Array


def pay(knowledge: Knowledge, team: int, worlds: Array | slice) -> None:
    teams, now, at = knowledge.rules.teams, knowledge.situation.T, (team, worlds)
    leads, cap = (
        [now.margin[at], now.damage_lead[at], now.kill_lead[at], now.objective_lead[at]],
        teams.cap[team, :, None],
    )
    potential = np.clip(leads, -cap, cap)
    now.reward[:, *at] = (potential - now.paid[:, *at]).astype(np.float32) * teams.pay[team, :, None]
    now.paid[:, *at] = potential

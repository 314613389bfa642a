"""The scenario's reward: each component pays the change of a capped potential, so no loop beats its weight."""

import numpy as np

from fogline.envs.knowledge.records import Knowledge
from fogline.envs.support.columns import Array


def pay(knowledge: Knowledge, team: int, worlds: Array | slice) -> None:
    """Under private sight it pools what the team's sessions know, so that the reward is the same under any sight."""
    teams, now = knowledge.rules.teams, knowledge.situation.T
    first, cap = int(teams.first_knower[team]), teams.cap[team, :, None]
    at, pooled = (first, worlds), (slice(first, first + teams.knowers[team]), worlds)
    damage, objective = now.damage_lead[pooled].sum(axis=0), now.objective_lead[pooled].max(axis=0)
    potential = np.clip([now.margin[at], damage, now.kill_lead[at], objective], -cap, cap)
    now.objective_gain[at] = potential[-1] - now.paid[-1, *at]
    now.reward[:, *at] = (potential - now.paid[:, *at]).astype(np.float32) * teams.pay[team, :, None]
    now.paid[:, *at] = potential

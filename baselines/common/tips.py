"""Tips: a mod's events with the field `goal`, which say that this goal alone counts. Bots pass them on by radio."""

import numpy as np

from fogline.baselines.common.goals import NO_GOAL
from fogline.envs.arena import TeamWorldState
from fogline.envs.support.columns import Array
from fogline.envs.tables.rules import Rules, per_rules

FIELD = "goal"


@per_rules
def tip_events(rules: Rules) -> list[str]:
    return [name for name, fields in rules.event_fields.items() if FIELD in fields and rules.goal_names]


def tips_of(state: TeamWorldState, by_radio: bool) -> tuple[Array, Array]:
    """(worlds,) for one body of knowledge: the goal that it is told or hears of now, or NO_GOAL, and what it says."""
    rules = state.rules
    goals, symbols = np.full(state.shape[0], NO_GOAL), np.zeros(state.shape[0], np.int64)
    for event in map(state.latest, tip_events(rules)):
        is_news = (event.tick == state.tick) & (event.goal >= 0) & (event.goal < len(rules.goal_names))
        goals[is_news] = event.goal[is_news]
    if by_radio and tip_events(rules):
        symbols = (goals + 1) * (goals < rules.teams.symbols[state.team])
        goals = np.where(goals == NO_GOAL, state.messages[:, 0].max(axis=1) - 1, goals)
    return goals, symbols

"""The compiled tick of all tricks: orders, a fight if there is one, and else a move."""

from typing import Any

import numpy as np

from fogline.baselines.common.agent import next_world, perceive, think
from fogline.baselines.common.casting import if_legal
from fogline.baselines.common.compiled import boxed
from fogline.baselines.gauntlet.fighter import fight
from fogline.baselines.gauntlet.mover import move
from fogline.baselines.gauntlet.orders import orders_of
from fogline.baselines.gauntlet.view import Tables, tables_of
from fogline.envs.actions import IDLE
from fogline.envs.arena import TeamWorldState
from fogline.envs.support.columns import Array, read_only


def play(state: TeamWorldState, seed: int, styles: Array, tricks: Array) -> Array:
    """The actions (worlds, sessions), given a Style and Settings for each world."""
    if not min(state.shape):
        return np.zeros(state.shape, np.int64)
    given, parts = (tables_of(state.rules, state.team), read_only(styles), read_only(tricks)), []
    for part in state.apart():
        parts.append(np.full(part.shape, IDLE, np.int64))
        think(_play, part, seed, *given, parts[-1])
    return np.hstack(parts)


def _play(fields: Any, tables: Tables, styles: Array, tricks: Array, actions: Array) -> None:
    agent = boxed(fields)
    while next_world(agent):
        for column in range(len(agent.sessions)):
            perceive(agent, agent.sessions[column])
            if agent.able:
                orders = orders_of(agent, tables, tricks[agent.row])
                action = fight(agent, tables.armoury, styles[agent.row], orders.fires)
                if action == IDLE:
                    action = move(agent, tables, styles[agent.row], orders)
                actions[agent.row, column] = if_legal(agent, action)

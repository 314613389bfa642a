"""`rush`: the shortest path to the nearest known enemy or objective, and the strongest ready attack."""

from typing import Any

import numpy as np

from fogline.baselines.common.agent import NO_CELL, NOBODY, Agent, next_world, perceive, roll, think
from fogline.baselines.common.casting import candidates, if_legal, own_skill, own_traits, still_holds, struck
from fogline.baselines.common.compiled import at, boxed, f32, inline, lowest_bit, signed
from fogline.baselines.common.goals import NO_GOAL, at_work, delivery, is_held, lacked_goal, nearest_goal
from fogline.baselines.common.minds import CompiledBot, Stamped, outdated
from fogline.baselines.common.naming import StockName
from fogline.baselines.common.navigation import SWERVES
from fogline.baselines.common.terrain import cell_at, door_ahead, ground, heading, way
from fogline.envs.actions import CAST, FACE, IDLE, INTERACT
from fogline.envs.arena import TeamWorldState
from fogline.envs.observations.layout import MAX_PATH
from fogline.envs.policies.memory import Memory
from fogline.envs.support.columns import Array, Column, T
from fogline.envs.support.geometry import NOWHERE
from fogline.envs.tables.records import NO_STATUS

_FAR = 1000
_PATIENCE = 10  # Ticks for which it follows an enemy that is out of sight.


class _Search(Stamped[T]):
    cell = Column()  # With no one in sight and no goal: where to look.


class Rush(CompiledBot):
    """It never blocks, heals, drinks, sneaks or retreats."""

    name = StockName("rush-v0")

    def __init__(self, seed: int = 0) -> None:
        super().__init__()
        self.seed, self.memory = seed, Memory()

    def _decide(self, state: TeamWorldState) -> tuple[Array, None]:
        actions = np.empty(state.shape, np.int64)
        think(_rush, state, self.seed, self._mind(state, "search", _Search.dtype), SWERVES, actions)
        return actions, None


def _rush(fields: Any, searches: Array, swerves: Array, actions: Array) -> None:
    agent = boxed(fields)
    while next_world(agent):
        for column in range(len(agent.sessions)):
            perceive(agent, agent.sessions[column])
            search = searches[agent.world, agent.slot]
            if outdated(search, agent):
                search.cell = NO_CELL
            action = _choose(agent, search, swerves) if agent.me.alive else IDLE
            actions[agent.row, column] = if_legal(agent, action)


@inline
def _choose(agent: Agent, search: _Search, swerves: Array) -> int:
    goal = delivery(agent, agent.cell) if agent.me.carrying else NO_GOAL
    if goal != NO_GOAL:  # A carrier fights only when it can go no farther.
        direction = heading(agent, agent.cell, agent.now.goal_cell[goal])
        step = INTERACT if door_ahead(agent, direction) else _step(agent, direction, swerves)
        return _strike(agent, step) if step == IDLE else step
    return _strike(agent, _move(agent, search, swerves))


@inline
def _step(agent: Agent, direction: int, swerves: Array) -> int:
    return signed(swerves[signed(agent.dice < 1 << 23), direction, agent.moves])


@inline
def _move(agent: Agent, search: _Search, swerves: Array) -> int:
    goal, far = _objective(agent)
    goal = _look(agent, search) if goal == NO_CELL else goal
    enemy = agent.enemies[0]
    to_enemy = min(way(agent, agent.cell, cell_at(agent, enemy)), MAX_PATH)
    # A trail ends where the enemy was last seen.
    chase = agent.known > 0 and (enemy.age == 0 or (enemy.age < _PATIENCE and to_enemy > 1)) and to_enemy <= far
    direction = heading(agent, agent.cell, cell_at(agent, enemy) if chase else goal)
    if door_ahead(agent, direction) or (not chase and at_work(agent)):
        return INTERACT
    if chase and to_enemy <= 1:
        return FACE + direction if to_enemy == 1 and enemy.age == 0 else IDLE
    return _step(agent, direction, swerves)


@inline
def _strike(agent: Agent, action: int) -> int:
    """The strongest cast, at the nearest target among equals, or else `action`."""
    casts, strongest = agent.casts & agent.styles[at(agent.me.kit)].attacks, 0
    while casts:
        cast, casts = lowest_bit(casts), casts & casts - 1
        strength = _strength(agent, cast)
        if strength > strongest:
            action, strongest = CAST + cast, strength
    return action


@inline
def _strength(agent: Agent, cast: int) -> int:
    """The damage to all whom it would hit, poison included. A new status, a pull or a dash alone counts as 1."""
    skill, traits, total = own_skill(agent, cast), own_traits(agent, cast), 0
    closes_in = (skill.push < 0 or skill.dash > 0) and agent.in_sight > 1
    for turn in range(candidates(agent, skill)):
        number = struck(agent, cast, turn)
        if number != NOBODY:
            marks = skill.status != NO_STATUS and not still_holds(agent, number, skill)
            total += max(traits.harm - traits.poison * (not marks), signed(marks or closes_in))
    return total


@inline
def _objective(agent: Agent) -> tuple[int, int]:
    """The cell of its goal or NO_CELL, and how near an enemy must be to come first."""
    goal = lacked_goal(agent)
    goal = nearest_goal(agent) if goal == NO_GOAL else goal
    if goal == NO_GOAL:
        return NO_CELL, _FAR
    cell = signed(agent.now.goal_cell[goal])
    return cell, _FAR if is_held(agent, goal) else min(way(agent, agent.cell, cell), MAX_PATH)


@inline
def _look(agent: Agent, search: _Search) -> int:
    """The centre, then the rival's home, then one cell after another at random. A closing zone ends the search."""
    centre = signed(agent.board.centre)
    goal = centre if search.cell == NO_CELL else signed(search.cell)
    if way(agent, agent.cell, goal) <= 1 or heading(agent, agent.cell, goal) == NOWHERE:
        anywhere = signed(f32(roll(agent, 1)) * f32(2**-24) * f32(agent.num_cells))
        search.cell = goal = signed(agent.frame.rival_home) if search.cell == NO_CELL else anywhere
    return centre if agent.game.zone_damage and ground(agent, goal).ring > agent.now.zone else goal

"""What the tricks read, beyond the Agent: their parameters, their tables, and the goal of each unit."""

from typing import NamedTuple

import numpy as np

from fogline.baselines.common.agent import Agent
from fogline.baselines.common.compiled import Binding, at, inline, shared, signed
from fogline.baselines.common.goals import NO_GOAL, delivery, is_for_all, lacked_goal, nearest_goal
from fogline.baselines.common.navigation import SWERVES
from fogline.baselines.common.terrain import way
from fogline.baselines.gauntlet.armoury import Armoury, armoury_of
from fogline.baselines.gauntlet.places import Places, places_of
from fogline.envs.support.columns import Array, Column, T, Table
from fogline.envs.tables.modes import ELIMINATION, MODDED
from fogline.envs.tables.rules import Rules, per_rules

_TRAIL = 4  # ticks for which an enemy who slips out of sight is still followed


class Style(Table[T]):
    """The parameters that every trick has."""

    heavy = thrift = focus = parries = mends = spin = lead = Column()


class Settings(Table[T]):
    """Which trick it is, and the parameters that only some tricks have."""

    kind = depth = leash = posts = first = nook = wait = hideout = sneaks = spacing = retreats = backpedals = Column()
    flank = detour = temper = shyness = delay = pursuit = creeps = trigger = patience = bait = Column()


class Tables(NamedTuple):
    places: Places
    armoury: Armoury
    swerves: Array
    cone: Array
    num_points: int


@per_rules
def tables_of(rules: Rules, team: int) -> Binding:
    cone = np.array(rules.packed.cone)
    return Binding(Tables(places_of(rules, team), armoury_of(rules), SWERVES, cone, int(rules.num_points)))


@inline
def sees(agent: Agent) -> bool:
    """Whether the nearest enemy is in sight."""
    return agent.known > 0 and agent.enemies[0].age == 0


@inline
def tracks(agent: Agent) -> bool:
    """Or was just now."""
    return agent.known > 0 and agent.enemies[0].age <= _TRAIL


@inline
def is_past(agent: Agent, percent: int) -> bool:
    """Whether that much of the clock has run."""
    return agent.tick >= signed(percent) * agent.game.clock // 100


@inline
def delivery_of(agent: Agent) -> int:
    """The goal to which it alone takes what it carries, or NO_GOAL."""
    return delivery(agent, agent.cell) if agent.me.carrying else NO_GOAL


@shared
def objective(agent: Agent, places: Places) -> int:
    """A cell at the unit's goal or, if it has none, at the centre."""
    goal = NO_GOAL if agent.game.mode == ELIMINATION else _goal(agent)
    if goal == NO_GOAL:
        return signed(places.centre[agent.now.map, agent.slot])
    middle = signed(agent.now.goal_cell[goal])
    cell = signed(places.around[agent.now.map, middle, agent.slot])
    # The places were surveyed for the scenario's radius, and a mod's goal has its own.
    return middle if agent.game.mode == MODDED and way(agent, cell, middle) > agent.now.goal_radius[goal] else cell


@inline
def _goal(agent: Agent) -> int:
    """A carrier delivers. Any other unit takes the first goal in its slots that the team lacks, or else the nearest."""
    goal = delivery_of(agent)
    goal = lacked_goal(agent) if goal == NO_GOAL else goal
    if goal != NO_GOAL:
        return goal
    first = max(signed(agent.slots.goal[0]), 0)
    will_do = agent.game.mode != MODDED or (first < agent.now.goals and is_for_all(agent, first))
    return first if will_do else nearest_goal(agent)


@inline
def dealt(agent: Agent, turn: int, most: int, otherwise: int) -> int:
    """The cell that falls to a `turn`, when the `most` goals nearest to home are dealt out in a round."""
    count = 0
    for goal in range(agent.now.goals):
        count += is_for_all(agent, goal)
    for goal in range(agent.now.goals):
        nearer = 0
        for other in range(agent.now.goals):
            nearer += is_for_all(agent, other) and _from_home(agent, other) - (other < goal) < _from_home(agent, goal)
        if is_for_all(agent, goal) and nearer == turn % min(count, most):
            return signed(agent.now.goal_cell[goal])
    return otherwise


@inline
def _from_home(agent: Agent, goal: int) -> int:
    return way(agent, agent.frame.home, agent.now.goal_cell[at(goal)])

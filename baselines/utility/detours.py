"""Long journeys: an agent that allies keep holding up takes another way round, or backs off to let them pass."""

from typing import Any

from fogline.baselines.common.agent import Agent
from fogline.baselines.common.compiled import at, inline, shared, signed
from fogline.baselines.common.components import Component, column
from fogline.baselines.common.roster import counts, member
from fogline.baselines.common.terrain import cell_near, cell_of, walk, way
from fogline.baselines.utility.steering import step_to

_HELD, _PATIENCE = 3, 6  # A tick in a queue adds the first to an agent's annoyance, and any other tick takes off 1.
_FARTHEST = 6  # steps to a waypoint, and the steps beyond it that are checked for allies
_AROUND = 4  # cells each way within which a waypoint is sought
_SIDE = 2 * _AROUND + 1


class Route(Component):
    annoyance = column()
    via = column()  # the waypoint of a detour
    left = column()  # ticks for which it holds


@shared
def travel(agent: Agent, route: Any, gait: int) -> int:
    """A step to the agent's objective, but with a detour if it has queued for too long."""
    held = agent.moves >> agent.heading & 1 == 0 and agent.moves > 0 and route.left == 0 and agent.in_sight > 2
    route.annoyance = min(max(route.annoyance + (_HELD if held else -1), 0), _PATIENCE)
    # By the toss of a coin, so that of two who meet head on, one gives way first.
    if route.annoyance == _PATIENCE and agent.dice >> 5 & 1 == 0:
        _mark_allies(agent, signed(1))
        _find_waypoint(agent, route)
        _mark_allies(agent, signed(0))
    goal = signed(route.via if route.left > 0 else agent.order.cell)
    route.left -= route.left > 0 and agent.moves > 0
    return step_to(agent, goal, gait)


@inline
def _find_waypoint(agent: Agent, route: Any) -> None:
    """The cell near by that gives the shortest way clear of allies, and the ticks to spend on it.

    Where every way on is blocked, it is any cell that can be reached, and the agent waits there for a moment.
    """
    route.annoyance = route.left = 0
    least, goal = 1024, signed(agent.order.cell)
    for number in range(_SIDE * _SIDE):
        via = cell_near(agent, number % _SIDE - _AROUND, number // _SIDE - _AROUND)
        there = way(agent, agent.cell, via)
        if 0 < there <= _FARTHEST and not _meets(agent, agent.cell, via, signed(0)):
            blocked = _meets(agent, via, goal, signed(agent.order.radius))
            chance = (number + 1) * (agent.dice >> 6 | 1) >> 4 & 63
            cost = 256 + chance if blocked else min(there + way(agent, via, goal) - agent.way, 31) * 8 + (chance & 7)
            if cost < least:
                least, route.via, route.left = cost, via, there + 2 * blocked


@shared
def _mark_allies(agent: Agent, mark: int) -> None:
    for slot in range(agent.team_size):
        if counts(agent, member(agent, slot), 0):
            agent.marks[at(cell_of(agent, member(agent, slot)))] = mark
    agent.marks[at(agent.cell)] = 0


@shared
def _meets(agent: Agent, cell: int, goal: int, near: int) -> bool:
    """Whether the first steps of a shortest path, until it is `near` its goal, lead into a marked cell."""
    for _ in range(_FARTHEST):
        if way(agent, cell, goal) > near:
            cell = walk(agent, cell, goal)
        if agent.marks[at(cell)]:
            return True
    return False

"""Long journeys: an agent that allies keep holding up takes another way round, or backs off to let them pass."""

import numpy as np

from fogline.baselines.utility.action import Component, Rows, column
from fogline.baselines.utility.senses import Senses
from fogline.baselines.utility.steering import go
from fogline.envs.actions import RUN
from fogline.envs.geometry import DX, DY
from fogline.envs.table import Array

_HELD, _PATIENCE = 3, 6  # A tick in a queue adds the first to an agent's annoyance, and any other tick takes off 1.
_FARTHEST = 6  # steps to a waypoint, and the steps beyond it that are checked for allies
_AROUND_Y, _AROUND_X = np.mgrid[-4:5, -4:5].reshape(2, -1, 1).astype(np.int16)
_NUMBERS = np.arange(len(_AROUND_X), dtype=np.int32)[:, None]


class Route(Component):
    annoyance = column(np.int8)
    via = column()  # the waypoint of a detour
    left = column(np.int8)  # ticks for which it holds


def travel(senses: Senses, route: Route, rows: Rows, gait: int = RUN) -> Array:
    """As `go` to each agent's objective, but with a detour for those who have queued for too long."""
    moves, left = senses.moves[rows], route.left[rows]
    held = (moves >> senses.heading[rows] & 1 == 0) & (moves > 0) & (left == 0) & (senses.in_sight[rows] > 2)
    route.annoyance[rows] = annoyance = np.clip(route.annoyance[rows] + np.where(held, _HELD, -1), 0, _PATIENCE)
    # By the toss of a coin, so that of two who meet head on, one gives way first.
    leaving = rows[(annoyance == _PATIENCE) & (senses.dice[rows] >> 5 & 1 == 0)]
    if len(leaving):
        route.via[leaving], route.left[leaving] = _waypoint(senses, leaving)
        route.annoyance[leaving], left = 0, route.left[rows]
    route.left[rows] = left - ((left > 0) & (moves > 0))
    return go(senses, rows, np.where(left > 0, route.via[rows], senses.orders.cell[rows]), gait)


def _waypoint(senses: Senses, rows: Rows) -> tuple[Array, Array]:
    """The cell near by that gives the shortest way clear of allies, and the ticks to spend on it.

    Where every way on is blocked, it is any cell that can be reached, and the agent waits there for a moment.
    """
    rules, board, here, goal = senses.rules, senses.board[rows], senses.me.cell[rows], senses.orders.cell[rows]
    x, y = (
        np.clip(at[rows] + by, 0, rules.side - 1) for at, by in ((senses.me.x, _AROUND_X), (senses.me.y, _AROUND_Y))
    )
    via, column, steps = rules.cell(x, y), np.arange(len(rows)), rules.cell(DX, DY)
    taken = np.zeros((rules.num_cells, len(rows)), bool)
    member, row = senses.roster.alive[senses.own].take(senses.world[rows], axis=1).nonzero()
    taken[senses.roster.cell[senses.own][member, senses.world[rows[row]]], row] = True
    taken[here, column] = False

    # Both legs at once: to the waypoint, and from there until the objective is near.
    cell, aim = np.array([np.broadcast_to(here, via.shape), via]), np.array([via, np.broadcast_to(goal, via.shape)])
    there, onward = rules.path(board, cell, aim)[0]
    enough = np.array([0 * goal, senses.orders.radius[rows]])[:, None]
    blocked = np.zeros(cell.shape, bool)
    for _ in range(_FARTHEST):
        way, heading = rules.path(board, cell, aim)
        cell = cell + steps.take(heading) * (way > enough)
        blocked |= taken[cell, column]

    chance = (_NUMBERS + 1) * (senses.dice[rows] >> 6 | 1) >> 4 & 63
    cost = np.where(blocked[1], 256 + chance, np.minimum(there + onward - senses.way[rows], 31) * 8 + (chance & 7))
    cost += (blocked[0] | (there == 0) | (there > _FARTHEST)) * 1024
    best = cost.argmin(axis=0)
    ticks = there[best, column] + 2 * blocked[1, best, column]
    return via[best, column], ticks * (cost[best, column] < 1024)

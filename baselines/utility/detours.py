"""Long journeys: an agent that allies keep holding up takes another way round, or backs off to let them pass."""

import numpy as np

from fogline.baselines.common.components import Component, column
from fogline.baselines.common.navigation import stride
from fogline.baselines.utility.action import Rows
from fogline.baselines.utility.senses import Senses
from fogline.baselines.utility.steering import go
from fogline.envs.actions import RUN
from fogline.envs.support.columns import Array, where
from fogline.envs.tables.rules import Rules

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
    via, column = rules.cell(x, y), np.arange(len(rows))
    there, onward = rules.path(board, here, via)[0], rules.path(board, via, goal)[0]
    blocked = np.ones((2, *via.shape), bool)  # by leg: to the waypoint, and from there until the objective is near
    option, row = where((there > 0) & (there <= _FARTHEST))
    allies, turn = _allies(senses, rows), via[option, row]
    blocked[0, option, row] = _meets(rules, allies, row, board[row], here[row], turn, 0)
    radius = senses.orders.radius[rows[row]]
    blocked[1, option, row] = _meets(rules, allies, row, board[row], turn, goal[row], radius)

    chance = (_NUMBERS + 1) * (senses.dice[rows] >> 6 | 1) >> 4 & 63
    cost = np.where(blocked[1], 256 + chance, np.minimum(there + onward - senses.way[rows], 31) * 8 + (chance & 7))
    cost += blocked[0] * 1024
    best = cost.argmin(axis=0)
    ticks = there[best, column] + 2 * blocked[1, best, column]
    return via[best, column], ticks * (cost[best, column] < 1024)


def _allies(senses: Senses, rows: Rows) -> Array:
    """(rows, cells) bool: where an ally is seen to stand."""
    taken, world = np.zeros((len(rows), senses.rules.num_cells), bool), senses.world[rows]
    member, row = where(senses.members().take(world, axis=1))
    taken[row, senses.roster.cell[senses.own][member, world[row]]] = True
    taken[np.arange(len(rows)), senses.me.cell[rows]] = False
    return taken


def _meets(rules: Rules, allies: Array, row: Rows, board: Array, cell: Array, goal: Array, near: Array | int) -> Array:
    """Whether the first steps of each shortest path, until it is `near` its goal, lead into one of `allies[row]`."""
    met, cells = np.zeros(len(row), bool), row * rules.num_cells
    for _ in range(_FARTHEST):
        way, heading = rules.path(board, cell, goal)
        cell = cell + stride(rules, heading) * (way > near)
        met |= allies.take(cells + cell)
    return met

"""How to get past the enemy unseen."""

import numpy as np

from fogline.baselines.common.agent import Agent
from fogline.baselines.common.compiled import inline, signed
from fogline.baselines.common.terrain import clear_line, offset, walk, way
from fogline.envs.support.columns import Array
from fogline.envs.support.geometry import DX, DY
from fogline.envs.tables.boards import NO_PATH
from fogline.envs.tables.rules import Rules, per_rules

_LOYALTY = 4  # steps by which another way round must be better
_HORIZON = 32  # steps of each way round that are checked for exposure


@per_rules
def waypoints(rules: Rules) -> Array:
    """(boards, 8): reachable cells spread round the edge of each map."""
    y, x = np.divmod(np.arange(rules.num_cells), rules.side)
    boards, middle = np.arange(len(rules.terrain))[:, None], (rules.side - 1) / 2
    cut_off = rules.path(boards, rules.cell(x, y), rules.boards.centre[boards])[0] >= NO_PATH  # (boards, cells)
    spread = middle * 0.75 / np.hypot(DX[:8], DY[:8], dtype=float)[:, None]
    miss = np.hypot(x - middle - spread * DX[:8, None], y - middle - spread * DY[:8, None])  # (8, cells)
    return (miss[:, None] + cut_off * NO_PATH).argmin(axis=2).T.astype(np.int16, order="C")


@inline
def way_round(
    agent: Agent, options: Array, start: int, goal: int, via: int, danger: int, fear: float, passed: float
) -> int:
    """The waypoint among `options`, or `goal` itself, by which `goal` is best reached.

    Each step near `danger` costs `fear` more. `via` is the present choice, which stands unless clearly beaten.
    """
    best, least = goal, np.inf
    for number in range(len(options) + 1):
        option = signed(options[number - 1]) if number else goal
        cost = way(agent, start, option) + way(agent, option, goal) - (option == via) * _LOYALTY
        if cost < least and (option in (goal, via) or way(agent, start, option) >= passed):
            total = cost + _exposure(agent, start, option, goal, danger) * fear
            if total < least:
                best, least = option, total
    return best


@inline
def _exposure(agent: Agent, cell: int, aim: int, goal: int, danger: int) -> float:
    side, around, total = agent.game.side, (agent.sight_radius + 2) ** 2, 0
    for step in range(_HORIZON):
        aim = goal if cell == aim else aim
        cell = walk(agent, cell, aim)
        if step & 1 and cell != goal:  # Every other step is sample enough.
            dx, dy = cell % side - danger % side, cell // side - danger // side
            total += max(around - dx * dx - dy * dy, 0) * (1 + clear_line(agent, danger, offset(agent, dx, dy), 0))
    return 2 * total / around

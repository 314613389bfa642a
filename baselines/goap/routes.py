"""Places and ways that Strategies use: where to lie in wait, and how to get past the enemy unseen."""

from functools import lru_cache

import numpy as np

from fogline.baselines.common.navigation import walk
from fogline.envs.support.columns import Array
from fogline.envs.support.geometry import DX, DY
from fogline.envs.tables.boards import NO_PATH
from fogline.envs.tables.rules import Rules

_LOYALTY = 4  # steps by which another way round must be better
_HORIZON = 32  # steps of each way round that are checked for exposure


@lru_cache(maxsize=8)
def waypoints(rules: Rules) -> Array:
    """(8, boards): reachable cells spread round the edge of each map."""
    y, x = np.divmod(np.arange(rules.num_cells), rules.side)
    boards, middle = np.arange(len(rules.terrain))[:, None], (rules.side - 1) / 2
    cut_off = rules.path(boards, rules.cell(x, y), rules.boards.centre[boards])[0] >= NO_PATH  # (boards, cells)
    spread = middle * 0.75 / np.hypot(DX[:8], DY[:8], dtype=float)[:, None]
    miss = np.hypot(x - middle - spread * DX[:8, None], y - middle - spread * DY[:8, None])  # (8, cells)
    return (miss[:, None] + cut_off * NO_PATH).argmin(axis=2).astype(np.int16)


def way_round(rules: Rules, board: Array, start: Array, goal: Array, via: Array, danger: Array, fear: Array) -> Array:
    """The waypoint, or `goal` itself, by which `goal` is best reached. Each step near `danger` costs `fear` more.

    All are (rows,). `via` is the present choice, which stands unless another is clearly better.
    """
    options = np.concatenate([goal[None], waypoints(rules).take(board, axis=1)])
    cost = rules.path(board, start, options)[0] + rules.path(board, options, goal)[0] - (options == via) * _LOYALTY
    side, sight = np.int16(rules.side), rules.scenario.sight.radius
    cell, aim, walked = np.broadcast_to(start, options.shape), options, []
    for _ in range(_HORIZON):
        aim = np.where(cell == aim, goal, aim)
        cell = walk(rules, board, cell, aim)
        walked.append(cell)
    cell = np.array(walked[1::2])  # Every other step is sample enough.
    dx, dy = cell % side - danger % side, cell // side - danger // side
    seen = rules.clear_line(rules.place(board, danger), rules.offset(dx, dy), np.zeros(1, np.uint32))
    nearness = np.maximum((sight + 2) ** 2 - dx * dx - dy * dy, 0) * (1 + seen) * (cell != goal)
    exposure = 2 * nearness.sum(axis=0) / (sight + 2) ** 2
    return options[(cost + exposure * fear).argmin(axis=0), np.arange(len(goal))]

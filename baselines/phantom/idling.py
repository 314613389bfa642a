"""The idle move of a phantom that has nothing else to do."""

import numpy as np

from fogline.baselines.phantom.oracle import pick
from fogline.baselines.phantom.state import NO_STATE, location_code, location_parts, state_code
from fogline.baselines.phantom.surroundings import Surroundings, flat
from fogline.envs.support.columns import Array
from fogline.envs.support.geometry import DX, DY


def idle_move(around: Surroundings, rows: Array, wander: int, keys: list[str]) -> Array:
    """A State for each of the agents `rows`: a walk of at most `wander` steps or, with no room, a look around."""
    draws = around.draw(5, rows)
    turned = (around.facing[rows] + 1 + (draws * 7).astype(np.int32)) & 7
    look = state_code(around.location[rows] & ~7 | turned, keys.index("face"))
    if not wander:
        return look
    walk = _walk(around, rows, wander, draws)
    return np.where(walk == NO_STATE, look, state_code(walk, keys.index("run")))


def _walk(around: Surroundings, rows: Array, wander: int, draws: Array) -> Array:
    """A Location in a straight line, at random, that is in the zone and gives up no objective; else NO_STATE."""
    rules, agent = around.rules, rows[:, None]
    steps, heading = np.divmod(np.arange(8, 8 * (wander + 1)), 8)
    x, y, _ = location_parts(around.location[agent])
    x, y = x + DX[heading] * steps, y + DY[heading] * steps
    location = location_code(x.clip(0, rules.side - 1), y.clip(0, rules.side - 1), heading)
    cell, way = around.cell_at(location, agent)
    fine = (np.minimum(x, y) >= 0) & (np.maximum(x, y) < rules.side) & (way == steps)
    fine &= (around.free_steps[agent] >> heading & 1 == 1) & around.safe(cell, agent)
    if (has_goal := around.has_goal[agent]).any():
        leash = np.maximum(around.to_quarry[agent], flat(around.goal.radius)[agent])
        fine &= ~has_goal | (rules.path(around.board[agent], cell, around.quarry[0][agent])[0] <= leash)
    chosen = pick(fine, draws)
    return np.where(chosen < 0, NO_STATE, location[np.arange(len(rows)), chosen])

"""Directions, distances and bearings on the grid, as exact integer tables."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fogline.envs.support.limits import MAX_SIDE

# Directions run clockwise from north, and y grows southward. NOWHERE is the heading of one who has arrived.
NOWHERE = 8
DX = np.array([0, 1, 1, 1, 0, -1, -1, -1, 0], np.int16)
DY = np.array([-1, -1, 0, 1, 1, 1, 0, -1, 0], np.int16)

SPAN = MAX_SIDE - 1  # The largest difference between two coordinates.


def _bearings() -> NDArray[np.uint8]:
    dy, dx = np.mgrid[-SPAN : SPAN + 1, -SPAN : SPAN + 1]
    # 5/12 stands for tan 22.5 degrees. Integers keep the table the same under every quarter turn.
    step_x = np.sign(dx) * (12 * abs(dx) > 5 * abs(dy))
    step_y = np.sign(dy) * (12 * abs(dy) > 5 * abs(dx))
    by_step = np.array([[7, 0, 1], [6, 0, 2], [5, 4, 3]], np.uint8)
    return by_step[step_y + 1, step_x + 1]


BEARING = _bearings()  # [dy + SPAN, dx + SPAN]: the nearest of the eight directions
DISTANCE = np.rint(np.sqrt(np.arange(2 * SPAN * SPAN + 1))).astype(np.uint8)  # [dx * dx + dy * dy]: rounded to cells


_EAST, _WEST, _SOUTH, _NORTH = (np.int16((1 << np.flatnonzero(way)).sum()) for way in (DX > 0, DX < 0, DY > 0, DY < 0))


def step_of(direction: NDArray[np.int16]) -> tuple[NDArray[np.int16], NDArray[np.int16]]:
    """`DX[direction], DY[direction]` by arithmetic, which NumPy vectorises and a look-up it doesn't."""
    return (_EAST >> direction & 1) - (_WEST >> direction & 1), (_SOUTH >> direction & 1) - (_NORTH >> direction & 1)


def distance(dx: NDArray[np.int16], dy: NDArray[np.int16]) -> NDArray[np.int16]:
    """`DISTANCE[dx * dx + dy * dy]`, likewise."""
    return np.rint(np.sqrt(dx * dx + dy * dy, dtype=np.float32)).astype(np.int16)


def stretched(dx: Any, dy: Any, steps: Any) -> tuple[Any, Any]:
    """The offset that lies so many `steps` along (dx, dy), or against it. Both back ends run this very function."""
    length = np.maximum(np.maximum(np.abs(dx), np.abs(dy)), 1)
    x, y = dx * steps, dy * steps
    return np.sign(x) * ((2 * np.abs(x) + length) // (2 * length)), np.sign(y) * (
        (2 * np.abs(y) + length) // (2 * length)
    )


def bearing(dx: NDArray[np.integer], dy: NDArray[np.integer]) -> NDArray[np.int16]:
    """The direction nearest to each offset."""
    return BEARING.take((dy + np.int16(SPAN)) * (2 * SPAN + 1) + dx + SPAN).astype(np.int16)

"""Ramps, frames and bearings, for one row."""

from typing import Any

import numpy as np

from fogline.agents.networks.ramps import FRAMES, OFFSET_CELLS, RampTable
from fogline.envs.jit.compiler import at, inline
from fogline.envs.support.columns import Array

_ONE, _TINY, _PER_CELL = np.array([1, 1e-8, 1 / OFFSET_CELLS], np.float32)


def ramps_of(table: RampTable) -> Any:
    """A compiled function that writes the ramps of a row of fields, in a frame, to the start of `out`."""
    columns, gains, offsets, least = table.columns.astype(np.uint16), table.gains, table.offsets, table.least

    @inline
    def write_ramps(frame: int, row: Array, out: Array) -> None:
        for ramp in range(len(least)):
            out[ramp] = min(max(row[columns[frame, ramp]] * gains[frame, ramp] + offsets[ramp], least[ramp]), _ONE)

    return write_ramps


@inline
def frame_toward(x: float, y: float) -> int:
    return at((x < 0) + 2 * (y < 0) + 4 * (abs(y) > abs(x)))


@inline
def turned(frame: int, x: float, y: float) -> tuple[float, float]:
    return FRAMES[frame, 0, 0] * x + FRAMES[frame, 0, 1] * y, FRAMES[frame, 1, 0] * x + FRAMES[frame, 1, 1] * y


@inline
def unit_vector(x: float, y: float) -> tuple[float, float]:
    scale = _ONE / np.sqrt(x * x + y * y + _TINY)
    return x * scale, y * scale


@inline
def facing_in(frame: int, row: Array, facing_x: int) -> tuple[float, float]:
    """The unit vector of a row's facing, whose x has the place `facing_x`."""
    x, y = turned(frame, row[facing_x], row[facing_x + 1])
    return unit_vector(x, y)


@inline
def write_bearings(dx: float, dy: float, facing: tuple[float, float], own: tuple[float, float], out: Array) -> None:
    x, y = unit_vector(dx, dy)
    out[0], out[1] = x, y
    out[2], out[3] = min(max(dx * _PER_CELL, -_ONE), _ONE), min(max(dy * _PER_CELL, -_ONE), _ONE)
    out[4], out[5], out[6] = -(facing[0] * x + facing[1] * y), facing[0] * y - facing[1] * x, own[0] * x + own[1] * y

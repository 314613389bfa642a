"""Ramps, frames and bearings, for one row."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from fogline.agents.networks.numba.floats import Floats, shuffled
from fogline.agents.networks.ramps import FRAMES, OFFSET_CELLS, RampTable
from fogline.envs.jit.compiler import at, inline
from fogline.envs.support.columns import Array

_ONE, _TINY, _PER_CELL = np.array([1, 1e-8, 1 / OFFSET_CELLS], np.float32)


def ramps_of(table: RampTable) -> Any:
    """A compiled function from a frame and a row of fields to its ramps, as Floats.

    The table becomes code: a few vector shuffles for each frame, in place of a look-up for each feature.
    """
    floats, fields = Floats(len(table.least)), ir.VectorType(ir.FloatType(), int(table.columns.max()) + 1)
    turns = (table.columns != table.columns[0]).any() or (table.gains != table.gains[0]).any()

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[1])(context, builder, arguments[1]).data
        row, done = builder.load(builder.bitcast(data, fields.as_pointer()), align=4), builder.append_basic_block()
        cases = [builder.append_basic_block() for _ in range(len(FRAMES) if turns else 1)]
        switch = builder.switch(arguments[0], cases[0])
        with builder.goto_block(done):
            scaled = builder.phi(floats.vector)
        for frame, case in enumerate(cases):
            switch.add_case(frame, case)
            builder.position_at_end(case)
            gains = floats.vector(table.gains[frame].tolist())
            scaled.add_incoming(builder.fmul(shuffled(builder, row, table.columns[frame]), gains), case)
            builder.branch(done)
        builder.position_at_end(done)
        values = builder.fadd(scaled, floats.vector(table.offsets.tolist()))
        for comparison, bound in ((">", table.least), ("<", np.ones_like(table.least))):
            bounds = floats.vector(bound.tolist())
            values = builder.select(builder.fcmp_ordered(comparison, values, bounds), values, bounds)
        return values

    @intrinsic
    def ramps(_: Any, frame: Any, row: Any) -> Any:
        return floats(types.uintp, row), generate

    return ramps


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

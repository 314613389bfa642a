"""Turning packed records into columns, eight by eight. NumPy moves one number at a time, several times slower."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from fogline.envs.jit.compiler import cached
from fogline.envs.support.columns import Array

_TILE = 8
_RUN = 512  # worlds at a time: their rows stay in the cache, and each column is written in long runs


@intrinsic
def _turn_tile(_: Any, source: Any, source_stride: Any, target: Any, target_stride: Any) -> Any:
    """Transpose a tile of int16, given the address of each side and the bytes from one of its rows to the next."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer, half = ir.VectorType(ir.IntType(16), _TILE).as_pointer(), _TILE // 2

        def rows(start: Any, stride: Any) -> list[Any]:
            addresses = (builder.add(start, builder.mul(stride, cgutils.intp_t(row))) for row in range(_TILE))
            return [builder.inttoptr(address, pointer) for address in addresses]

        zips = [
            ir.Constant(ir.VectorType(ir.IntType(32), _TILE), [first + n // 2 + n % 2 * _TILE for n in range(_TILE)])
            for first in (0, half)
        ]
        tile = [builder.load(row, align=2) for row in rows(*arguments[:2])]
        for _ in range(3):  # Three perfect shuffles swap the three bits of the row with those of the column.
            tile = [builder.shuffle_vector(tile[row], tile[row + half], each) for row in range(half) for each in zips]
        for vector, row in zip(tile, rows(*arguments[2:]), strict=True):
            builder.store(vector, row, align=2)
        return context.get_dummy_value()

    return types.none(*[types.intp] * 4), build


@cached
def transpose(source: Array, target: Array) -> None:
    """`target[...] = source.T`, for int16 with three axes, the last contiguous on both sides."""
    worlds, rows, fields = source.shape
    whole_worlds, whole_fields = worlds - worlds % _TILE, fields - fields % _TILE
    by_world, by_row, by_field = source.strides[0], source.strides[1], target.strides[0]
    for first in range(0, whole_worlds, _RUN):
        for row in range(rows):
            here = types.intp(source.ctypes.data) + row * by_row
            there = types.intp(target.ctypes.data) + row * target.strides[1]
            for field in range(0, whole_fields, _TILE):
                for world in range(first, min(first + _RUN, whole_worlds), _TILE):
                    start, end = here + world * by_world + 2 * field, there + field * by_field + 2 * world
                    _turn_tile(start, by_world, end, by_field)
    for world in range(worlds):
        for row in range(rows):
            for field in range(whole_fields if world < whole_worlds else 0, fields):
                target[field, row, world] = source[world, row, field]

"""Matrix products by the instruction of AVX-512 BF16, which multiplies pairs of bfloat16, each pair one int32."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from fogline.agents.networks.numba.floats import Floats, load, shuffled, store
from fogline.envs.jit.compiler import at, inline, kernel, shared
from fogline.envs.support.columns import Array

COLUMNS = 64  # that `add_product` takes at once. With four rows, their sums fill half of the registers.
_LANES = 16


@intrinsic
def _add_pair_products(_: Any, sums: Any, pair: Any, pairs: Any, start: Any) -> Any:
    """`sums`, plus the dot product of `pair` with each of `pairs[start:]`."""
    part, halves = Floats(_LANES).vector, ir.VectorType(ir.IntType(32), _LANES)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(part, [part, halves, halves])
        dot = cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.avx512bf16.dpbf16ps.512")
        first = builder.gep(context.make_array(pairs)(context, builder, arguments[2]).data, [arguments[3]])
        left = builder.insert_element(halves(None), arguments[1], cgutils.int32_t(0))
        left, parts = shuffled(builder, left, [0] * _LANES), []
        for lane in range(0, sums.count, _LANES):
            right = builder.bitcast(builder.gep(first, [cgutils.intp_t(lane)]), halves.as_pointer())
            before = shuffled(builder, arguments[0], range(lane, lane + _LANES))
            parts.append(builder.call(dot, [before, left, builder.load(right, align=4)]))
        while parts[1:]:
            count = 2 * parts[0].type.count
            both = ir.VectorType(cgutils.int32_t, count)(list(range(count)))
            parts = [builder.shuffle_vector(low, high, both) for low, high in zip(parts[::2], parts[1::2], strict=True)]
        return parts[0]

    return sums(sums, types.int32, pairs, types.intp), generate


@shared
def add_product(left: Array, right: Array, sums: Array) -> None:
    """`sums += left @ right`, in pairs along the axis that they share. `sums` has whole blocks of 4 by COLUMNS."""
    for column in range(0, sums.shape[1], COLUMNS):
        for row in range(0, len(sums), 4):
            a, b, c, d = at(row), at(row + 1), at(row + 2), at(row + 3)
            first, second = load(sums[a], column, COLUMNS), load(sums[b], column, COLUMNS)
            third, fourth = load(sums[c], column, COLUMNS), load(sums[d], column, COLUMNS)
            for pair in range(len(right)):
                first = _add_pair_products(first, left[a, at(pair)], right[at(pair)], column)
                second = _add_pair_products(second, left[b, at(pair)], right[at(pair)], column)
                third = _add_pair_products(third, left[c, at(pair)], right[at(pair)], column)
                fourth = _add_pair_products(fourth, left[d, at(pair)], right[at(pair)], column)
            store(sums[a], column, first)
            store(sums[b], column, second)
            store(sums[c], column, third)
            store(sums[d], column, fourth)


@inline
def pair_rows(values: Array, pairs: Array) -> None:
    """From (2 * n, columns) bfloat16 to (n, columns) pairs."""
    for row in range(len(pairs)):
        even, odd, out = values[2 * row], values[2 * row + 1], pairs[row]
        for column in range(len(out)):
            out[column] = np.int32(even[column]) & 0xFFFF | np.int32(odd[column]) << 16


@kernel
def round_into_pairs(matrix: Array, pairs: Array) -> None:
    """From (rows, columns) float32, given as int32, to pairs of rows. `pairs` may be larger, and must be all 0."""
    for row in range(len(matrix)):
        out, shift = pairs[row >> 1], 16 * (row & 1)
        for column in range(matrix.shape[1]):
            out[column] |= (matrix[row, column] + 0x8000 >> 16 & 0xFFFF) << shift

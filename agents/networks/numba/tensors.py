"""Tensors as the kernels take them, and loading their rows in time."""

from typing import Any

import torch
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from torch import Tensor

from fogline.envs.jit.intrinsics import prefetch
from fogline.envs.support.columns import Array

AHEAD = 3  # rows


def arrays(*tensors: Tensor) -> tuple[Array, ...]:
    """A contiguous tensor shares its memory with its array, so a kernel can write to it. Gradients must be off.

    NumPy has no bfloat16, so those come as int16.
    """
    return tuple([(t.view(torch.int16) if t.dtype is torch.bfloat16 else t).contiguous().numpy() for t in tensors])


@intrinsic
def fetch(_: Any, arrays: Any, row: Any) -> Any:
    """Begin to load a row of each of some arrays. Past their end, nothing happens.

    A batch is larger than the cache, and the kernels branch too much for the processor to look ahead by itself.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        for kind, array in zip(arrays, cgutils.unpack_tuple(builder, arguments[0]), strict=True):
            context.compile_internal(builder, _fetch_row, types.void(kind, types.intp), (array, arguments[1]))

    return types.void(arrays, types.intp), generate


def _fetch_row(array: Array, row: int) -> None:
    for byte in range(row * array.strides[0], (row + 1) * array.strides[0], 64):
        prefetch(array, byte)

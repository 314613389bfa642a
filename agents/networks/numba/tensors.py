"""Tensors as the kernels take them, and loading their rows in time."""

import torch
from torch import Tensor

from fogline.envs.jit.compiler import inline, signed
from fogline.envs.jit.intrinsics import prefetch
from fogline.envs.support.columns import Array

AHEAD = 3  # rows


def arrays(*tensors: Tensor) -> tuple[Array, ...]:
    """A contiguous tensor shares its memory with its array, so a kernel can write to it. Gradients must be off.

    NumPy has no bfloat16, so those come as int16.
    """
    return tuple([(t.view(torch.int16) if t.dtype is torch.bfloat16 else t).contiguous().numpy() for t in tensors])


@inline
def fetch(array: Array, row: int) -> None:
    """Begin to load a row, if there is one. A batch is larger than the cache, and the kernels branch too much for the
    processor to look ahead."""
    size = array.strides[0]
    for byte in range(signed(row) * size, (signed(row) + 1) * size, 64):
        prefetch(array, byte)

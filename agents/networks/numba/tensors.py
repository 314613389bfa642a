"""Tensors as the kernels take them."""

import torch
from torch import Tensor

from fogline.envs.support.columns import Array


def arrays(*tensors: Tensor) -> tuple[Array, ...]:
    """A contiguous tensor shares its memory with its array, so a kernel can write to it. Gradients must be off.

    NumPy has no bfloat16, so those come as int16.
    """
    return tuple([(t.view(torch.int16) if t.dtype is torch.bfloat16 else t).contiguous().numpy() for t in tensors])

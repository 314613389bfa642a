"""Tensors as the kernels take them."""

from collections.abc import Iterator

from torch import Tensor

from fogline.envs.support.columns import Array


def arrays(*tensors: Tensor) -> Iterator[Array]:
    """A contiguous tensor shares its memory with its array, so a kernel can write to it."""
    return (tensor.detach().contiguous().numpy() for tensor in tensors)

"""A network's memory: a GRU that is wiped when a game ends."""

from typing import Any

import torch
from torch import Tensor, nn

from fogline.agents.networks.definition import has_hooks
from fogline.agents.networks.products import FastProducts, Products, linear
from fogline.envs.arena.checks import numba_compiles


def remembered(
    gru: nn.Module, inputs: Tensor, memory: Tensor, ended: Tensor | None, products: Products
) -> tuple[Tensor, Tensor]:
    """The output for each row of `inputs`, and the memory that is left.

    The rows are of one tick; or with `ended` (ticks, sequences), of whole sequences, laid out tick by tick.
    """
    goes_on = memory.new_ones(1, memory.shape[0]) if ended is None else (~ended).float()
    is_plain = type(gru) is nn.GRUCell and gru.bias and "forward" not in vars(gru) and not has_hooks(gru)
    if isinstance(products, FastProducts) and is_plain and memory.is_cpu and numba_compiles():
        return _fused(gru, inputs, memory, goes_on, products.precision)
    if ended is None:
        memory = gru(products.unpadded(inputs, memory.shape[0]).float(), memory)
        return memory, memory
    outputs = []
    for rows, kept in zip(inputs[: ended.numel()].float().chunk(len(ended)), goes_on[..., None], strict=True):
        outputs.append(gru(rows, memory))
        memory = outputs[-1] * kept
    return torch.cat(outputs), memory


def _fused(gru: Any, inputs: Tensor, memory: Tensor, goes_on: Tensor, precision: torch.dtype) -> tuple[Tensor, Tensor]:
    """Only the inputs' product is rounded, so no error builds up from tick to tick."""
    from fogline.agents.networks.numba.gru import Recurrence

    sums = linear(inputs, gru.weight_ih.to(precision), gru.bias_ih.to(precision))
    sums = sums[: goes_on.numel()].float().unflatten(0, goes_on.shape)
    outputs, memory = Recurrence.apply(sums, gru.weight_hh, gru.bias_hh, memory, goes_on)
    return outputs.flatten(0, 1), memory

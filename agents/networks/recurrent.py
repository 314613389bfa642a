"""A network's memory: a GRU that is wiped when a game ends."""

from typing import Any

import torch
from torch import Tensor, nn

from fogline.agents.networks.definition import has_hooks
from fogline.agents.networks.products import FastProducts, Products, linear
from fogline.envs.arena.checks import numba_compiles

_ROWS_AT_ONCE = 1024  # With many more, the gates would leave the cache.


def remembered(
    gru: nn.Module, inputs: Tensor, memory: Tensor, ended: Tensor | None, products: Products
) -> tuple[Tensor, Tensor]:
    """The output for each row of `inputs`, and the memory that is left.

    The rows are of one tick; or with `ended` (ticks, sequences), of whole sequences, laid out tick by tick.
    """
    goes_on = memory.new_ones(1, memory.shape[0]) if ended is None else (~ended).float()
    inputs = products.unpadded(inputs, goes_on.numel())
    is_plain = type(gru) is nn.GRUCell and gru.bias and "forward" not in vars(gru) and not has_hooks(gru)
    if isinstance(products, FastProducts) and is_plain and memory.is_cpu and numba_compiles():
        return _fused(gru, inputs, memory, goes_on)
    if ended is None:
        memory = gru(inputs.float(), memory)
        return memory, memory
    outputs = []
    for rows, kept in zip(inputs.float().chunk(len(ended)), goes_on[..., None], strict=True):
        outputs.append(gru(rows, memory))
        memory = outputs[-1] * kept
    return torch.cat(outputs), memory


def _fused(gru: Any, inputs: Tensor, memory: Tensor, goes_on: Tensor) -> tuple[Tensor, Tensor]:
    """Only the inputs' product has their precision, so no rounding builds up from tick to tick."""
    from fogline.agents.networks.numba.gru import Recurrence

    weight, bias, outputs = gru.weight_ih.to(inputs.dtype), gru.bias_ih.to(inputs.dtype), []
    ticks = max(1, _ROWS_AT_ONCE // memory.shape[0])
    blocks = [(inputs, goes_on)]
    if goes_on.shape[0] > ticks:
        blocks = list(zip(inputs.split(ticks * memory.shape[0]), goes_on.split(ticks), strict=True))
    for rows, kept in blocks:
        output, memory = Recurrence.apply(linear(rows, weight, bias).float(), gru.weight_hh, gru.bias_hh, memory, kept)
        outputs.append(output)
    return torch.cat(outputs) if outputs[1:] else outputs[0], memory

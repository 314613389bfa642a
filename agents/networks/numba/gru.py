"""A GRU over whole sequences, with its gradient.

Only the product with the memory has to wait for the tick before. The inputs' product and the weights' gradient are
each taken once for many ticks, and a tick's gates in one pass.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from fogline.agents.networks.numba.exponential import sigmoid, tanh
from fogline.agents.networks.numba.tensors import arrays
from fogline.agents.networks.products import linear, weight_gradient
from fogline.envs.jit.compiler import at, kernel
from fogline.envs.support.columns import Array

_ONE = np.float32(1)


class Recurrence(torch.autograd.Function):
    """A tick's `gates` are the reset gate, the update gate, the candidate, and the memory's part in that."""

    @staticmethod
    def forward(
        context: Any, input_sums: Tensor, weight: Tensor, bias: Tensor, memory: Tensor, goes_on: Tensor
    ) -> tuple[Tensor, Tensor]:
        """`input_sums` (ticks * sequences, 3 * width) -> an output for each, and the memory that is left.

        After a tick, the memory is multiplied by `goes_on` (ticks, sequences).
        """
        (ticks, sequences), width = goes_on.shape, memory.shape[1]
        sums, kept, first = arrays(input_sums, goes_on, memory)
        outputs, gates = (np.empty((ticks, sequences, parts * width), np.float32) for parts in (1, 4))
        memories = np.empty((ticks + 1, sequences, width), np.float32)
        memories[0], sums = first, sums.reshape(ticks, sequences, -1)
        for tick in range(ticks):
            memory_sums = linear(torch.from_numpy(memories[tick]), weight, bias).numpy()
            _tick(tick, memory_sums, sums, kept, gates, outputs, memories)
        context.save_for_backward(weight)
        context.arrays = kept, gates, memories
        return torch.from_numpy(outputs.reshape(-1, width)), torch.from_numpy(memories[-1].copy())

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        transposed, (kept, gates, memories) = context.saved_tensors[0].T.contiguous(), context.arrays
        # The gradient of the next tick's memory is that `through` its product, plus that which is `carried` past it.
        (of_outputs, through), carried = arrays(*gradients), np.zeros_like(memories[0])
        of_outputs = of_outputs.reshape(*kept.shape, -1)
        of_inputs, of_sums = np.empty((2, *kept.shape, transposed.shape[1]), np.float32)
        for tick in reversed(range(len(kept))):
            _tick_gradients(tick, through, of_outputs, kept, gates, memories, carried, of_inputs, of_sums)
            through = linear(torch.from_numpy(of_sums[tick]), transposed).numpy()
        inputs, sums, before = (torch.from_numpy(each).flatten(0, 1) for each in (of_inputs, of_sums, memories[:-1]))
        return inputs, weight_gradient(before, sums), sums.sum(0), torch.from_numpy(through + carried), None


@kernel
def _tick(
    tick: int, memory_sums: Array, input_sums: Array, goes_on: Array, gates: Array, outputs: Array, memories: Array
) -> None:
    width = outputs.shape[2]
    for row in range(len(memory_sums)):
        inputs, sums, own = input_sums[tick, row], memory_sums[row], gates[tick, row]
        for unit in range(2 * width):
            own[unit] = sigmoid(inputs[unit] + sums[unit])
        for unit in range(width):
            own[at(3 * width + unit)] = sums[at(2 * width + unit)]
        for unit in range(width):
            own[at(2 * width + unit)] = tanh(inputs[at(2 * width + unit)] + own[unit] * sums[at(2 * width + unit)])
        output, before, after = outputs[tick, row], memories[tick, row], memories[tick + 1, row]
        for unit in range(width):
            update, candidate = own[at(width + unit)], own[at(2 * width + unit)]
            output[unit] = candidate + update * (before[unit] - candidate)
        kept = goes_on[tick, row]
        for unit in range(width):
            after[unit] = output[unit] * kept


@kernel
def _tick_gradients(
    tick: int,
    through: Array,
    outputs_gradient: Array,
    goes_on: Array,
    gates: Array,
    memories: Array,
    carried: Array,
    inputs_gradient: Array,
    sums_gradient: Array,
) -> None:
    width = carried.shape[1]
    for row in range(len(carried)):
        own, gradient, before, kept = gates[tick, row], carried[row], memories[tick, row], goes_on[tick, row]
        of_inputs, of_sums = inputs_gradient[tick, row], sums_gradient[tick, row]
        for unit in range(width):
            gradient[unit] = outputs_gradient[tick, row, unit] + kept * (gradient[unit] + through[row, unit])
        for unit in range(width):
            update, candidate = own[at(width + unit)], own[at(2 * width + unit)]
            of_inputs[at(2 * width + unit)] = gradient[unit] * (_ONE - update) * (_ONE - candidate * candidate)
        for unit in range(width):
            update, candidate = own[at(width + unit)], own[at(2 * width + unit)]
            of_inputs[at(width + unit)] = gradient[unit] * (before[unit] - candidate) * update * (_ONE - update)
        for unit in range(width):
            of_sums[at(2 * width + unit)] = of_inputs[at(2 * width + unit)] * own[unit]
        for unit in range(width):
            of_inputs[unit] = of_sums[at(2 * width + unit)] * own[at(3 * width + unit)] * (_ONE - own[unit])
        for unit in range(2 * width):
            of_sums[unit] = of_inputs[unit]
        for unit in range(width):
            gradient[unit] *= own[at(width + unit)]

"""A GRU over whole sequences, with its gradient.

Only the product with the memory has to wait for the tick before. The inputs' product and the weights' gradient are
each taken once for all ticks, and a tick's gates in one pass.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from fogline.agents.networks.numba.exponential import sigmoid, tanh
from fogline.agents.networks.numba.tensors import arrays
from fogline.agents.networks.products import linear
from fogline.envs.jit.compiler import at, kernel
from fogline.envs.support.columns import Array

_ONE = np.float32(1)


class Recurrence(torch.autograd.Function):
    """A tick's `gates` are the reset gate, the update gate, the candidate, and the memory's part in that."""

    @staticmethod
    def forward(
        context: Any, input_sums: Tensor, weight: Tensor, bias: Tensor, memory: Tensor, goes_on: Tensor
    ) -> tuple[Tensor, Tensor]:
        """`input_sums` (ticks, sequences, 3 * width) -> each tick's output, and the memory that is left.

        After a tick, the memory is multiplied by `goes_on` (ticks, sequences).
        """
        ticks = len(input_sums)
        memories, outputs = memory.new_empty(ticks + 1, *memory.shape), memory.new_empty(ticks, *memory.shape)
        gates = memory.new_empty(ticks, len(memory), 4 * memory.shape[1])
        memories[0] = memory
        given = arrays(input_sums, goes_on, gates, outputs, memories)
        for tick in range(ticks):
            _tick(tick, linear(memories[tick], weight, bias).numpy(), *given)
        context.save_for_backward(weight, goes_on, gates, memories)
        return outputs, memories[-1].clone()

    @staticmethod
    def backward(context: Any, outputs_gradient: Tensor, last_gradient: Tensor) -> tuple[Tensor | None, ...]:
        weight, goes_on, gates, memories = context.saved_tensors
        inputs_gradient, sums_gradient = (gates.new_empty(*gates.shape[:2], len(weight)) for _ in range(2))
        # The gradient of the next tick's memory is that through its product, plus that which is carried past it.
        through, carried, transposed = last_gradient, gates.new_zeros(memories[0].shape), weight.T.contiguous()
        given = arrays(outputs_gradient, goes_on, gates, memories, carried, inputs_gradient, sums_gradient)
        for tick in reversed(range(len(gates))):
            _tick_gradients(tick, *arrays(through), *given)
            through = linear(sums_gradient[tick], transposed)
        sums_gradient, memories = sums_gradient.flatten(0, 1), memories[:-1].flatten(0, 1)
        weight_gradient = linear(memories.T, sums_gradient.T).T
        return inputs_gradient, weight_gradient, sums_gradient.sum(0), through + carried, None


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

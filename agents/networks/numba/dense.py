"""Linear layers with the activation between them, in bfloat16, with their gradient.

A tile of rows goes through all layers while it is in the cache. Torch makes a dozen passes over the whole batch, and
for layers so small, its calls take as long as the products. All widths are padded to whole blocks of COLUMNS.
"""

from collections.abc import Sequence
from functools import lru_cache
from threading import get_ident
from typing import Any

import numpy as np
import torch
from torch import Tensor

from fogline.agents.networks.numba.floats import gated, load, store
from fogline.agents.networks.numba.pairs import COLUMNS, add_product, pair_rows, round_into_pairs
from fogline.agents.networks.numba.sparse import add_to
from fogline.agents.networks.numba.tensors import arrays, fetch
from fogline.envs.jit.compiler import inline, kernel, view
from fogline.envs.support.columns import Array, aligned_zeros

Arrays = tuple[Array, ...]
_TILE = 64  # rows


def _padded(count: int) -> int:
    return count + -count % COLUMNS


def _room(rows: int, columns: int, dtype: torch.dtype) -> Array:
    """Unlike NumPy's, torch's begins on a cache line."""
    return torch.empty(rows, columns, dtype=dtype).numpy()


@lru_cache(maxsize=256)
def _scratch(widths: tuple[int, ...], thread: int) -> tuple[Arrays, ...]:
    """For each width, a tile of floats, one of bfloat16, and one of pairs."""
    kinds = (_TILE, torch.float32), (_TILE, torch.int16), (_TILE // 2, torch.int32)
    return tuple(tuple(_room(rows, width, dtype) for width in widths) for rows, dtype in kinds)


def _in_pairs(matrix: Array) -> Array:
    pairs = aligned_zeros((-(-len(matrix) // 2), _padded(matrix.shape[1])), np.int32)
    round_into_pairs(matrix.view(np.int32), pairs)
    return pairs


def packed(layers: Sequence[Any]) -> tuple[Arrays, Arrays]:
    """Their weights and biases, as `Dense` takes them."""
    biases = tuple(np.zeros(_padded(layer.out_features), np.float32) for layer in layers)
    for bias, layer in zip(biases, layers, strict=True):
        bias[: layer.out_features] = 0 if layer.bias is None else layer.bias.numpy(force=True)
    return tuple(_in_pairs(layer.weight.numpy(force=True).T) for layer in layers), biases


class Dense(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, packs: tuple[Arrays, Arrays], rows: int, inputs: Tensor, *weights: Any) -> Any:
        """So many rows of bfloat16 `inputs` -> the outputs, and the last hidden layer. `weights` has the biases too."""
        outputs = np.empty((rows, weights[-2].shape[0]), np.float32)
        widths = (_padded(inputs.shape[1]), *map(len, packs[1]))
        sums, tiles, _ = _scratch(widths, get_ident())
        # What each layer is given. Without a gradient, only the last one's is kept for all rows.
        first_kept = 0 if any(context.needs_input_grad) else len(widths) - 2
        given = (*tiles[:first_kept], *(_room(_padded(rows), width, torch.int16) for width in widths[first_kept:-1]))
        _forward(*arrays(inputs), *packs, given, sums[1:], outputs)
        context.save_for_backward(inputs, *weights)
        context.set_materialize_grads(False)
        context.given, context.widths, context.shape = given, widths, outputs.shape
        return torch.from_numpy(outputs), torch.from_numpy(given[-1][:rows, : weights[-2].shape[1]]).view(torch.bfloat16)

    @staticmethod
    def backward(context: Any, of_outputs: Tensor | None, of_hidden: Tensor | None) -> tuple[Tensor | None, ...]:
        inputs, *parameters = context.saved_tensors
        weights, given, widths = arrays(*parameters[::2]), context.given, context.widths
        of_inputs = torch.empty_like(inputs if context.needs_input_grad[2] else inputs[:0])
        of_weights = tuple(aligned_zeros(shape, np.float32) for shape in zip(widths[1:], widths, strict=False))
        of_biases = tuple(np.zeros(width, np.float32) for width in widths[1:])
        _backward(
            np.zeros(context.shape, np.float32) if of_outputs is None else arrays(of_outputs)[0],
            np.zeros((0, 0), np.float32) if of_hidden is None else arrays(of_hidden.float())[0],
            tuple(map(_in_pairs, weights)),
            given,
            *_scratch(widths, get_ident()),
            arrays(of_inputs)[0],
            of_weights,
            of_biases,
        )
        results: list[Tensor | None] = [None, None, of_inputs if len(of_inputs) else None]
        for weight, bias, of_weight, of_bias in zip(weights, parameters[1::2], of_weights, of_biases, strict=True):
            results.append(torch.from_numpy(of_weight[: len(weight), : weight.shape[1]]))
            results.append(None if bias is None else torch.from_numpy(of_bias[: len(weight)]))
        return tuple(results)


@inline
def _copy_tile(source: Array, first: int, target: Array) -> None:
    """Fill `target` with the rows of `source` from `first` on, and with zeros where that has none."""
    for row in range(len(target)):
        out, count = target[row], min(source.shape[1], target.shape[1]) if first + row < len(source) else 0
        fetch((source,), first + row + _TILE)
        for column in range(count):
            out[column] = source[first + row][column]
        for column in range(count, len(out)):
            out[np.uintp(column)] = 0


@view
def _tile(array: Array, first: int) -> Array:
    return array[first % len(array) :][:_TILE]


@kernel
def _forward(inputs: Array, weights: Arrays, biases: Arrays, given: Arrays, sums: Arrays, outputs: Array) -> None:
    for first in range(0, len(outputs), _TILE):
        _copy_tile(inputs, first, _tile(given[0], first))
        for layer in range(len(weights)):
            own = sums[layer]
            for row in range(_TILE):
                for column in range(0, own.shape[1], COLUMNS):
                    store(own[row], column, load(biases[layer], column, COLUMNS))
            add_product(_tile(given[layer], first).view(np.int32), weights[layer], own)
            if layer + 1 < len(weights):
                following = _tile(given[layer + 1], first)
                for start in range(0, own.size, COLUMNS):
                    values = load(own, start, COLUMNS)
                    store(following, start, gated(values, values))
        _copy_tile(sums[-1], 0, outputs[first : first + _TILE])


@kernel
def _backward(
    of_outputs: Array,
    of_hidden: Array,
    weights: Arrays,
    given: Arrays,
    gradients: Arrays,
    rounded: Arrays,
    pairs: Arrays,
    of_inputs: Array,
    of_weights: Arrays,
    of_biases: Arrays,
) -> None:
    """`gradients`, `rounded` and `pairs` are scratch, for each layer's inputs and then for the outputs."""
    for first in range(0, len(of_outputs), _TILE):
        _copy_tile(of_outputs, first, gradients[-1])
        for layer in range(len(weights) - 1, -1, -1):
            after, before, inputs = gradients[layer + 1], gradients[layer], _tile(given[layer], first)
            for row in range(_TILE):
                fetch((given[layer],), first + row + _TILE)
                for column in range(0, after.shape[1], COLUMNS):
                    add_to(of_biases[layer], column, load(after[row], column, COLUMNS))
                    store(rounded[layer + 1][row], column, load(after[row], column, COLUMNS))
            pair_rows(rounded[layer + 1], pairs[layer + 1])
            pair_rows(inputs, pairs[layer])
            add_product(pairs[layer + 1].T, pairs[layer], of_weights[layer])
            if layer == 0 and not len(of_inputs):
                break
            _copy_tile(of_hidden if layer == len(weights) - 1 else of_hidden[:0], first, before)
            add_product(rounded[layer + 1].view(np.int32), weights[layer], before)
            for start in range(0, before.size, COLUMNS):
                if layer:
                    store(before, start, gated(load(before, start, COLUMNS), load(inputs, start, COLUMNS)))
                else:
                    store(rounded[0], start, load(before, start, COLUMNS))
        _copy_tile(rounded[0], 0, of_inputs[first : first + _TILE])

"""Embedding a row of features, and the gradient. Most features are 0, so only the others are visited."""

from typing import Any

from fogline.agents.networks.numba.floats import load, store
from fogline.envs.jit.compiler import at, inline, lowest_bit
from fogline.envs.support.columns import Array


@inline
def add_to(array: Array, start: int, values: Any) -> None:
    store(array, start, load(array, start, values) + values)


@inline
def add_product(sums: Any, features: Array, used: int, matrix: Array) -> Any:
    """`sums + features @ matrix`, where `used` has a bit for each feature that is not 0."""
    while used:
        feature, used = at(lowest_bit(used)), used & used - 1
        sums += load(matrix[feature], 0, sums) * features[feature]
    return sums


@inline
def add_outer(gradient: Any, features: Array, used: int, matrix_gradient: Array) -> None:
    """The gradient of `add_product`'s matrix."""
    while used:
        feature, used = at(lowest_bit(used)), used & used - 1
        add_to(matrix_gradient[feature], 0, gradient * features[feature])

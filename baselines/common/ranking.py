"""The best of a few choices along the first axis, as its value and its index.

NumPy vectorises `max` along such an axis but not `argmax`, so the index rides in the low bits of each value.
"""

from collections.abc import Callable

import numpy as np

from fogline.envs.support.columns import Array


def _best(values: Array, reduce: Callable[[Array], Array]) -> tuple[Array, Array]:
    bits, index = (len(values) - 1).bit_length(), np.arange(len(values), dtype=np.int32)
    keys = reduce(values.astype(np.int32, copy=False) << bits | index.reshape(-1, *[1] * (values.ndim - 1)))
    return keys >> bits, keys & (1 << bits) - 1


def argmin_first(values: Array, least: Callable[[Array], Array] = np.minimum.reduce) -> tuple[Array, Array]:
    """The least whole number, and the first place that has it. Another `least` can take it for several groups."""
    return _best(values, least)


def argmax_last(values: Array) -> tuple[Array, Array]:
    """The greatest whole number, and the last place that has it."""
    return _best(values, np.maximum.reduce)


def argmax_first(values: Array) -> tuple[Array, Array]:
    """The greatest whole number, and the first place that has it."""
    greatest, from_end = argmax_last(values[::-1])
    return greatest, len(values) - 1 - from_end

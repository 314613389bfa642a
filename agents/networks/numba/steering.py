"""The logits of all but the casts: the trunk's own outputs, and a pull for each gait."""

from typing import Any

import numpy as np

from fogline.agents.networks.numba.floats import load, total
from fogline.agents.networks.numba.sparse import add_to
from fogline.agents.networks.ramps import ACTIONS_IN_FRAME
from fogline.agents.networks.steering import COMPASS, GAITS
from fogline.envs.actions import CAST, INTERACT, RUN
from fogline.envs.jit.compiler import at, inline
from fogline.envs.support.columns import Array

_TURNED = np.ascontiguousarray(ACTIONS_IN_FRAME[:, RUN : RUN + 8] - RUN, np.uint8)  # (frame, direction)
_COMPASSES = np.ascontiguousarray(COMPASS[:, _TURNED])  # (axis, frame, direction)


@inline
def write_plain_logits(
    outputs: Array, pulls: Array, frame: int, own: Array, pointers: Array, along: Any, attraction: Array, logits: Array
) -> None:
    """A gait favours the directions that agree with its pull, which is in the frame.

    That has two parts. `pulls` (gait, pointer) weigh the vectors whose places in `own` are `pointers` (axis, pointer).
    And `attraction` (gait, width) weighs `along`: the sums of the things' embeddings times their x, and times their y.
    """
    count = pointers.shape[1]
    logits[0] = outputs[0]
    for action in range(INTERACT, CAST):
        logits[action] = outputs[action]
    for gait in range(GAITS):
        weights, first = load(attraction[gait], 0, along[0]), at(RUN + 8 * gait)
        x, y = total(along[0] * weights), total(along[1] * weights)
        for pointer in range(count):
            x += pulls[gait * count + pointer] * own[at(pointers[0, pointer])]
            y += pulls[gait * count + pointer] * own[at(pointers[1, pointer])]
        for direction in range(8):
            agreement = x * _COMPASSES[0, frame, direction] + y * _COMPASSES[1, frame, direction]
            logits[at(first + at(direction))] = outputs[first + at(_TURNED[frame, direction])] + agreement


@inline
def pull_gradient(logits_gradient: Array, gait: int, frame: int) -> tuple[np.float32, np.float32]:
    moves = load(logits_gradient, RUN + 8 * gait, 8)
    return total(moves * load(_COMPASSES[0, frame], 0, 8)), total(moves * load(_COMPASSES[1, frame], 0, 8))


@inline
def write_plain_gradients(
    logits_gradient: Array,
    frame: int,
    own: Array,
    pointers: Array,
    attraction: Array,
    zero: Any,
    outputs_gradient: Array,
    pulls_gradient: Array,
) -> tuple[Any, Any]:
    """The gradients of `write_plain_logits`, but for that of `attraction`. Returns that of `along`."""
    count, x_gradient, y_gradient = pointers.shape[1], zero, zero
    outputs_gradient[0] = logits_gradient[0]
    for action in range(INTERACT, CAST):
        outputs_gradient[action] = logits_gradient[action]
    for gait in range(GAITS):
        (x, y), weights = pull_gradient(logits_gradient, gait, frame), load(attraction[gait], 0, zero)
        x_gradient, y_gradient, first = x_gradient + weights * x, y_gradient + weights * y, at(RUN + 8 * gait)
        for direction in range(8):
            outputs_gradient[first + at(_TURNED[frame, direction])] = logits_gradient[first + at(direction)]
        for pointer in range(count):
            along_x, along_y = own[at(pointers[0, pointer])], own[at(pointers[1, pointer])]
            pulls_gradient[gait * count + pointer] = x * along_x + y * along_y
    return x_gradient, y_gradient


@inline
def add_attraction_gradient(logits_gradient: Array, frame: int, along: Any, attraction_gradient: Array) -> None:
    for gait in range(GAITS):
        x, y = pull_gradient(logits_gradient, gait, frame)
        add_to(attraction_gradient[gait], 0, along[0] * x + along[1] * y)

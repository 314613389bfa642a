"""The part of the logits that needs no units: the trunk's own outputs, and a pull for each gait."""

import numpy as np

from fogline.agents.networks.ramps import ACTIONS_IN_FRAME
from fogline.agents.networks.steering import COMPASS, GAITS
from fogline.envs.actions import RUN
from fogline.envs.jit.compiler import at, inline
from fogline.envs.support.columns import Array

_COMPASSES = np.ascontiguousarray(COMPASS[:, ACTIONS_IN_FRAME[:, RUN : RUN + 8] - RUN])  # (axis, frame, direction)


@inline
def steer(logits: Array, gait: int, frame: int, x: np.float32, y: np.float32) -> None:
    """Favour the directions that agree with the pull (x, y), which is in the frame."""
    for direction in range(8):
        logits[RUN + 8 * gait + direction] += x * _COMPASSES[0, frame, direction] + y * _COMPASSES[1, frame, direction]


@inline
def pull_gradients(logits_gradient: Array, gait: int, frame: int) -> tuple[np.float32, np.float32]:
    """The gradient of `steer`'s x and y."""
    x = y = np.float32(0)
    for direction in range(8):
        x += logits_gradient[RUN + 8 * gait + direction] * _COMPASSES[0, frame, direction]
        y += logits_gradient[RUN + 8 * gait + direction] * _COMPASSES[1, frame, direction]
    return x, y


@inline
def begin_logits(outputs: Array, pulls: Array, frame: int, features: Array, pointers: Array, logits: Array) -> None:
    """Fill `logits`, which are the first of a row's.

    `pointers` (axis, pointer) are the places in `features` of the vectors that `pulls` (gait, pointer) weigh.
    """
    for action in range(len(logits)):
        logits[action] = outputs[at(ACTIONS_IN_FRAME[frame, action])]
    count = pointers.shape[1]
    for gait in range(GAITS):
        x = y = np.float32(0)
        for pointer in range(count):
            x += pulls[at(gait * count + pointer)] * features[at(pointers[0, pointer])]
            y += pulls[at(gait * count + pointer)] * features[at(pointers[1, pointer])]
        steer(logits, gait, frame, x, y)


@inline
def begin_gradients(
    logits_gradient: Array, frame: int, features: Array, pointers: Array, outputs_gradient: Array, pulls_gradient: Array
) -> None:
    """The gradient of `begin_logits`."""
    for action in range(len(logits_gradient)):
        outputs_gradient[at(ACTIONS_IN_FRAME[frame, action])] = logits_gradient[action]
    count = pointers.shape[1]
    for gait in range(GAITS):
        x, y = pull_gradients(logits_gradient, gait, frame)
        for pointer in range(count):
            pulls_gradient[at(gait * count + pointer)] = (
                x * features[at(pointers[0, pointer])] + y * features[at(pointers[1, pointer])]
            )

"""The part of the logits that both networks share: their own outputs, and a pull for each gait."""

import numpy as np

from fogline.agents.networks.steering import COMPASS, GAITS
from fogline.agents.networks.team_cues import ACTIONS_IN_FRAME
from fogline.envs.actions import NUM_ACTIONS, RUN
from fogline.envs.jit.compiler import at, inline
from fogline.envs.support.columns import Array

_COMPASSES = np.ascontiguousarray(COMPASS[:, ACTIONS_IN_FRAME[:, RUN : RUN + 8] - RUN])  # (axis, frame, direction)


@inline
def steer(logits: Array, gait: int, frame: int, x: np.float32, y: np.float32) -> None:
    """Favour the directions that agree with the pull (x, y), which is in the frame."""
    for direction in range(8):
        logits[RUN + 8 * gait + direction] += x * _COMPASSES[0, frame, direction] + y * _COMPASSES[1, frame, direction]


@inline
def pull_slopes(of_logits: Array, gait: int, frame: int) -> tuple[np.float32, np.float32]:
    """The gradient of `steer`'s x and y."""
    x = y = np.float32(0)
    for direction in range(8):
        x += of_logits[RUN + 8 * gait + direction] * _COMPASSES[0, frame, direction]
        y += of_logits[RUN + 8 * gait + direction] * _COMPASSES[1, frame, direction]
    return x, y


@inline
def begin_logits(outputs: Array, pulls: Array, frame: int, cues: Array, pointers: Array, logits: Array) -> None:
    """`pointers` (axis, pointer) are the places in `cues` of the vectors that `pulls` (gait, pointer) weigh."""
    for action in range(NUM_ACTIONS):
        logits[action] = outputs[at(ACTIONS_IN_FRAME[frame, action])]
    count = pointers.shape[1]
    for gait in range(GAITS):
        x = y = np.float32(0)
        for pointer in range(count):
            x += pulls[at(gait * count + pointer)] * cues[at(pointers[0, pointer])]
            y += pulls[at(gait * count + pointer)] * cues[at(pointers[1, pointer])]
        steer(logits, gait, frame, x, y)


@inline
def begin_slopes(
    of_logits: Array, frame: int, cues: Array, pointers: Array, of_outputs: Array, of_pulls: Array
) -> None:
    """The gradient of `begin_logits`."""
    for action in range(NUM_ACTIONS):
        of_outputs[at(ACTIONS_IN_FRAME[frame, action])] = of_logits[action]
    count = pointers.shape[1]
    for gait in range(GAITS):
        x, y = pull_slopes(of_logits, gait, frame)
        for pointer in range(count):
            of_pulls[at(gait * count + pointer)] = (
                x * cues[at(pointers[0, pointer])] + y * cues[at(pointers[1, pointer])]
            )

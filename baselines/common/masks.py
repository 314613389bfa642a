"""Reading the masks from their bits, which is quicker than from `state.masks`."""

import numpy as np

from fogline.envs.actions import CAST
from fogline.envs.support.columns import Array


def allowed(actions: Array, legal: Array, casts: Array) -> Array:
    """Whether each action is legal, given the state's `legal` and `casts`. A number that is no action is not."""
    place = actions.astype(np.uint64)  # NumPy shifts all bits out by 64 places or more, and so by a negative number.
    bits = legal >> place
    if actions.max(initial=0) >= 64:
        bits |= casts >> place - np.uint64(CAST)
    return bits & np.uint64(1) > 0

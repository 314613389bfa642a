"""`sample`, in a few passes over a row's legal actions."""

import numpy as np

from fogline.envs.actions import NUM_ACTIONS
from fogline.envs.jit.compiler import at, kernel, lowest_bit
from fogline.envs.support.columns import Array

_BIT, _ZERO = np.uint64(1), np.float32(0)
_ILLEGAL = np.float32(-1e9)  # as in `masked_log_probs`


@kernel
def sample(logits: Array, legal: Array, uniform: Array, actions: Array, log_probs: Array) -> None:
    for row in range(len(logits)):
        scores, out = logits[row], log_probs[row]
        top, left = np.float32(-np.inf), legal[row]
        while left:
            top = max(top, scores[at(lowest_bit(left))])
            left &= left - _BIT

        total, left = _ZERO, legal[row]
        while left:
            action = at(lowest_bit(left))
            out[action] = np.exp(scores[action] - top)
            total += out[action]
            left &= left - _BIT

        chosen, mark, left = 0, uniform[row] * total, legal[row]
        while left and mark >= 0:
            action = at(lowest_bit(left))
            chosen = action if out[action] > 0 else chosen
            mark -= out[action]
            left &= left - _BIT
        actions[row] = chosen

        shift = top + np.log(total)
        for action in range(NUM_ACTIONS):
            out[action] = scores[action] - shift if legal[row] >> np.uint64(action) & _BIT else _ILLEGAL

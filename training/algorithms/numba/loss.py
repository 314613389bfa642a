"""`sample` and `loss_gradient`, each in one pass over a row's legal actions."""

import numpy as np

from fogline.envs.actions import NUM_ACTIONS
from fogline.envs.jit.compiler import at, inline, kernel, lowest_bit
from fogline.envs.support.columns import Array
from fogline.training.algorithms.loss import Targets, Weights

_BIT, _ZERO, _ONE = np.uint64(1), np.float32(0), np.float32(1)


@inline
def _softmax(logits: Array, legal: np.uint64, chances: Array) -> float:
    """Fill in the legal `chances`, and return what makes a logit a log-probability when it is taken away."""
    top, total, left = np.float32(-np.inf), _ZERO, legal
    while left:
        top = max(top, logits[at(lowest_bit(left))])
        left &= left - _BIT
    left = legal
    while left:
        action = at(lowest_bit(left))
        chances[action] = np.exp(logits[action] - top)
        total += chances[action]
        left &= left - _BIT
    for action in range(NUM_ACTIONS):
        chances[action] *= _ONE / total
    return top + np.log(total)


@kernel
def sample(logits: Array, legal: Array, uniform: Array, actions: Array, log_probs: Array) -> None:
    for row in range(len(logits)):
        out, left, mark = log_probs[row], legal[row], uniform[row]
        for action in range(NUM_ACTIONS):
            out[action] = 0
        shift, chosen = _softmax(logits[row], left, out), 0
        while left and mark >= 0:
            action = at(lowest_bit(left))
            chosen = action if out[action] > 0 else chosen
            mark -= out[action]
            left &= left - _BIT
        actions[row] = chosen
        for action in range(NUM_ACTIONS):
            out[action] = logits[row, action] - shift


@kernel
def loss_gradient(
    logits: Array,
    values: Array,
    targets: Targets,
    rows: Array,
    weights: Weights,
    per_choice: float,
    per_row: float,
    of_logits: Array,
    of_values: Array,
    statistics: Array,
) -> None:
    for number in range(len(rows)):
        row, out = at(rows[number]), of_logits[number]
        error = values[number] - targets.returns[row]
        of_values[number] = 2 * weights.value * per_row * error
        statistics[1] += per_row * error * error
        for action in range(NUM_ACTIONS):
            out[action] = 0
        if not targets.chooses[row]:
            continue
        new, old, taken, label = logits[number], targets.log_probs[row], at(targets.actions[row]), targets.labels[row]
        shift, entropy, divergence = _softmax(new, targets.legal[row], out), _ZERO, _ZERO
        for action in range(NUM_ACTIONS):
            entropy -= out[action] * (new[action] - shift)
            divergence += out[action] * (new[action] - shift - old[action])

        advantage, ratio = targets.advantages[row], np.exp(new[taken] - shift - old[taken])
        clipped = min(max(ratio, 1 - weights.clip), 1 + weights.clip)
        push = advantage * ratio if advantage * (ratio - clipped) <= 0 else 0.0
        pull = weights.imitation if label >= 0 and targets.legal[row] >> np.uint64(label) & _BIT else 0.0
        common = np.float32(push + pull + weights.entropy * entropy - weights.kl * divergence)
        of_new, of_old, scale = np.float32(weights.entropy + weights.kl), np.float32(weights.kl), np.float32(per_choice)
        for action in range(NUM_ACTIONS):
            out[action] *= scale * (common + of_new * (new[action] - shift) - of_old * old[action])
        out[taken] -= per_choice * push
        if pull:
            out[label] -= per_choice * pull
            statistics[4] -= per_choice * (new[label] - shift)
        statistics[0] -= per_choice * min(advantage * ratio, advantage * clipped)
        statistics[2] += per_choice * entropy
        statistics[3] += per_choice * divergence

"""Sampling and the loss's gradient, each in one compiled pass over a row's legal actions."""

from typing import NamedTuple

import numpy as np

from fogline.envs.actions import NUM_ACTIONS
from fogline.envs.jit.compiler import at, inline, kernel, lowest_bit
from fogline.envs.support.columns import Array

STATISTICS = ("policy_loss", "value_loss", "entropy", "kl", "imitation_loss")
EVERY_ACTION = np.uint64(2**NUM_ACTIONS - 1)
_BIT, _ZERO, _ONE = np.uint64(1), np.float32(0), np.float32(1)


class Weights(NamedTuple):
    """Of the loss's terms, besides the clipped policy gradient, whose weight is 1."""

    clip: float
    value: float
    entropy: float
    kl: float
    imitation: float


class Targets(NamedTuple):
    """A row per sample."""

    legal: Array  # uint64: a bit per action
    actions: Array
    log_probs: Array  # (rows, actions), of the policy that played; only the legal ones mean anything
    chooses: Array  # there was more than idle to choose from
    advantages: Array
    returns: Array
    labels: Array  # what the teacher would have done, or -1


@inline
def _softmax(logits: Array, legal: int, chances: Array) -> float:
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
    """Draw `actions` with one number in [0, 1) each, and fill in `log_probs`."""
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
    """PPO's loss on these `rows` of `targets`: fill in its gradient, and add its terms to `statistics`.

    loss = per_choice * sum over choices of (-clipped objective - entropy bonus + KL to the player + cross-entropy
    with the label) + per_row * sum over rows of the value's squared error, each term times its weight.
    """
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
        push = advantage * ratio if advantage * ratio <= advantage * clipped else 0.0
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

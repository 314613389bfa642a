"""Drawing, and the terms with their gradient, each in one pass. Torch takes a dozen, all slow on rows so short."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from fogline.agents.draws import ILLEGAL
from fogline.agents.networks.numba.exponential import exp_of_negative
from fogline.agents.networks.numba.tensors import arrays
from fogline.envs.jit.compiler import at, inline, kernel
from fogline.envs.support.columns import Array

_ZERO, _ILLEGAL, _NEARLY_ALL = np.array([0, -ILLEGAL, 1 - 1e-6], np.float32)


class CompiledTerms(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, logits: Tensor, masks: Tensor, old_log_probs: Tensor) -> tuple[Tensor, ...]:
        terms, policy = logits.new_empty(3, len(logits)), logits.new_empty(2, *logits.shape)
        _terms(*arrays(logits, masks, old_log_probs, policy, terms))
        context.save_for_backward(old_log_probs, policy, terms)
        return tuple(each.clone() for each in terms)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        old_log_probs, policy, terms = context.saved_tensors
        _gradient(*arrays(old_log_probs, policy, terms, torch.stack(gradients), result := torch.empty_like(policy[0])))
        return result, None, None


@inline
def _exponentiate(logits: Array, masks: Array, shifted: Array, weights: Array, tops: Array) -> None:
    """The masked logits less each row's largest, and their exponentials.

    A row is too short for a vectorised loop, so all that can runs over the whole arrays.
    """
    for place in range(logits.size):
        shifted.flat[place] = logits.flat[place] + (_ZERO if masks.flat[place] else _ILLEGAL)
    for row in range(len(logits)):
        tops[row] = top = _largest(shifted[row])
        for choice in range(logits.shape[1]):
            shifted[row, choice] -= top
    for place in range(logits.size):
        weights.flat[place] = exp_of_negative(shifted.flat[place])


@inline
def _largest(values: Array) -> np.float32:
    even = odd = values[len(values) - 1]  # Each comparison must wait for the one before it.
    for place in range(1, len(values), 2):
        even, odd = max(even, values[at(place - 1)]), max(odd, values[at(place)])
    return max(even, odd)


@kernel
def draw(logits: Array, masks: Array, uniform: Array, log_probs: Array, weights: Array, choices: Array) -> None:
    _exponentiate(logits, masks, log_probs, weights, weights[:, 0])
    for row in range(len(logits)):
        total = _ZERO
        for choice in range(logits.shape[1]):
            total += weights[row, choice]
            weights[row, choice] = total
        # The mark stays below the total, so a choice whose weight is 0 is never drawn.
        mark, log_total, passed = uniform[row] * _NEARLY_ALL * total, np.log(total), 0
        for choice in range(logits.shape[1]):
            passed += weights[row, choice] <= mark
            log_probs[row, choice] -= log_total
        choices[row] = passed


@kernel
def _terms(logits: Array, masks: Array, old_log_probs: Array, policy: Array, terms: Array) -> None:
    """`policy` gets the log-probabilities and the probabilities."""
    shifted, weights = policy[0], policy[1]
    _exponentiate(logits, masks, shifted, weights, terms[2])
    for row in range(len(logits)):
        total = entropy = kl = _ZERO
        for choice in range(logits.shape[1]):
            total += weights[row, choice]
        log_total = np.log(total)
        for choice in range(logits.shape[1]):
            shifted[row, choice] = log_prob = shifted[row, choice] - log_total
            weights[row, choice] = probability = weights[row, choice] / total
            entropy -= probability * log_prob
            kl += probability * (log_prob - old_log_probs[row, choice])
        terms[0, row], terms[1, row], terms[2, row] = entropy, kl, terms[2, row] + log_total


@kernel
def _gradient(old_log_probs: Array, policy: Array, terms: Array, terms_gradient: Array, logits_gradient: Array) -> None:
    for row in range(len(logits_gradient)):
        log_probs, probabilities, entropy, kl = policy[0, row], policy[1, row], terms[0, row], terms[1, row]
        of_entropy, of_kl, of_normaliser = terms_gradient[0, row], terms_gradient[1, row], terms_gradient[2, row]
        for choice in range(len(log_probs)):
            by_entropy = -of_entropy * (log_probs[choice] + entropy)
            by_kl = of_kl * (log_probs[choice] - old_log_probs[row, choice] - kl)
            logits_gradient[row, choice] = probabilities[choice] * (by_entropy + by_kl + of_normaliser)

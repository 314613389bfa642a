"""Drawing, and the terms with their gradient, each in one pass. Torch takes a dozen, all slow on rows so short."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from fogline.agents.draws import ILLEGAL
from fogline.agents.networks.numba.exponential import exp_of_negative
from fogline.agents.networks.numba.tensors import arrays
from fogline.envs.jit.compiler import inline, kernel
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
def _softmax(logits: Array, masks: Array, log_probs: Array, probabilities: Array) -> np.float32:
    """Returns the log of the normaliser."""
    top, total = _ILLEGAL + _ILLEGAL, _ZERO
    for choice in range(len(logits)):
        log_probs[choice] = logits[choice] + (_ZERO if masks[choice] else _ILLEGAL)
    for choice in range(len(logits)):
        top = log_probs[choice] if log_probs[choice] > top else top
    for choice in range(len(logits)):
        probabilities[choice] = exp_of_negative(log_probs[choice] - top)
        total += probabilities[choice]
    log_normaliser = top + np.log(total)
    for choice in range(len(logits)):
        log_probs[choice] -= log_normaliser
        probabilities[choice] /= total
    return log_normaliser


@kernel
def draw(logits: Array, masks: Array, uniform: Array, log_probs: Array, probabilities: Array, choices: Array) -> None:
    for row in range(len(logits)):
        _softmax(logits[row], masks[row], log_probs[row], probabilities)
        left, choice = uniform[row] * _NEARLY_ALL, 0  # Stay below the total, which rounding may have left short of 1.
        for other in range(len(probabilities)):
            choice = other if (left >= 0) & (probabilities[other] > 0) else choice
            left -= probabilities[other]
        choices[row] = choice


@kernel
def _terms(logits: Array, masks: Array, old_log_probs: Array, policy: Array, terms: Array) -> None:
    for row in range(len(logits)):
        log_probs, probabilities, entropy, kl = policy[0, row], policy[1, row], _ZERO, _ZERO
        terms[2, row] = _softmax(logits[row], masks[row], log_probs, probabilities)
        for choice in range(len(log_probs)):
            entropy -= probabilities[choice] * log_probs[choice]
            kl += probabilities[choice] * (log_probs[choice] - old_log_probs[row, choice])
        terms[0, row], terms[1, row] = entropy, kl


@kernel
def _gradient(old_log_probs: Array, policy: Array, terms: Array, terms_gradient: Array, logits_gradient: Array) -> None:
    for row in range(len(logits_gradient)):
        log_probs, probabilities, entropy, kl = policy[0, row], policy[1, row], terms[0, row], terms[1, row]
        of_entropy, of_kl, of_normaliser = terms_gradient[0, row], terms_gradient[1, row], terms_gradient[2, row]
        for choice in range(len(log_probs)):
            by_entropy = -of_entropy * (log_probs[choice] + entropy)
            by_kl = of_kl * (log_probs[choice] - old_log_probs[row, choice] - kl)
            logits_gradient[row, choice] = probabilities[choice] * (by_entropy + by_kl + of_normaliser)

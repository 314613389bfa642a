"""The policy's distribution over the legal choices: drawing from it, and the terms of it that losses use."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from fogline.agents.draws import masked, masked_log_probs, sample
from fogline.envs.arena.checks import numba_compiles
from fogline.envs.support.columns import Array


class PolicyTerms(NamedTuple):
    """(samples,) each"""

    entropy: Tensor
    kl: Tensor  # the divergence from the old policy
    log_normaliser: Tensor  # a legal choice's logit, less its log-probability


def terms_of(logits: Tensor, masks: Tensor, old_log_probs: Tensor) -> PolicyTerms:
    if _has_twin(logits, masks):
        from fogline.training.rollouts.numba.categorical import CompiledTerms

        return PolicyTerms(*CompiledTerms.apply(logits, masks, old_log_probs))
    log_probs = masked_log_probs(logits, masks)
    probabilities = log_probs.softmax(1)
    entropy = -(probabilities * log_probs).sum(1)
    return PolicyTerms(entropy, -(probabilities * old_log_probs).sum(1) - entropy, masked(logits, masks).logsumexp(1))


def draw(logits: Tensor, masks: Array, rng: np.random.Generator, log_probs: Array) -> Array:
    """A legal choice for each row. It fills in `log_probs` too."""
    logits, uniform = logits.detach().cpu(), rng.random(len(masks), np.float32)
    if _has_twin(logits, masks):
        from fogline.training.rollouts.numba import categorical

        scratch, choices = np.empty(masks.shape, np.float32), np.empty(len(masks), np.int64)
        categorical.draw(logits.contiguous().numpy(), masks, uniform, log_probs, scratch, choices)
        return choices
    found = masked_log_probs(logits, torch.from_numpy(masks))
    log_probs[:] = found.numpy()
    return sample(found.softmax(1), uniform)


def _has_twin(logits: Tensor, masks: Tensor | Array) -> bool:
    return logits.shape == masks.shape and logits.is_cpu and logits.dtype is torch.float32 and numba_compiles()

"""How a policy draws actions from a network's logits."""

import numpy as np
import torch
from torch import Tensor

ILLEGAL = 1e9  # Finite, so that 0 * log(0) in the entropy is 0.


def masked(logits: Tensor, masks: Tensor) -> Tensor:
    return logits + (masks.view(torch.uint8).float() - 1) * ILLEGAL


def masked_log_probs(logits: Tensor, masks: Tensor) -> Tensor:
    """Log-probabilities under which illegal actions are never drawn."""
    return masked(logits, masks).log_softmax(dim=1)


def sample(probabilities: Tensor, uniform: np.ndarray) -> np.ndarray:
    """An action per row, from one number in [0, 1) each. One with probability 0 is never drawn."""
    cumulative = probabilities.cumsum(dim=1)
    # Stay strictly below the total, which rounding may have left short of 1.
    marks = torch.from_numpy(uniform).float()[:, None] * (cumulative[:, -1:] * (1 - 1e-6))
    return torch.searchsorted(cumulative, marks, right=True).squeeze(1).clamp_(max=cumulative.shape[1] - 1).numpy()

"""How the learner draws its actions. This defines what the compiled twin does in one pass."""

import torch

from fogline.agents import draws
from fogline.envs.actions import CAST
from fogline.envs.knowledge.slots import unpacked
from fogline.envs.support.columns import Array


def sample(logits: Array, legal: Array, uniform: Array, actions: Array, log_probs: Array) -> None:
    """Draw `actions` with one number in [0, 1) each, and fill in `log_probs`. `legal` has a bit per action."""
    masked = draws.masked_log_probs(
        torch.from_numpy(logits), torch.from_numpy(unpacked(legal, legal >> CAST, logits.shape[-1]))
    )
    actions[:], log_probs[:] = draws.sample(masked.softmax(1), uniform), masked.numpy()

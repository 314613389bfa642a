"""How the learner draws its actions, and PPO's loss. These define what the compiled twins do in one pass."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from fogline.agents import draws
from fogline.envs.actions import NUM_ACTIONS
from fogline.envs.knowledge.slots import unpacked
from fogline.envs.support.columns import Array

STATISTICS = ("policy_loss", "value_loss", "entropy", "kl", "imitation_loss")
EVERY_ACTION = np.uint64(2**NUM_ACTIONS - 1)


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


def sample(logits: Array, legal: Array, uniform: Array, actions: Array, log_probs: Array) -> None:
    """Draw `actions` with one number in [0, 1) each, and fill in `log_probs`."""
    masked = draws.masked_log_probs(torch.from_numpy(logits), masks_of(legal))
    actions[:], log_probs[:] = draws.sample(masked.softmax(1), uniform), masked.numpy()


@torch.enable_grad()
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
    """Fill in the gradient of the loss on these `rows` of `targets`, and add its terms to `statistics`.

    The value's term is a sum over rows times `per_row`. The others are sums over choices times `per_choice`.
    """
    outputs = [torch.tensor(each, requires_grad=True) for each in (logits, values)]
    actions, old, chooses, advantages, returns, labels = (torch.from_numpy(column[rows]) for column in targets[1:])
    masks, share = masks_of(targets.legal[rows]), chooses * per_choice
    new = draws.masked_log_probs(outputs[0], masks)
    chances, ratio = new.softmax(1), (_at(new, actions) - _at(old, actions)).exp()

    policy = -torch.min(ratio * advantages, ratio.clamp(1 - weights.clip, 1 + weights.clip) * advantages) @ share
    value = (outputs[1] - returns).square().sum() * per_row
    entropy = -(chances * new).sum(1) @ share
    divergence = (chances * (new - old)).sum(1) @ share
    imitation = -_at(new, labels.clamp(min=0)) @ (share * (labels >= 0) * _at(masks, labels.clamp(min=0)))
    loss = policy + weights.value * value - weights.entropy * entropy + weights.kl * divergence
    of_logits[:], of_values[:] = torch.autograd.grad(loss + weights.imitation * imitation, outputs)
    statistics += torch.stack([policy, value, entropy, divergence, imitation]).detach().numpy()


def masks_of(legal: Array) -> Tensor:
    return torch.from_numpy(unpacked(legal))


def _at(table: Tensor, actions: Tensor) -> Tensor:
    return table.gather(1, actions[:, None]).squeeze(1)

"""PPO's last step, `update`. The others are `collect` in rollout.py and `advantages` in samples.py."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from fogline.agents.networks.base import Network
from fogline.training.algorithms.critic import Critic
from fogline.training.algorithms.descent import Part, descend
from fogline.training.algorithms.kernels import loss_gradient
from fogline.training.algorithms.lanes import Lanes
from fogline.training.algorithms.loss import STATISTICS, Weights
from fogline.training.algorithms.rollout import as_array
from fogline.training.algorithms.samples import Samples
from fogline.training.config import TrainConfig


def update(
    network: Network,
    critic: Critic | None,
    optimizer: torch.optim.Optimizer,
    shares: Sequence[Samples],
    config: TrainConfig,
    rng: np.random.Generator,
    lanes: Lanes,
    *,
    entropy_weight: float,
    imitation_weight: float = 0.0,
) -> dict[str, float]:
    """Learn from each lane's share of the samples. Return the mean of each loss."""
    terms = config.clip, config.value_weight, entropy_weight, config.kl_weight, imitation_weight
    gradient = partial(_gradient, network, critic, Weights(*map(float, terms)))
    return descend(gradient, optimizer, shares, config, rng, lanes)


def _gradient(
    network: Network, critic: Critic | None, weights: Weights, parameters: list[Tensor], part: Part
) -> tuple[Sequence[Tensor], dict[str, float]]:
    logits, values = part.outputs(network)
    if critic is not None:
        values = values + critic(part.states(part.rows, network.device))

    of_logits, of_values = torch.empty(logits.shape), torch.empty(values.shape)
    statistics = np.zeros(len(STATISTICS))
    given, found = (as_array(logits), as_array(values)), (of_logits.numpy(), of_values.numpy(), statistics)
    loss_gradient(*given, part.samples.targets, part.rows, weights, part.per_choice, part.per_row, *found)
    # A user's network may have no value head, and return zeros.
    trained = [(out, slope.to(out.device)) for out, slope in ((logits, of_logits), (values, of_values))]
    outputs, slopes = zip(*(pair for pair in trained if pair[0].requires_grad), strict=True)
    gradients = torch.autograd.grad(outputs, parameters, slopes, materialize_grads=True)
    return gradients, dict(zip(STATISTICS, statistics.tolist(), strict=True))

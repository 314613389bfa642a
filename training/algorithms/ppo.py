"""PPO's last step, `update`. The others are `collect` in rollout.py and `advantages` in samples.py."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from fogline.agents.networks.base import Network
from fogline.envs.support.columns import Array
from fogline.training.algorithms.critic import StateCritic
from fogline.training.algorithms.kernels import loss_gradient
from fogline.training.algorithms.lanes import Lanes
from fogline.training.algorithms.loss import STATISTICS, Weights
from fogline.training.algorithms.muon import Muon
from fogline.training.algorithms.rollout import as_array
from fogline.training.algorithms.samples import Samples
from fogline.training.config import TrainConfig


def update(
    network: Network,
    critic: StateCritic | None,
    optimizer: torch.optim.Optimizer,
    shares: Sequence[Samples],
    config: TrainConfig,
    rng: np.random.Generator,
    lanes: Lanes,
    *,
    entropy_weight: float,
    imitation_weight: float = 0.0,
) -> dict[str, float]:
    """Take the clipped gradient steps, each on a part of every lane's share. Return the mean of each loss."""
    parameters = [parameter for group in optimizer.param_groups for parameter in group["params"]]
    terms = config.clip, config.value_weight, entropy_weight, config.kl_weight, imitation_weight
    gradient = partial(_gradient, network, critic, parameters, Weights(*map(float, terms)))
    wanted = round(sum(share.sequences.size for share in shares) / config.minibatch)
    steps = max(1, min(wanted, *(share.sequences.shape[1] for share in shares)))
    sizes, statistics = [parameter.numel() for parameter in parameters], np.zeros(len(STATISTICS))

    for _ in range(config.epochs):
        orders = [np.array_split(rng.permutation(share.sequences.shape[1]), steps) for share in shares]
        for chosen in zip(*orders, strict=True):
            rows = [share.sequences[:, own].ravel() for share, own in zip(shares, chosen, strict=True)]
            choices = sum(share.targets.chooses[own].sum() for share, own in zip(shares, rows, strict=True))
            means = 1 / max(1, choices), 1 / sum(map(len, rows))
            parts, sums = zip(*lanes.map(partial(gradient, means), shares, chosen, rows), strict=True)
            total = sum(parts[1:], parts[0])
            total *= (config.max_grad_norm / (total.norm() + 1e-6)).clamp(max=1)
            for parameter, own in zip(parameters, total.split(sizes), strict=True):
                parameter.grad = own.view_as(parameter)
            optimizer.step(lanes=lanes) if isinstance(optimizer, Muon) else optimizer.step()
            statistics += sum(sums)
    return dict(zip(STATISTICS, (statistics / (steps * config.epochs)).tolist(), strict=True))


def _gradient(
    network: Network,
    critic: StateCritic | None,
    parameters: list[Tensor],
    weights: Weights,
    means: tuple[float, float],
    samples: Samples,
    sequences: Array,
    rows: Array,
) -> tuple[Tensor, Array]:
    """One lane's part of a minibatch: of the gradient, flat, and of the statistics."""
    cues, extras = (
        network.tensors({key: part.take(rows, axis=0) for key, part in each.items()})
        for each in (samples.cues, samples.extras)
    )
    if samples.memory is None:
        logits, values, _ = network.decide_quickly(cues)
    else:
        memory = torch.from_numpy(samples.memory[sequences]).to(network.device)
        logits, values, _ = network.decide_quickly(cues, memory, extras["over"].view(-1, len(sequences)))
    if critic is not None:
        values = values + critic(extras["states"])

    of_logits, of_values = torch.empty(logits.shape), torch.empty(values.shape)
    statistics = np.zeros(len(STATISTICS))
    given, found = (as_array(logits), as_array(values)), (of_logits.numpy(), of_values.numpy(), statistics)
    loss_gradient(*given, samples.targets, rows, weights, *means, *found)
    # A user's network may have no value head, and return zeros.
    trained = [(out, slope.to(out.device)) for out, slope in ((logits, of_logits), (values, of_values))]
    outputs, slopes = zip(*(pair for pair in trained if pair[0].requires_grad), strict=True)
    gradients = torch.autograd.grad(outputs, parameters, slopes, materialize_grads=True)
    return torch.cat([gradient.flatten() for gradient in gradients]), statistics

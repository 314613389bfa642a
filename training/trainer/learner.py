"""Gradient steps on minibatches, of which each lane computes a part."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from fogline.agents.networks.base import Network
from fogline.agents.torch_state import denormals_flushed
from fogline.envs.support.columns import Array
from fogline.training.algorithms.lanes import Lanes
from fogline.training.algorithms.muon import Muon
from fogline.training.algorithms.samples import Samples
from fogline.training.config import TrainConfig


class Part(NamedTuple):
    """One lane's part of a minibatch."""

    samples: Samples
    sequences: Array
    rows: Array  # those of the sequences, step by step
    per_choice: float  # A mean over the whole minibatch is a sum times one of these.
    per_row: float

    def outputs(self, network: Network) -> tuple[Tensor, Tensor]:
        """The rows' logits and values."""
        samples = self.samples
        cues = network.tensors({key: part.take(self.rows, axis=0) for key, part in samples.cues.items()})
        if samples.memory is None:
            return network.decide_quickly(cues)[:2]
        memory = samples.memory[self.sequences].swapaxes(0, 1).reshape(-1, network.spec.memory)
        over = samples.extras["over"][self.rows].reshape(-1, len(memory))
        return network.decide_quickly(cues, *network.tensors({"memory": memory, "over": over}).values())[:2]

    def states(self, rows: Array, device: torch.device) -> Tensor:
        return torch.from_numpy(self.samples.states.take(self.samples.extras["state"][rows], axis=0)).to(device)


Gradient = Callable[[list[Tensor], Part], tuple[Sequence[Tensor], dict[str, float]]]


def descend(
    gradient: Gradient,
    optimizer: torch.optim.Optimizer,
    shares: Sequence[Samples],
    config: TrainConfig,
    rng: np.random.Generator,
    lanes: Lanes,
) -> dict[str, float]:
    """Take clipped steps through all the lanes' `shares`, `config.epochs` times. Return the mean of each loss."""
    parameters = [parameter for group in optimizer.param_groups for parameter in group["params"]]
    wanted = round(sum(share.sequences.size for share in shares) / config.minibatch)
    steps = max(1, min(wanted, *(share.sequences.shape[1] for share in shares)))
    sizes, losses = [parameter.numel() for parameter in parameters], list[dict[str, float]]()

    for _ in range(config.epochs):
        orders = [np.array_split(rng.permutation(share.sequences.shape[1]), steps) for share in shares]
        for chosen in zip(*orders, strict=True):
            rows = [share.sequences[:, own].ravel() for share, own in zip(shares, chosen, strict=True)]
            choices = sum(share.targets.chooses[own].sum() for share, own in zip(shares, rows, strict=True))
            means = 1 / max(1, choices), 1 / sum(map(len, rows))
            parts = [Part(*each, *means) for each in zip(shares, chosen, rows, strict=True)]
            gradients, terms = zip(*lanes.map(partial(_flat, gradient, parameters), parts), strict=True)
            total = sum(gradients[1:], gradients[0])
            total *= (config.max_grad_norm / (total.norm() + 1e-6)).clamp(max=1)
            for parameter, own in zip(parameters, total.split(sizes), strict=True):
                parameter.grad = own.view_as(parameter)
            _step(optimizer, lanes)
            losses += terms
    return {name: sum(each[name] for each in losses) / (steps * config.epochs) for name in losses[0]}


def _step(optimizer: torch.optim.Optimizer, lanes: Lanes) -> None:
    if isinstance(optimizer, Muon):
        optimizer.step(lanes=lanes)
        return
    with denormals_flushed():  # A dead ReLU's momentum decays into denormal numbers.
        optimizer.step()


def _flat(gradient: Gradient, parameters: list[Tensor], part: Part) -> tuple[Tensor, dict[str, float]]:
    gradients, terms = gradient(parameters, part)
    return torch.cat([each.flatten() for each in gradients]), terms

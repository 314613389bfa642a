"""A Method on the fast collector: every unit has a row at every tick, and minibatches hold whole teams."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from fogline.agents.networks.base import Network
from fogline.envs.support.columns import Array
from fogline.training.algorithms.descent import Part, descend
from fogline.training.algorithms.lanes import Lanes
from fogline.training.algorithms.loss import masks_of
from fogline.training.algorithms.reference.method import Method, Outcomes, Teams
from fogline.training.algorithms.rollout import Judge, Rollout, Rows
from fogline.training.algorithms.samples import Samples, samples_of
from fogline.training.algorithms.table import Table
from fogline.training.config import TrainConfig


class MethodJudge(Judge):
    critic: Method

    def __init__(self, method: Method, epsilon: float) -> None:
        super().__init__(method)
        self._epsilon, self._legal = epsilon, np.ones(1, np.uint64)

    def __call__(self, table: Table, rows: Rows, logits: Tensor, values: Tensor, states: Array) -> tuple[Tensor, Array]:
        shape, device = (table.worlds * len(table.teams), -1), logits.device
        # A truncated game's last tick has no masks, so it is valued by those of the tick before.
        cut = table.arena.world.match.truncated[:, None]
        self._legal = np.where(cut, self._legal, table.legal())
        legal = masks_of(self._legal.ravel()).to(device)
        truth = torch.from_numpy(states).flatten(0, 1).to(device)
        teams = Teams(logits.unflatten(0, shape), values.view(shape), legal.unflatten(0, shape), truth)
        expected = self.critic.values(teams).reshape(table.worlds, -1).cpu().numpy()
        return self.critic.behaviour(teams, self._epsilon).flatten(0, 1), expected


def team_samples(rollout: Rollout, config: TrainConfig, shaping: float) -> Samples:
    """A sequence is one team's units at one tick, or for a network with memory at all ticks."""
    samples = samples_of(rollout, replace(config, keep=1.0, credit=0.0), shaping)
    units = int((rollout.team_of == 0).sum())
    rows = np.arange(len(rollout.actions)).reshape(len(rollout.over) if config.memory else 1, -1, units)
    memory = None if rollout.memory is None else rollout.memory.reshape(rows.shape[1], units, -1)
    extras = samples.extras | {"values": rollout.values[:-1].reshape(*rows.shape).ravel()}
    sequences = rows.swapaxes(1, 2).reshape(-1, rows.shape[1])
    return replace(samples, sequences=sequences, extras=extras, memory=memory, units=units)


def update(
    network: Network,
    method: Method,
    optimizer: torch.optim.Optimizer,
    shares: Sequence[Samples],
    config: TrainConfig,
    rng: np.random.Generator,
    lanes: Lanes,
    *,
    entropy_weight: float,
) -> dict[str, float]:
    method.adapt(torch.from_numpy(np.concatenate([share.targets.returns for share in shares])).to(network.device))
    return descend(partial(_gradient, network, method, config, entropy_weight), optimizer, shares, config, rng, lanes)


def _gradient(
    network: Network, method: Method, config: TrainConfig, entropy_weight: float, parameters: list[Tensor], part: Part
) -> tuple[Sequence[Tensor], dict[str, float]]:
    samples, targets, rows, device = part.samples, part.samples.targets, part.rows, network.device

    def by_team(column: Tensor) -> Tensor:
        return column.unflatten(0, (-1, samples.units, len(part.sequences))).transpose(1, 2).flatten(0, 1).to(device)

    firsts = rows.reshape(-1, samples.units, len(part.sequences))[:, 0].ravel()
    outputs = map(by_team, (*part.outputs(network), masks_of(targets.legal[rows])))
    taken = targets.actions[rows], targets.log_probs[rows, targets.actions[rows]], samples.extras["values"][rows]
    columns = (*taken, targets.returns[rows], targets.advantages[rows])
    outcomes = Outcomes(*(by_team(torch.from_numpy(column)) for column in columns))
    losses = method.losses(Teams(*outputs, part.states(firsts, device)), outcomes, config, entropy_weight)  # type: ignore[call-arg]
    share = len(rows) * part.per_row
    gradients = torch.autograd.grad(losses.pop("loss") * share, parameters, materialize_grads=True)
    return gradients, {name: float(loss.detach()) * share for name, loss in losses.items()}

"""PPO's other two steps, `advantages` and `update`. The first, `collect`, is in rollout.py."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from fogline.agents.network import Network, masked_log_probs
from fogline.training.algorithms.critic import StateCritic
from fogline.training.algorithms.rollout import Rollout
from fogline.training.config import TrainConfig

_STATISTICS = ("policy_loss", "value_loss", "entropy", "kl", "imitation_loss")


def advantages(rollout: Rollout, gamma: float, gae_lambda: float) -> np.ndarray:
    """(ticks, worlds): generalised advantage estimates. None reaches across the end of a game."""
    goes_on = ~rollout.ended
    next_values = np.where(goes_on, rollout.values[1:], rollout.final_values)
    estimates = rollout.rewards + gamma * next_values - rollout.values[:-1]
    for tick in reversed(range(len(estimates) - 1)):
        estimates[tick] += gamma * gae_lambda * goes_on[tick] * estimates[tick + 1]
    return estimates


def update(
    network: Network,
    critic: StateCritic | None,
    optimizer: torch.optim.Optimizer,
    rollouts: Sequence[Rollout],
    config: TrainConfig,
    rng: np.random.Generator,
    *,
    entropy_weight: float,
    imitation_weight: float = 0.0,
) -> dict[str, float]:
    """Take the clipped gradient steps on these rollouts, and return the mean of each loss."""
    estimates = [advantages(rollout, config.gamma, config.gae_lambda) for rollout in rollouts]
    returns = [estimate + rollout.values[:-1] for estimate, rollout in zip(estimates, rollouts, strict=True)]
    # Ticks without a choice don't set the scale.
    decisions = np.concatenate([e.ravel()[r.moments[r.chooses]] for e, r in zip(estimates, rollouts, strict=True)])
    mean, spread = (decisions.mean(), decisions.std() + 1e-8) if len(decisions) > 1 else (0.0, 1.0)
    parameters = [parameter for group in optimizer.param_groups for parameter in group["params"]]

    def take(array: np.ndarray, rows: np.ndarray) -> Tensor:
        return torch.from_numpy(array.take(rows, axis=0)).to(network.device)

    statistics = []
    for _ in range(config.epochs):
        for rollout, estimate, target in zip(rollouts, estimates, returns, strict=True):
            for rows, sequences in _minibatches(rollout, config.minibatch, rng):
                moments = rollout.moments[rows]
                observations, masks = take(rollout.observations, rows), take(rollout.masks, rows)
                if rollout.memory is None:
                    logits, values, _ = network(observations)
                else:
                    ended = take(rollout.ended.ravel(), moments).view(-1, len(sequences))
                    logits, values = network.unroll(observations, take(rollout.memory, sequences), ended)
                if critic is not None and rollout.states is not None:
                    values = values + critic(take(rollout.states, moments))

                weights = take(rollout.chooses, rows).float()
                weights /= weights.sum().clamp(min=1)
                advantage = (take(estimate.ravel(), moments) - mean) / spread
                log_probs = masked_log_probs(logits, masks)
                log_ratio = _at(log_probs, take(rollout.actions, rows)) - take(rollout.log_probs, rows)
                ratio = log_ratio.exp()
                clipped = ratio.clamp(1 - config.clip, 1 + config.clip)
                policy_loss = -torch.min(ratio * advantage, clipped * advantage) @ weights
                value_loss = (values - take(target.ravel(), moments)).square().mean()
                entropy = -(log_probs.softmax(1) * log_probs).sum(1) @ weights  # exp() is slow on the masked ones.
                imitation_loss = values.new_zeros(())
                if rollout.labels is not None:
                    labels = take(rollout.labels, rows)
                    imitation_loss = -_at(log_probs, labels) @ (weights * _at(masks, labels))
                loss = policy_loss + config.value_weight * value_loss - entropy_weight * entropy

                optimizer.zero_grad()
                (loss + imitation_weight * imitation_loss).backward()
                torch.nn.utils.clip_grad_norm_(parameters, config.max_grad_norm)
                optimizer.step()
                kl = (ratio - 1 - log_ratio) @ weights
                statistics.append(torch.stack([policy_loss, value_loss, entropy, kl, imitation_loss]).detach())
    return dict(zip(_STATISTICS, torch.stack(statistics).mean(0).tolist(), strict=True))


def _at(table: Tensor, actions: Tensor) -> Tensor:
    return table.gather(1, actions[:, None]).squeeze(1)


def _minibatches(rollout: Rollout, size: int, rng: np.random.Generator) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Shuffled rows, and the sequences that they form: whole ones with memory, tick by tick; else single rows."""
    rows = len(rollout.actions)
    sequences = rows if rollout.memory is None else len(rollout.memory)
    tick_starts = np.arange(0, rows, sequences)
    for chosen in np.array_split(rng.permutation(sequences), min(sequences, max(1, round(rows / size)))):
        yield (tick_starts[:, None] + chosen).ravel(), chosen

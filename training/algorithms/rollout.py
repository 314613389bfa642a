"""PPO's first step, `collect`: play the learner's team for some ticks, straight on the arena's arrays."""

from dataclasses import dataclass

import numpy as np
import torch

from fogline.agents.network import Network, masked_log_probs, sample
from fogline.envs import Arena, Policy
from fogline.envs.observations.layout import LAYOUT
from fogline.envs.policies import policy_name
from fogline.envs.policies.seating import Seating, ask
from fogline.training.algorithms.critic import StateCritic
from fogline.training.evaluation.result import team_scores
from fogline.training.league import League


@dataclass
class Rollout:
    """What one team did. Rewards are the team's, so values are too: the mean of its units' estimates.

    A row is one unit at one tick. Units with no choice (dead, stunned, winding up) get none, except that every tick of
    every world keeps one for its value, and that a recurrent network needs them all, in (ticks, worlds, units) order.
    """

    observations: np.ndarray  # (rows, features)
    masks: np.ndarray  # (rows, actions)
    actions: np.ndarray  # (rows,)
    log_probs: np.ndarray  # (rows,)
    chooses: np.ndarray  # (rows,): there was more than idle to choose from
    moments: np.ndarray  # (rows,): tick * worlds + world
    labels: np.ndarray | None  # (rows,): what the teacher would have done
    states: np.ndarray | None  # (ticks * worlds, state features), for a critic that sees the truth
    memory: np.ndarray | None  # (worlds * units, width), before the first tick
    values: np.ndarray  # (ticks + 1, worlds)
    rewards: np.ndarray  # (ticks, worlds)
    shaped: np.ndarray  # (ticks, worlds): the part of the rewards that is not the outcome
    ended: np.ndarray  # (ticks, worlds): the next tick belongs to a new game
    final_values: np.ndarray  # (ticks, worlds): where a game was truncated, the value of its last observation; else 0


class Collector:
    """Keeps the games running from one rollout to the next."""

    def __init__(
        self, arena: Arena, league: League, *, seat: int, horizon: int, seed: int, teacher: Policy | None = None
    ) -> None:
        self.arena, self.league, self.teacher = arena, league, teacher
        self.team, self.horizon = arena.teams[seat], horizon
        self._seat = seat
        self._rng = np.random.default_rng(seed)
        self._step = arena.reset(seed=seed)
        self._opponents = Seating(arena)
        for other in range(len(arena.teams)):
            if other != seat:
                self._opponents.seat(league, other)
        self._memory: torch.Tensor | None = None
        worlds, units, features = self._step.observations[:, self.team.units].shape
        # Reused, since fresh pages for the largest array would cost as much as filling it.
        self._observations = np.empty((horizon * worlds * units, features), np.float32)

    @torch.no_grad()
    def collect(self, network: Network, critic: StateCritic | None = None, imitate: bool = False) -> Rollout:
        """The next `horizon` ticks. The result is valid until the next call."""
        arena, own, step = self.arena, self.team.units, self._step
        worlds, units = step.alive[:, own].shape
        all_units = step.alive.shape[1]
        memory = network.blank_memory(worlds * units) if self._memory is None else self._memory
        first_memory = None if memory is None else memory.cpu().numpy().copy()
        values = np.zeros((self.horizon + 1, worlds), np.float32)
        rewards, shaped, final_values = np.zeros((3, self.horizon, worlds), np.float32)
        ended = np.zeros((self.horizon, worlds), bool)
        columns, labels, states, filled = [], [], [], 0

        for tick in range(self.horizon):
            chooses = self.team.world_state.legal > 1
            world, unit = np.nonzero(_kept(chooses, step.alive[:, own]) if memory is None else np.ones_like(chooses))
            slots = world * all_units + own.start + unit
            observations = self._observations[filled : filled + len(slots)]
            step.observations.reshape(worlds * all_units, -1).take(slots, axis=0, out=observations, mode="clip")
            filled += len(slots)
            masks = step.masks.reshape(worlds * all_units, -1).take(slots, axis=0).astype(bool, copy=False)
            if network.spec.blind:
                masks[:] = True

            logits, unit_values, memory = network(torch.from_numpy(observations).to(network.device), memory)
            log_probs = masked_log_probs(logits, torch.from_numpy(masks).to(network.device)).cpu()
            chosen = sample(log_probs.softmax(1), self._rng.random(len(slots), np.float32))
            values[tick] = np.bincount(world, unit_values.cpu().numpy(), worlds) / np.bincount(world, None, worlds)
            if critic is not None:
                states.append(arena.state().copy())
                values[tick] += critic.estimate(states[-1])
            if imitate and self.teacher is not None:
                labels.append(ask(self.teacher, policy_name(self.teacher), self.team.world_state)[world, unit])
            chosen_log_probs = log_probs.numpy()[np.arange(len(slots)), chosen]
            columns.append((masks, chosen, chosen_log_probs, chooses[world, unit], tick * worlds + world))

            actions = np.zeros((worlds, all_units), np.int64)
            actions.reshape(-1)[slots] = chosen
            self._opponents.act(actions)
            step = arena.step(actions)

            rewards[tick] = step.rewards[:, own.start]
            shaped[tick] = rewards[tick] - step.reward_components[:, self._seat, 0]
            ended[tick] = step.terminated | step.truncated
            if (cut := np.flatnonzero(step.truncated & ~step.terminated)).size:
                recalled = None if memory is None else memory.view(worlds, units, -1)[cut].flatten(0, 1)
                final_values[tick, cut] = _team_values(network, step.final_observations[cut, own], recalled)
                if critic is not None:
                    final_values[tick, cut] += critic.estimate(step.final_state[cut])
            if (over := np.flatnonzero(ended[tick])).size:
                scores = np.where(step.terminated[over], team_scores(step.ranks[over])[:, self._seat], 0.5)
                self.league.record(over, scores)
                if memory is not None:
                    memory.view(worlds, units, -1)[over] = 0

        values[-1] = _team_values(network, step.observations[:, own], memory)
        if critic is not None:
            values[-1] += critic.estimate(arena.state())
        self._step, self._memory = step, memory
        masks, chosen, chosen_log_probs, chooses, moments = map(np.concatenate, zip(*columns, strict=True))
        return Rollout(
            observations=self._observations[:filled],
            masks=masks,
            actions=chosen,
            log_probs=chosen_log_probs,
            chooses=chooses,
            moments=moments,
            labels=np.concatenate(labels) if labels else None,
            states=np.concatenate(states) if states else None,
            memory=first_memory,
            values=values,
            rewards=rewards,
            shaped=shaped,
            ended=ended,
            final_values=final_values,
        )


def _kept(chooses: np.ndarray, alive: np.ndarray) -> np.ndarray:
    """(worlds, units): those with a choice, and where there is none, one unit, living if possible."""
    kept = chooses.copy()
    waiting = np.flatnonzero(~chooses.any(axis=1))
    kept[waiting, alive[waiting].argmax(axis=1)] = True
    return kept


def _team_values(network: Network, observations: np.ndarray, memory: torch.Tensor | None) -> np.ndarray:
    """(worlds,): the team's value as `collect` finds it, but without masks, which a game's last tick lacks."""
    worlds, units, features = observations.shape
    flat = np.ascontiguousarray(observations).reshape(worlds * units, features)
    alive, stun, windup = (observations[..., LAYOUT[f"me.{name}"].start] > 0 for name in ("alive", "stun", "windup"))
    kept = _kept(alive & ~stun & ~windup, alive) if memory is None else np.ones_like(alive)
    _, values, _ = network(torch.from_numpy(flat).to(network.device), memory)
    return np.average(values.cpu().numpy().reshape(worlds, units), axis=1, weights=kept)

"""What the trainer asks of an algorithm, and Fogline's own PPO in that shape, on this machine or on Ray."""

import copy
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
import torch

from fogline.agents.network import Network
from fogline.envs import Arena, Policy, Scenario
from fogline.envs.support.errors import InputError
from fogline.training.algorithms.critic import StateCritic
from fogline.training.algorithms.ppo import update
from fogline.training.algorithms.rollout import Collector, Rollout
from fogline.training.cluster import connect
from fogline.training.config import TrainConfig
from fogline.training.league import League, Lineup, Results

_IMITATION = 3.0  # At the start, imitation outweighs the policy gradient, whose advantages have unit spread.


@dataclass(frozen=True)
class Games:
    """The training games: all that is needed to start them, here or on a worker."""

    scenario: Scenario
    config: TrainConfig
    opponents: Mapping[str, Policy]
    teacher: Policy | None
    worlds: int
    seed: int

    def arena_options(self) -> dict[str, Any]:
        return {"backend": self.config.backend, "threads": self.config.threads, "max_cycles": self.config.max_cycles}


class Learner(Protocol):
    """One update is `collect`, which changes nothing that is saved, and then `learn`."""

    def collect(self, lineup: Lineup, steps: int, shaping: float) -> Results: ...

    def learn(self, steps: int, entropy_weight: float) -> dict[str, float]: ...


class RolloutWorker:
    """Plays a share of the worlds."""

    def __init__(self, games: Games) -> None:
        config = games.config
        torch.set_num_threads(config.threads)
        self._league = League(games.opponents, games.worlds, games.seed)
        arena = Arena(games.scenario, num_worlds=games.worlds, **games.arena_options())
        self._collector = Collector(
            arena, self._league, seat=config.seat, horizon=config.horizon, seed=games.seed, teacher=games.teacher
        )

    def play(
        self, network: Network, critic: StateCritic | None, lineup: Lineup, imitate: bool
    ) -> tuple[Rollout, Results]:
        self._league.seat(lineup)
        return self._collector.collect(network, critic, imitate), self._league.take_results()


class PpoLearner:
    """Collects with one RolloutWorker here, or with one on each Ray worker, and updates here.

    It stops waiting for Ray's CPUs once `overdue()`.
    """

    def __init__(
        self,
        games: Games,
        network: Network,
        critic: StateCritic | None,
        optimizer: torch.optim.Optimizer,
        cleanup: ExitStack,
        overdue: Callable[[], bool],
    ) -> None:
        self._config = config = games.config
        self._network, self._critic, self._optimizer = network, critic, optimizer
        self._rng = np.random.default_rng([games.seed, 2])
        self._rollouts: list[Rollout] = []
        self._local = RolloutWorker(games) if config.ray is None else None
        if config.ray is not None:
            cleanup.enter_context(connect(config.ray))
            from fogline.training.cluster.jobs import Workers, cpus

            if config.workers > min(max(cpus(), 1), games.worlds):  # An empty cluster may yet grow.
                raise InputError(
                    f"{config.workers} workers need a CPU and a world each, "
                    f"but Ray has {cpus()} CPUs and the run has {games.worlds} worlds"
                )
            shares = np.array_split(np.arange(games.worlds), config.workers)
            seeds = self._rng.integers(2**31, size=config.workers)
            jobs = [
                replace(games, worlds=len(share), seed=int(seed)) for share, seed in zip(shares, seeds, strict=True)
            ]
            self._workers = cleanup.enter_context(closing(Workers(RolloutWorker, jobs, overdue)))

    def collect(self, lineup: Lineup, steps: int, shaping: float) -> Results:
        imitate = self._imitation_weight(steps) > 0
        if self._local is not None:
            played = [self._local.play(self._network, self._critic, lineup, imitate)]
        else:
            network, critic = (module and copy.deepcopy(module).cpu() for module in (self._network, self._critic))
            played = self._workers.call("play", network, critic, lineup, imitate)
        self._rollouts = [replace(each, rewards=each.rewards + (shaping - 1) * each.shaped) for each, _ in played]
        total: Results = {}
        for _, results in played:
            for name, (games, points) in results.items():
                before = total.get(name, (0, 0.0))
                total[name] = (before[0] + games, before[1] + points)
        return total

    def learn(self, steps: int, entropy_weight: float) -> dict[str, float]:
        losses = update(
            self._network,
            self._critic,
            self._optimizer,
            self._rollouts,
            self._config,
            self._rng,
            entropy_weight=entropy_weight,
            imitation_weight=self._imitation_weight(steps),
        )
        return {**losses, "shaped_reward": float(np.mean([each.shaped.mean() for each in self._rollouts]))}

    def _imitation_weight(self, steps: int) -> float:
        if self._config.imitate is None:
            return 0.0
        return _IMITATION * max(0.0, 1 - steps / self._config.imitate_steps) ** 2

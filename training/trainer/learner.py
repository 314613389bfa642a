"""One update: collect rollouts, estimate their advantages, and take gradient steps.

Each thread plays its own games, and computes its part of each gradient. A collecting thread has at least 1,000 agents,
since with fewer the threads would mostly wait for the GIL. Any cores that are left go to torch and to the arena's step.
"""

import copy
import math
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack, closing
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from fogline.agents.torch_state import seeded, torch_threads
from fogline.envs.support.errors import InputError
from fogline.training.algorithms.base import Algorithm
from fogline.training.learning.precision import multiplying_fast
from fogline.training.learning.schedules import shaping_at
from fogline.training.learning.threads import ThreadPool
from fogline.training.rollouts.collector import Collected, Orders, RayCollector, ThreadCollector
from fogline.training.rollouts.games import Games
from fogline.training.rollouts.league import Results
from fogline.training.settings.schema import is_code
from fogline.training.trainer.minibatches import Samples
from fogline.training.trainer.state import TrainingState
from fogline.training.trainer.update import update

# With fewer for each thread, the threads would wait for the GIL.
_THREAD_AGENTS = 1000
_THREAD_SAMPLES = 384  # of a minibatch


@dataclass(frozen=True)
class Played:
    """What one assignment came to."""

    scenario: int  # its place among the run's
    opponent: str
    steps: int
    results: Results


class Learner(Protocol):
    """`collect` changes nothing that is saved, so Ctrl-C may cut it short."""

    def collect(self, weights: Sequence[float]) -> list[Played]:
        """Play the scenarios in proportion to these weights."""

    def learn(self) -> dict[str, float]:
        """Learn from what was collected last. Return the means that the history is to show."""


class RolloutLearner:
    """Runs any `Algorithm`. It stops waiting for Ray's CPUs once `overdue()`."""

    def __init__(self, games: Games, state: TrainingState, cleanup: ExitStack, overdue: Callable[[], bool]) -> None:
        self._games, self._state, settings = games, state, games.settings
        self._rng = np.random.default_rng([games.seed, 3])
        agents = games.worlds(learners := games.sizes.team) * learners
        workers = max(1, min(games.threads, games.worlds(1), agents // _THREAD_AGENTS)) if games.can_be_copied() else 1
        # A GPU takes a minibatch whole, and so do layers that keep state.
        has_statistics = any(hasattr(layer, "running_mean") for layer in state.algorithm.modules())
        can_be_shared = state.network.device.type == "cpu" and not (state.network.keeps_state or has_statistics)
        self._shards = max(1, min(games.threads, settings.minibatch // _THREAD_SAMPLES)) if can_be_shared else 1
        size = max(workers, self._shards)
        cleanup.enter_context(torch_threads(games.threads // size))
        self._threads = cleanup.enter_context(closing(ThreadPool(size)))
        self._collector: ThreadCollector | RayCollector
        if settings.ray is None:
            self._collector = ThreadCollector(games, self._threads, workers)
        else:
            self._collector = RayCollector(games, cleanup, overdue)

    def collect(self, weights: Sequence[float]) -> list[Played]:
        state, settings = self._state, self._games.settings
        lineup = state.pool.lineup()
        by_worker = self._games.assignments(state.progress.updates, lineup, weights, self._collector.workers)
        assignments = [assignment for own in by_worker for assignment in own]
        ticks = settings.ticks(state.progress.steps, sum(each.agents for each in assignments))

        _set_mode(state.algorithm, training=False)
        playing = [state.network, *lineup.networks.values()]
        with self._seeded(), multiplying_fast(playing, state.precision, fixed_weights=True):
            network, actor = state.network, state.algorithm
            # A built-in network is small, and plays faster on all cores than on a GPU that they would share.
            if settings.ray is not None or (network.device.type != "cpu" and not is_code(settings.network)):
                network, actor = copy.deepcopy((network, actor))  # together, as the algorithm refers to the network
                network, actor = network.cpu(), actor.cpu()
            shaping = shaping_at(settings, state.algorithm.spent)
            orders = Orders(network, actor, by_worker, ticks, shaping, keep_observations=is_code(settings.algo))
            self._collected: Collected = self._collector.collect(orders)
        return [
            Played(each.scenario, each.lineup.kind, ticks * each.agents, rollout.results)
            for each, rollout in zip(assignments, self._collected.rollouts, strict=True)
        ]

    def learn(self) -> dict[str, float]:
        state, algorithm, rollouts = self._state, self._state.algorithm, self._collected.rollouts
        with self._seeded():
            for rollout in rollouts:
                rollout.columns["advantages"][:], rollout.columns["returns"][:] = algorithm.advantages(rollout)
            algorithm.before_update(rollouts)
            samples = Samples.of(self._collected, algorithm, state.network)
            _set_mode(algorithm, training=True)
            with multiplying_fast([state.network], state.precision, fixed_weights=False), state.network.learning():
                losses, logged = update(
                    algorithm, state.network, state.optimizer, samples, self._rng, self._threads, self._shards
                )
            if taken := losses.keys() & logged.keys():
                raise InputError(f"a loss cannot be called {min(taken)!r}, which the algorithm also logs")
            means = {name: float(mean) for name, mean in (losses | logged).items()}
            algorithm.advance_schedules()
            algorithm.after_update(means)
        found = {name: mean for name, mean in means.items() if name in losses or math.isfinite(mean)}
        return found | {"shaped_reward": float(np.mean([rollout.shaped_rewards.mean() for rollout in rollouts]))}

    def _seeded(self) -> AbstractContextManager[None]:
        """For an algorithm that draws from the global generators."""
        return seeded(int(self._rng.integers(2**32)), self._state.network.device)


def _set_mode(algorithm: Algorithm, training: bool) -> None:
    """Its frozen layers stay in evaluation mode."""
    for layer in algorithm.children():
        layer.train(training and any(weight.requires_grad for weight in layer.parameters()))

"""Collect the rollouts of one update, in threads here or on Ray's workers."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Any

import numpy as np

from fogline.agents.networks.base import Network
from fogline.agents.torch_state import torch_threads
from fogline.envs.support.errors import InputError
from fogline.training.cluster import connect
from fogline.training.learning.threads import ThreadPool
from fogline.training.rollouts.games import Assignment, Games
from fogline.training.rollouts.rollout import Actor, Columns, Rollout, collect, empty_columns
from fogline.training.rollouts.runner import Runner


@dataclass(frozen=True)
class Orders:
    """What the workers are told before an update."""

    network: Network
    actor: Actor
    assignments: Sequence[Sequence[Assignment]]  # by worker
    ticks: int
    shaping: float
    keep_observations: bool

    def rows(self, assignments: Sequence[Assignment]) -> list[int]:
        """The room that each needs for its samples."""
        return [(self.ticks + 1) * each.agents for each in assignments]

    def empty_columns(self, rows: int) -> Columns:
        return empty_columns(self.network, self.actor, rows, self.keep_observations)


@dataclass(frozen=True)
class Collected:
    """Each rollout's columns are a view of the common `columns`, from its place in `starts` on."""

    columns: Columns
    rollouts: list[Rollout]
    starts: list[int]


class RolloutWorker:
    """Plays one thread's or one Ray worker's assignments. It starts a runner when that is first needed."""

    def __init__(self, job: tuple[int, Games]) -> None:
        self._number, self._games = job
        self._runners: dict[tuple[int, str, int], Runner] = {}
        self._rng = np.random.default_rng(self._games.seed)

    def play(self, orders: Orders, columns: Columns) -> list[Rollout]:
        """The samples go into `columns`, each assignment's after the room of the one before."""
        assignments, rollouts, start = orders.assignments[self._number], [], 0
        for assignment, rows in zip(assignments, orders.rows(assignments), strict=True):
            runner = self._runner(assignment, orders.actor.critic_input)
            runner.league.seat(assignment.lineup)
            runner.reward.shaping = orders.shaping
            with torch_threads(self._games.threads):
                rollout = collect(runner, orders.network, orders.actor, orders.ticks, _from(start, columns), self._rng)
            rollouts.append(rollout)
            start += rows
        return rollouts

    def play_remotely(self, orders: Orders) -> list[Rollout]:
        return self.play(orders, orders.empty_columns(sum(orders.rows(orders.assignments[self._number]))))

    def _runner(self, assignment: Assignment, critic: str | None) -> Runner:
        if (key := (assignment.scenario, assignment.lineup.kind, assignment.worlds)) not in self._runners:
            seed = self._games.seed + 2 * len(self._runners)
            self._runners[key] = Runner(self._games.apart(), assignment, seed, critic)
        return self._runners[key]


class ThreadCollector:
    """A worker in each of `workers` threads. They reuse one set of columns, as fresh pages cost as much as filling."""

    def __init__(self, games: Games, threads: ThreadPool, workers: int) -> None:
        self.workers, self._threads = workers, threads
        self._workers = list(map(RolloutWorker, enumerate(games.split(workers, games.threads // workers))))
        self._columns: Columns = {"actions": np.empty(0)}

    def collect(self, orders: Orders) -> Collected:
        """The result is valid until the next call."""
        rows = [orders.rows(own) for own in orders.assignments]
        starts = np.cumsum([0, *np.concatenate(rows)]).tolist()
        if len(self._columns["actions"]) < starts[-1]:
            self._columns = orders.empty_columns(starts[-1])
        views = [_from(start, self._columns) for start in starts[: -1 : len(rows[0])]]
        played = self._threads.map(lambda worker, view: worker.play(orders, view), self._workers, views)
        return Collected(self._columns, [rollout for own in played for rollout in own], starts[:-1])


class RayCollector:
    """A worker on each of Ray's. It stops waiting for their CPUs once `overdue()`."""

    def __init__(self, games: Games, cleanup: ExitStack, overdue: Callable[[], bool]) -> None:
        settings, self.workers = games.settings, games.settings.workers
        cleanup.enter_context(connect(str(settings.ray)))
        from fogline.training.cluster.jobs import Workers, cpus

        if self.workers > min(max(cpus(), 1), settings.worlds or self.workers):  # An empty cluster may yet grow.
            raise InputError(
                f"{self.workers} workers need a CPU and a world each, "
                f"but Ray has {cpus()} CPUs and the run has {games.worlds(1)} worlds"
            )
        jobs = list(enumerate(games.split(self.workers, settings.threads or 1)))
        self._workers = cleanup.enter_context(closing(Workers(RolloutWorker, jobs, overdue)))

    def collect(self, orders: Orders) -> Collected:
        rollouts: list[Any] = [rollout for own in self._workers.call("play_remotely", orders) for rollout in own]
        columns = {key: np.concatenate([each.columns[key] for each in rollouts]) for key in rollouts[0].columns}
        starts = np.cumsum([0, *(len(each.places) for each in rollouts)]).tolist()
        for rollout, start, stop in zip(rollouts, starts, starts[1:], strict=False):
            rollout.columns = {key: column[start:stop] for key, column in columns.items()}
        return Collected(columns, rollouts, starts[:-1])


def _from(start: int, columns: Columns) -> Columns:
    return {key: column[start:] for key, column in columns.items()}

"""What the trainer asks of an algorithm, and Fogline's own algorithms in that shape, on this machine or on Ray."""

import copy
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
import torch

from fogline.agents.networks.base import Network
from fogline.agents.threads import torch_threads
from fogline.envs import Scenario
from fogline.envs.support.errors import InputError
from fogline.training.algorithms.critic import Critic
from fogline.training.algorithms.games import Games
from fogline.training.algorithms.lanes import Lanes
from fogline.training.algorithms.ppo import update
from fogline.training.algorithms.precision import multiplying_in, precision_of
from fogline.training.algorithms.reference import training as reference
from fogline.training.algorithms.reference.method import Method
from fogline.training.algorithms.rollout import Collector, Judge
from fogline.training.algorithms.samples import Samples, samples_of
from fogline.training.algorithms.schedules import epsilon_at, imitation_at, shaping_at
from fogline.training.algorithms.table import Table
from fogline.training.cluster import connect
from fogline.training.config import SELF
from fogline.training.league import Lineup, Results, summed
from fogline.training.runs.folder import Record

_LANE_ROWS = 384  # of a minibatch, at least. With fewer, the lanes would wait for the GIL.
_LANE_WORLDS = 32  # likewise


class Learner(Protocol):
    """One update is `collect`, which changes nothing that is saved, and then `learn`."""

    def collect(self, lineup: Lineup, progress: Record, spent: float) -> tuple[int, Results]:
        """The agent-steps that were played, and the results of the games that ended."""

    def learn(self, progress: Record, entropy_weight: float) -> dict[str, float]: ...


@dataclass(frozen=True)
class Round:
    """What every player is told before a rollout."""

    network: Network
    critic: Critic | None
    lineup: Lineup
    number: int
    spent: float  # the share of the budget
    imitate: bool


@dataclass(frozen=True)
class Played:
    samples: Samples
    steps: int
    results: Results
    shaped_reward: float


class Player:
    """Plays one lane's or one worker's share of the games. It opens a table when that is first needed."""

    def __init__(self, games: Games) -> None:
        self._games, self._spare = games, games.apart()
        self._tables: dict[tuple[Scenario, str], Table] = {}
        self._collector = Collector(games.config.horizon, games.seed)

    def play(self, round: Round) -> Played:
        portions, played = self._games.portions(round.number), []
        for place, (scenario, portion) in enumerate(portions.items()):
            # Each scenario meets another opponent, so that one update sees several.
            each = self._play(round, scenario, portion, round.lineup.turn(round.number + place))
            if len(portions) == 1:
                return each
            played.append(replace(each, samples=each.samples.part()))  # The collector reuses its arrays.
        steps, results = sum(each.steps for each in played), summed(each.results for each in played)
        shaped = float(np.mean([each.shaped_reward for each in played]))
        return Played(Samples.joined([each.samples for each in played]), steps, results, shaped)

    def play_remotely(self, round: Round) -> Played:
        """With only the samples that count."""
        with torch_threads(self._games.threads):
            played = self.play(round)
        return replace(played, samples=played.samples.part())

    def _play(self, round: Round, scenario: Scenario, portion: float, lineup: Lineup) -> Played:
        games, config = self._games, self._games.config
        if (key := (scenario, lineup.kind)) not in self._tables:
            own, seed = self._spare.apart() if self._tables else games, games.seed + len(self._tables)
            self._tables[key] = Table(own, scenario, lineup.kind == SELF and SELF in lineup.networks, seed, portion)
        table = self._tables[key]
        table.seat(lineup)
        judge, sampled = Judge(round.critic), samples_of
        if isinstance(round.critic, Method):
            judge, sampled = (
                reference.MethodJudge(round.critic, epsilon_at(config, round.spent)),
                reference.team_samples,
            )
        rollout = self._collector.collect(table, round.network, judge, round.imitate)
        samples = sampled(rollout, config, shaping_at(config, round.spent))
        return Played(samples, rollout.merits.size, table.take_results(), float(rollout.shaped.mean()))


class LaneLearner:
    """Collects with a Player in each lane here, or with one on each Ray worker, and updates in the lanes here.

    It stops waiting for Ray's CPUs once `overdue()`.
    """

    def __init__(
        self,
        games: Games,
        network: Network,
        critic: Critic | None,
        optimizer: torch.optim.Optimizer,
        cleanup: ExitStack,
        overdue: Callable[[], bool],
    ) -> None:
        self._config = config = games.config
        self._network, self._critic, self._optimizer = network, critic, optimizer
        self._rng = np.random.default_rng([games.seed, 3])
        self._played: list[Played] = []
        self._precision = precision_of(config, network.device)
        count = min(games.threads, config.minibatch // _LANE_ROWS, games.worlds(1) // _LANE_WORLDS)
        count = count if count and network.device.type == "cpu" and games.can_be_copied() else 1
        cleanup.enter_context(torch_threads(games.threads // count))
        self._lanes = cleanup.enter_context(closing(Lanes(count)))
        if config.ray is None:
            first, *others = games.split(count, games.threads // count)
            self._players = [Player(each) for each in (first, *map(Games.apart, others))]
            return
        cleanup.enter_context(connect(config.ray))
        from fogline.training.cluster.jobs import Workers, cpus

        if config.workers > min(max(cpus(), 1), games.worlds(1)):  # An empty cluster may yet grow.
            raise InputError(
                f"{config.workers} workers need a CPU and a world each, "
                f"but Ray has {cpus()} CPUs and the run has {games.worlds(1)} worlds"
            )
        jobs = games.split(config.workers, config.threads or 1)
        self._workers = cleanup.enter_context(closing(Workers(Player, jobs, overdue)))

    def collect(self, lineup: Lineup, progress: Record, spent: float) -> tuple[int, Results]:
        imitate = imitation_at(self._config, progress.steps) > 0
        round = Round(self._network, self._critic, lineup, progress.updates, spent, imitate)
        with multiplying_in(self._precision, self._network):
            if self._config.ray is None:
                self._played = self._lanes.map(lambda player: player.play(round), self._players)
            else:
                critic = round.critic and copy.deepcopy(round.critic).cpu()
                round = replace(round, network=copy.deepcopy(round.network).cpu(), critic=critic)
                self._played = self._workers.call("play_remotely", round)
        return sum(each.steps for each in self._played), summed(each.results for each in self._played)

    def learn(self, progress: Record, entropy_weight: float) -> dict[str, float]:
        shares = [each.samples for each in self._played]
        if self._config.ray is not None:
            whole = Samples.joined(shares)
            parts = np.array_split(np.arange(whole.sequences.shape[1]), self._lanes.count)
            shares = [whole.part(sequences) for sequences in parts if len(sequences)]
        common = self._optimizer, shares, self._config, self._rng, self._lanes
        with multiplying_in(self._precision, network := self._network):
            if isinstance(self._critic, Method):
                losses = reference.update(network, self._critic, *common, entropy_weight=entropy_weight)
            else:
                pull = imitation_at(self._config, progress.steps)
                losses = update(network, self._critic, *common, entropy_weight=entropy_weight, imitation_weight=pull)
        return {**losses, "shaped_reward": float(np.mean([each.shaped_reward for each in self._played]))}

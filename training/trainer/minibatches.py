"""The samples of one update on the network's device, and their random order."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from fogline.agents.networks.base import Network
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import InputError
from fogline.training.algorithms.base import Algorithm
from fogline.training.rollouts.batch import Batch, Key
from fogline.training.rollouts.collector import Collected


class Minibatch(NamedTuple):
    """`shards` are the parts of the `whole` that the threads take, side by side."""

    whole: Batch
    shards: list[Batch]
    ticks: int


@dataclass(frozen=True)
class Samples:
    """A sequence is one unit's rows, tick by tick, if the network has memory. Otherwise it is a single row."""

    columns: dict[Key, Tensor]
    sequences: Array  # (ticks, sequences) of rows
    groups: Array  # (sequences,), ascending from 0: those that stay together, as a team's do with `whole_teams`
    whole_teams: bool

    @classmethod
    def of(cls, collected: Collected, algorithm: Algorithm, network: Network) -> "Samples":
        sequences = []
        for rollout, start in zip(collected.rollouts, collected.starts, strict=True):
            rollout.columns["team"] += start  # It now points into the common columns.
            rows = (start + np.arange(len(rollout.places)))[algorithm.selected(rollout.columns["advantages"])]
            if len(rows) < len(rollout.places) and (network.spec.memory or algorithm.whole_teams):
                raise InputError("with memory or whole_teams, an algorithm must select every sample")
            sequences.append(rows.reshape(len(rollout.over) if network.spec.memory else 1, -1))
        joined = np.hstack(sequences)
        starts_group = collected.columns["slots"][joined[0]] == 0 if algorithm.whole_teams else np.ones(joined.shape[1])
        columns = {key: torch.from_numpy(column).to(network.device) for key, column in collected.columns.items()}
        return cls(columns, joined, np.cumsum(starts_group, dtype=np.int64) - 1, algorithm.whole_teams)

    def minibatches(self, network: Network, size: int, shards: int, rng: np.random.Generator) -> Iterator[Minibatch]:
        """One pass over them all, in minibatches of about `size` samples."""
        ticks, groups = len(self.sequences), int(self.groups[-1]) + 1
        count = max(1, min(round(self.sequences.size / size), groups))
        shards = min(shards, groups // count)
        # Each group goes to one shard of one minibatch, where the sequences keep their order.
        shard_of_group = (rng.permutation(groups) % (count * shards)).astype(np.min_scalar_type(count * shards))
        shard_of = shard_of_group[self.groups]
        rows = torch.from_numpy(self.sequences[:, shard_of.argsort(kind="stable")]).to(network.device)
        row_ends, group_ends = (np.cumsum([0, *np.bincount(each)]).tolist() for each in (shard_of, shard_of_group))

        def batch(first: int, stop: int) -> Batch:
            teams = ticks * (group_ends[stop] - group_ends[first]) if self.whole_teams else None
            return Batch(self.columns, rows[:, row_ends[first] : row_ends[stop]].contiguous(), network, teams)

        for first in range(0, count * shards, shards):
            parts = [batch(shard, shard + 1) for shard in range(first, first + shards)]
            yield Minibatch(batch(first, first + shards), parts, ticks)

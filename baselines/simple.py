"""The two policies that make no plans: `idle` and `random`."""

import numpy as np

from fogline.baselines.common.naming import StockName
from fogline.envs.arena import TeamWorldState
from fogline.envs.support.columns import Array


class Idle:
    """Does nothing."""

    name = StockName("idle-v0")

    def act(self, state: TeamWorldState) -> Array:
        return np.zeros(state.shape, np.int64)


class Random:
    """Picks uniformly among the legal actions."""

    name = StockName("random-v0")

    def __init__(self, seed: int = 0) -> None:
        self.seed = seed

    def act(self, state: TeamWorldState) -> Array:
        legal = np.ascontiguousarray(state.legal)
        choice = (state.random(self.seed) * np.bitwise_count(legal)).astype(np.uint8)
        # A binary search for the legal action that has `choice` legal actions before it.
        action = np.zeros(state.shape, np.uint64)
        for stride in (32, 16, 8, 4, 2, 1):
            before = np.bitwise_count(legal << (64 - stride - action))
            action += (before <= choice) * np.uint64(stride)
        return action.astype(np.int64)

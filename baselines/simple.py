"""The two policies that make no plans: `idle` and `random`."""

import numpy as np

from fogline.baselines.common.naming import StockName
from fogline.envs.actions import CAST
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
        plain, casts = state.legal & np.uint64((1 << CAST) - 1), np.ascontiguousarray(state.casts)
        count = np.bitwise_count(plain)
        choice = (state.random(self.seed) * (count + np.bitwise_count(casts))).astype(np.uint8)
        is_cast = choice >= count
        bits, choice = np.where(is_cast, casts, plain), choice - count * is_cast
        # A binary search for the set bit that has `choice` set bits before it.
        place = np.zeros(state.shape, np.uint64)
        for stride in (32, 16, 8, 4, 2, 1):
            before = np.bitwise_count(bits << (64 - stride - place))
            place += (before <= choice) * np.uint64(stride)
        return place.astype(np.int64) + CAST * is_cast

"""Seeded draws that are the same on every machine.

All come from `random.Random.random`, the one stream that Python promises never to change.
"""

import random
from collections.abc import Iterable, Mapping
from typing import TypeVar

Item = TypeVar("Item")


class Dice:
    def __init__(self, seed: str) -> None:
        self._uniform = random.Random(seed).random

    def between(self, low: int, high: int) -> int:
        """A whole number, both ends included."""
        return low + int(self._uniform() * (high - low + 1))

    def chance(self, percent: int) -> bool:
        return self.between(1, 100) <= percent

    def pick(self, weights: Mapping[Item, int]) -> Item:
        """One of the keys, each as often as its weight says."""
        left = self.between(1, sum(weights.values()))
        return next(item for item, weight in weights.items() if (left := left - weight) <= 0)

    def several(self, weights: Mapping[Item, int], count: int) -> list[Item]:
        """So many different keys."""
        picked: list[Item] = []
        for _ in range(count):
            picked.append(self.pick({item: weight for item, weight in weights.items() if item not in picked}))
        return picked

    def shuffled(self, items: Iterable[Item]) -> list[Item]:
        return sorted(items, key=lambda _: self._uniform())

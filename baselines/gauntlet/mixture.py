"""`tricks-v0`: another trick with other parameters in every game, to train against."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from fogline.baselines.common.naming import StockName
from fogline.baselines.gauntlet.playing import play
from fogline.baselines.gauntlet.searched import likeness, searched
from fogline.baselines.gauntlet.trick import Trick, parameters
from fogline.baselines.gauntlet.tricks import TRICKS
from fogline.baselines.gauntlet.view import Settings, Style
from fogline.envs.arena import TeamWorldState
from fogline.envs.support import rng
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import whole_number

_PURPOSE = 0x7A1C << 32  # sets these draws apart from those of `state.random`
_DIE = 21  # bits, so that one draw makes three dice
_FACES = np.uint64(2**_DIE - 1)


@dataclass(frozen=True, kw_only=True)
class Mixture(Trick):
    """In each world, the orders of one of `tricks`."""

    tricks: tuple[Trick, ...]
    chosen: Array  # (worlds,)

    def _settings(self, worlds: int) -> Array:
        return np.array([trick._settings(worlds) for trick in self.tricks])[self.chosen, np.arange(worlds)]


class RandomTricks:
    """Draws from the game's key, so a game has the same trick in any batch. It never draws a searched trick."""

    name = StockName("tricks-v0")

    def __init__(self, *, seed: int = 0) -> None:
        self.seed = whole_number("seed", seed, 0)

    def act(self, state: TeamWorldState) -> Array:
        return play(state, self.seed, *self.draw(state.key, likeness(state.rules.scenario)))

    def draw(self, keys: Array, scenario: str) -> tuple[Array, Array]:
        """The Style and the Settings of the games with these keys."""
        bits = rng.draws(rng.draws(keys, _PURPOSE, self.seed % 2**64), 0)
        which, style, own = ((bits >> np.uint64(_DIE * number) & _FACES).astype(np.intp) for number in range(3))
        styles, (settings, starts, counts), kind = _styles(), _settings(scenario), which * len(TRICKS) >> _DIE
        return styles.take(style * len(styles) >> _DIE), settings.take(starts[kind] + (own * counts[kind] >> _DIE))


@cache
def _styles() -> Array:
    """Every combination of the parameters that all tricks have."""
    return _combinations(Style.dtype, parameters(Trick), [])


@cache
def _settings(scenario: str) -> tuple[Array, Array, Array]:
    """Every combination of each trick's own parameters but the searched ones, where each trick's begin, and how many.

    To differ in a shared parameter is not enough, as it may do nothing: `lead`, where there is no zone.
    """
    parts = []
    for trick, kind in TRICKS.items():
        own = {name: values for name, values in parameters(kind).items() if name not in parameters(Trick)}
        found = [tuple(each[trick][name] for name in own) for each in searched()[scenario].values()]
        parts.append(_combinations(Settings.dtype, own, found))
        parts[-1]["kind"] = kind._KIND
    counts = np.array([len(part) for part in parts])
    return np.concatenate(parts, dtype=Settings.dtype), counts.cumsum() - counts, counts


def _combinations(dtype: Any, ranges: dict[str, range], but: list[tuple[int, ...]]) -> Array:
    rows = np.stack(np.meshgrid(*ranges.values(), indexing="ij"), axis=-1).reshape(-1, len(ranges))
    for row in but:
        rows = rows[(rows != row).any(axis=1)]
    records = np.zeros(len(rows), dtype)
    for name, column in zip(ranges, rows.T, strict=True):
        records[name] = column
    return records

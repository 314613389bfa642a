"""Which games a match plays: their seeds, the teams that the first policy holds in each, and its ally."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

# Sets evaluation's games apart from those of an arena that was given the same seed for training.
STREAM = 0xE7A1


@dataclass(frozen=True)
class Schedule:
    """The games of a match. They depend on nothing but the arguments of `make_schedule`."""

    seeds: np.ndarray  # (games,) each game's own seed
    seats: np.ndarray  # (games, teams) True where the first policy plays
    allies: np.ndarray  # (games,) the index of its ally; 0 if it has none

    def rounds(self, names: Sequence[str]) -> Iterator[np.ndarray]:
        """The games of each arrangement and ally, in the order in which the policies of these names meet them.

        A seed has another place in each arrangement and each pairing, so that a row doesn't tell which game it is.
        """
        _, arrangement = np.unique(~self.seats, axis=0, return_inverse=True)
        for index, ally in np.unique(np.column_stack([arrangement, self.allies]), axis=0).tolist():
            games = np.flatnonzero((arrangement == index) & (self.allies == ally))
            if arrangement.max() == 0:
                yield games
                continue
            # The same two shuffles for each arrangement, with a shift between them that moves every game.
            dice = np.random.default_rng([self.seeds[0], zlib.crc32(ascii(sorted(names)).encode())])
            yield dice.permutation(np.roll(dice.permutation(games), index))


def make_schedule(
    teams: int, games: int, seed: int, swap_sides: bool = True, held: Sequence[int] | None = None, allies: int = 0
) -> Schedule:
    """Each seed in every arrangement, until there are `games`, rounded up so that every game has its opposite.

    With `held`, the first policy plays those teams in every game. The seeds take its `allies` in turn.
    """
    options = arrangements(teams) if swap_sides else arrangements(teams)[:1]
    if held is not None:
        options = np.isin(np.arange(teams), held)[None]
    index = np.arange(games + games % 2 if len(options) > 1 else games)
    groups, arrangement = np.divmod(index, len(options))
    # 48 bits, so that a seed survives JSON and spreadsheets.
    seeds = np.random.SeedSequence([seed, STREAM]).generate_state(int(groups[-1]) + 1, np.uint64) >> np.uint64(16)
    return Schedule(seeds.astype(np.int64)[groups], options[arrangement], groups % max(allies, 1))


def arrangements(teams: int) -> np.ndarray:
    """(arrangements, teams): every way to hold half the seats, each followed by its opposite."""
    halves = [np.isin(np.arange(teams), chosen) for chosen in combinations(range(teams), teams // 2)]
    if teams % 2 == 0:
        halves = [half for half in halves if half[0]]
    return np.array([seats for half in halves for seats in (half, ~half)])

"""The ActionOracle: how often each Action followed each two others."""

import glob
import os
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Self

import numpy as np
from filelock import FileLock, Timeout

from fogline.baselines.phantom import oracle_file
from fogline.baselines.phantom.oracle_file import OracleFile, Triple, clean_key, is_weight, plain
from fogline.envs.support.errors import InputError, whole_number
from fogline.envs.support.files import user_path, write_atomically
from fogline.envs.support.signals import uninterrupted

_LOCK_SECONDS = 60


class ActionOracle:
    """Weights for sequences of three Actions: how often each Action followed each two others.

    It has no Locations, so it serves on any map. Actions are named by their text keys, such as `"run"` or
    `"cast:smite"`, so renumbering the game's actions changes nothing. `ActionOracle()` is empty, and `len(oracle)` is
    its number of sequences. It can also be imported from `fogline.baselines`.

    Its file is JSON:

    ```json
    {"format": "fogline-oracle", "version": 1, "weights": {"run": {"interact": {"sneak": 1}}}}
    ```

    - A file may be written by hand. A byte-order mark, CRLF, any letter case and `3.0` for 3 are fine. `format`,
      `version` and the `weights` wrapper may be left out. Repeated keys add up.
    - Actions that a scenario doesn't have are kept in the file, and skipped in choosing.
    - A negative or non-numeric weight, wrong nesting, invalid JSON or a newer version raises `InputError`, which names
      the place. Such a file is never overwritten.
    """

    def __init__(self) -> None:
        self._weights: dict[Triple, float] = {}
        self._extras: dict[str, object] = {}
        self._stored: dict[Path, dict[Triple, float]] = {}  # the share of _weights that each file already has
        self._revision = 0

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Return the oracle in the JSON file at `path`. A missing or damaged file raises `InputError`."""
        content = oracle_file.read(user_path(path))
        oracle = cls()
        oracle._weights, oracle._extras = content.weights, content.extras
        oracle._stored[user_path(path).resolve()] = dict(content.weights)
        return oracle

    def save(self, path: str | os.PathLike[str]) -> None:
        """Add to a file whatever this oracle has not yet read from it or written to it.

        What others saved there stays, so recorders can share a file. To start afresh, delete the file. It is written
        atomically, and under the lock `.FILE.lock` beside it.

        Args:
            path: The JSON file. It is made if there is none.

        Raises:
            InputError: If the file is damaged, or another program holds the lock for a minute. The file is not changed.
        """
        target = user_path(path).resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            # A signal between the write and the note of it would have the next save count everything twice.
            with uninterrupted(), FileLock(target.with_name(f".{target.name}.lock"), timeout=_LOCK_SECONDS):
                self._merge_into(target)
        except Timeout:
            raise InputError(f"{path} was not saved: another program has held its lock for a minute") from None

    def record(self, first: str, second: str, third: str, weight: float = 1) -> None:
        """Add to the weight of a sequence.

        Args:
            first: The key of the Action before last.
            second: The key of the last Action.
            third: The key of the Action that followed them.
            weight: How much to add, 0 or more.
        """
        amount = weight.item() if isinstance(weight, np.generic) else weight
        if not is_weight(amount):
            raise InputError(f"a weight must be a number of 0 or more, not {weight!r}")
        triple = clean_key(first), clean_key(second), clean_key(third)
        self._weights[triple] = self._weights.get(triple, 0) + amount
        self._revision += 1

    def weight(self, first: str, second: str, third: str) -> float:
        """Return the weight of the Action `third` after `first` and `second`, or 0 if it has none."""
        return plain(self._weights.get((clean_key(first), clean_key(second), clean_key(third)), 0))

    def choose(
        self, first: str, second: str, available: Iterable[str], rng: np.random.Generator | None = None
    ) -> str | None:
        """Choose the next Action: the heaviest of those available, at random among equals.

        Args:
            first: The key of the Action before last.
            second: The key of the last Action.
            available: The keys to choose among.
            rng: The generator that breaks ties. By default it is a new, unseeded one.

        Returns:
            A key, or None if none of those available has any weight.
        """
        if isinstance(available, str):
            raise InputError(f"available must be a collection of keys, such as {{{available!r}}}")
        # Sorted, because a set's order changes from process to process and a seeded choice must not.
        keys = sorted(set(map(clean_key, available)))
        best = np.flatnonzero(_heaviest(np.array([[self.weight(first, second, key) for key in keys]], float)))
        return keys[best[(rng or np.random.default_rng()).integers(len(best))]] if len(best) else None

    def commonest(self, count: int | None = None) -> list[tuple[Triple, float]]:
        """List the heaviest sequences.

        Args:
            count: How many to list. By default it is all of them.

        Returns:
            Pairs `((first, second, third), weight)`, heaviest first.
        """
        limit = None if count is None else whole_number("the number of sequences", count, 1)
        ranked = sorted(self._weights.items(), key=lambda entry: (-entry[1], entry[0]))
        return [(triple, plain(weight)) for triple, weight in ranked[:limit]]

    def __len__(self) -> int:
        return len(self._weights)

    def __repr__(self) -> str:
        return f"<ActionOracle of {len(self)} sequences>"

    def _merge_into(self, target: Path) -> None:
        exists = target.exists()
        content = oracle_file.read(target) if exists else OracleFile()
        stored = self._stored.get(target, {}) if exists else {}
        news = {
            triple: weight - stored.get(triple, 0)
            for triple, weight in self._weights.items()
            if weight != stored.get(triple)
        }
        if exists and not news:
            return
        for triple, gain in news.items():
            content.weights[triple] = content.weights.get(triple, 0) + gain
        content.extras = self._extras | content.extras
        for draft in target.parent.glob(f".{glob.escape(target.name)}.????????.tmp"):
            draft.unlink(missing_ok=True)  # left by a recorder that was killed: under the lock nobody else writes
        write_atomically(target, oracle_file.render(content))
        self._stored[target] = dict(self._weights)


class OracleTable:
    """An oracle as an array over a list of keys, for choosing in batches. Other keys are skipped."""

    def __init__(self, oracle: ActionOracle, keys: Sequence[str]) -> None:
        self._oracle = oracle
        self._index = {key: index for index, key in enumerate(keys)}
        self._revision = -1
        self._ranks = np.zeros((len(keys),) * 3, np.int16)

    def choose(self, first: np.ndarray, second: np.ndarray, available: np.ndarray, draws: np.ndarray) -> np.ndarray:
        """As ActionOracle.choose for n agents: indices (n,), `available` (n, keys), draws in [0, 1). -1 is none."""
        if self._revision != self._oracle._revision:
            self._compile()
        keys = len(self._index)
        ranks = self._ranks.reshape(-1, keys).T.take(first * keys + second, axis=1)
        return pick(_heaviest((ranks * available.T).T), draws)  # with the agents adjacent, for long loops

    def _compile(self) -> None:
        weights = np.zeros(self._ranks.shape)
        for triple, weight in self._oracle._weights.items():
            if all(key in self._index for key in triple):
                weights[tuple(self._index[key] for key in triple)] = weight
        # Only the order within a row matters, and small integers are quicker to compare than exact weights.
        for first, second in np.argwhere(weights.any(axis=2)):
            row = weights[first, second]
            self._ranks[first, second] = np.searchsorted(np.unique(np.append(row, 0)), row)
        self._revision = self._oracle._revision


def _heaviest(weights: np.ndarray) -> np.ndarray:
    """The choices that an oracle allows in each row of `weights` (n, keys): the heaviest, if they weigh anything."""
    return (weights == weights.max(axis=1, keepdims=True, initial=0)) & (weights > 0)


def pick(allowed: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """For each row of `allowed` (n, k), a true column, evenly by `draws` (n,) in [0, 1); -1 where there is none."""
    running = allowed.T.astype(np.int32, order="C")
    for before, row in pairwise(running):  # `cumsum` would take one agent at a time.
        row += before
    total = running[-1]
    wanted = (draws * total.astype(draws.dtype)).astype(np.int32)
    return np.where(total > 0, (running <= wanted).sum(axis=0, dtype=np.int16), -1)

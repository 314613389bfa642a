"""StateHistory: which States followed each two others, for one player with one kit on one map."""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from fogline.baselines.phantom.state import STATE_BITS, State, decode, encode, exist, key_place, rekey
from fogline.envs.support.archive import ArchiveFormat
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import InputError, whole_number

_FILE = ArchiveFormat("file of histories", "fogline-histories", version=1)
CAPACITY = 20_000
MAX_HISTORIES = 1024
_SCATTER = np.uint64(0x9E3779B97F4A7C15)  # Fibonacci hashing
_CROWDED = -1  # a bucket that several numbers share


class TripleIndex:
    """Rows of three State codes, sorted for many askers at once. Bits above a first State's keep histories apart."""

    def __init__(self, triples: Array) -> None:
        first, second, third = triples.astype(np.int64, copy=False).T
        firsts, first_at = np.unique(first, return_inverse=True)
        pairs, self.pair_of_row = np.unique(first_at << STATE_BITS | second, return_inverse=True)
        entries, self._counts = np.unique(self.pair_of_row << STATE_BITS | third, return_counts=True)
        self.seconds, self.thirds = ((each & (1 << STATE_BITS) - 1).astype(np.int32) for each in (pairs, entries))
        self._first_starts = np.searchsorted(pairs >> STATE_BITS, np.arange(len(firsts) + 1))
        self._pair_starts = np.searchsorted(entries >> STATE_BITS, np.arange(len(pairs) + 1))
        self._firsts, self._pairs = _Finder(firsts), _Finder(pairs)

    def pair(self, first: Array, second: Array) -> Array:
        """The number of each asker's two States as a pair, or -1 if nothing followed them."""
        return self._pairs.find(self._firsts.find(first) << STATE_BITS | second)  # An unknown first stays negative.

    def after(self, pair: Array) -> tuple[Array, Array, Array]:
        """For every State that followed each asker's pair: the asker, that State, and how often it did."""
        asker, entry = _spread(self._pair_starts, pair)
        return asker, self.thirds.take(entry), self._counts.take(entry)

    def under(self, first: Array) -> tuple[Array, Array]:
        """For every pair that begins with each asker's State: the asker, and the pair's number."""
        return _spread(self._first_starts, self._firsts.find(first))


class StateHistory:
    """Which States followed each two others, for one player with one kit on one map.

    `len(history)` is its number of entries, each of which is three States in a row.

    Args:
        capacity: How many entries it keeps. Beyond that, the oldest are dropped.
    """

    def __init__(self, capacity: int = CAPACITY) -> None:
        self.capacity = whole_number("a history's capacity", capacity, 1)
        self._keys: list[str] = []
        self._triples = np.zeros((0, 3), np.int32)  # State codes, oldest first
        self._revision = 0

    def record(self, first: State, second: State, third: State) -> None:
        """Add an entry: the State `third` followed the States `first` and `second`."""
        keys: list[str] = []
        self._extend(np.array([[encode(state, keys) for state in (first, second, third)]]), keys)

    def after(self, first: State, second: State) -> list[State]:
        """Return the States that followed `first` and `second`: oldest first, and once for each time that they did."""
        keys, index = list(self._keys), self._index
        pair = index.pair(np.array([encode(first, keys)]), np.array([encode(second, keys)]))
        return [decode(code, keys) for code in self._triples[index.pair_of_row == pair, 2]]

    def keys_under(self, state: State) -> list[State]:
        """Return the States that came next after `state`, each once. The `history keys` fall-back picks among them."""
        keys, index = list(self._keys), self._index
        nexts = self._triples[np.isin(index.pair_of_row, index.under(np.array([encode(state, keys)]))[1]), 1]
        return [decode(code, keys) for code in dict.fromkeys(nexts.tolist())]

    def __len__(self) -> int:
        return len(self._triples)

    def __repr__(self) -> str:
        return f"<StateHistory of {len(self)} entries>"

    @cached_property
    def _index(self) -> TripleIndex:
        return TripleIndex(self._triples)

    def _extend(self, triples: np.ndarray, keys: Sequence[str]) -> None:
        places = np.array([key_place(key, self._keys) for key in keys])
        self._triples = np.concatenate([self._triples, rekey(triples, places)])[-self.capacity :]
        self._revision += 1
        vars(self).pop("_index", None)


class Owner(NamedTuple):
    """Whose history it is. `map` is the fingerprint of the map as the player's team saw it."""

    player: str
    kit: str
    map: int


class Histories(Mapping[Owner, StateHistory]):
    """A `StateHistory` for each player, kit and map, and the file that stores them.

    It is a read-only mapping, whose keys are named tuples `(player, kit, map)`. It holds at most 1,024 histories:
    beyond that, the one that has gone longest unchanged is dropped.

    Args:
        capacity: How many of its latest entries each history keeps. By default it is 20,000.
    """

    def __init__(self, capacity: int = CAPACITY) -> None:
        self.capacity = whole_number("a history's capacity", capacity, 1)
        self._histories: dict[Owner, StateHistory] = {}

    def of(self, player: str, kit: str, map: int) -> StateHistory:
        """Get a history to add to. An empty one is made if there is none.

        Args:
            player: The label of whoever played.
            kit: The name of the kit.
            map: The fingerprint of the map as the player's team had it, as in the `map` of this mapping's keys.

        Returns:
            The history itself, and not a copy.
        """
        owner = Owner(player, kit, int(map))
        self._histories[owner] = self._histories.pop(owner) if owner in self else StateHistory(self.capacity)
        if len(self) > MAX_HISTORIES:
            del self._histories[next(iter(self))]
        return self._histories[owner]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write them all to `path`, atomically, as a versioned NumPy archive without pickles.

        If the file's name ends in `.npz`, the policy `phantom:PATH` plays by it.
        """
        entries = [{**owner._asdict(), "keys": history._keys} for owner, history in self.items()]
        arrays = {f"arr_{index}": history._triples for index, history in enumerate(self.values())}
        _FILE.write(path, {"capacity": self.capacity, "histories": entries}, arrays)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Return the histories in the file at `path`, which `save` wrote. A damaged file raises `InputError`."""
        with _FILE.read(path) as (header, arrays):
            histories = cls(header["capacity"])
            for index, entry in enumerate(header["histories"]):
                triples, keys, player, kit = arrays[f"arr_{index}"], entry["keys"], entry["player"], entry["kit"]
                if not (isinstance(keys, list) and isinstance(player, str) and isinstance(kit, str)):
                    raise InputError(f"history {index} must name its player, its kit and a list of Actions")
                if triples.dtype.kind != "i" or triples.shape[1:] != (3,):
                    raise InputError(f"history {index} is not rows of three States")
                if not exist(triples, keys).all():
                    raise InputError(f"history {index} holds a State that does not exist")
                history = histories.of(player, kit, entry["map"])
                if len(triples):
                    history._extend(triples, keys)
        return histories

    def __getitem__(self, owner: Owner) -> StateHistory:
        return self._histories[owner]

    def __iter__(self) -> Iterator[Owner]:
        return iter(self._histories)

    def __len__(self) -> int:
        return len(self._histories)


class _Finder:
    """Finds numbers in a sorted table. A hash answers most askers at once, since a binary search for each is slow."""

    def __init__(self, table: Array) -> None:
        self._table, self._bits = table, len(table).bit_length() + 2
        buckets, places = self._bucket(table), np.arange(len(table), dtype=np.int32)
        self._places = np.zeros(1 << self._bits, np.int32)
        self._places[buckets] = places
        self._places[buckets[self._places[buckets] != places]] = _CROWDED

    def find(self, wanted: Array) -> Array:
        """The place of each wanted number, or -1."""
        if not len(self._table):
            return np.full(len(wanted), -1)
        at = self._places.take(self._bucket(wanted)).astype(np.int64)
        crowded = np.flatnonzero(at == _CROWDED)
        at[crowded] = np.searchsorted(self._table, wanted.take(crowded))
        return (at + 1) * (self._table.take(at, mode="clip") == wanted) - 1

    def _bucket(self, numbers: Array) -> Array:
        return (numbers.astype(np.uint64) * _SCATTER >> np.uint64(64 - self._bits)).view(np.int64)


def _spread(starts: Array, lists: Array) -> tuple[Array, Array]:
    """For every entry of the list that each asker names (-1 for none): the asker, and the entry's place."""
    begin = starts[lists]
    length = (starts[lists + 1] - begin) * (lists >= 0)
    asker = np.repeat(np.arange(len(lists)), length)
    return asker, np.arange(len(asker)) + (begin - length.cumsum() + length).take(asker)

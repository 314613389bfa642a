"""StateHistory: which States followed each two others, for one player with one kit on one map."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from fogline.baselines.phantom.state import (
    NOWHERE,
    State,
    action_of,
    decode,
    encode,
    key_place,
    location_of,
    rekey,
)
from fogline.envs.support.archive import ArchiveFormat
from fogline.envs.support.errors import InputError, whole_number

_FILE = ArchiveFormat("file of histories", "fogline-histories", version=1)
CAPACITY = 20_000
MAX_HISTORIES = 1024


class StateHistory:
    """State -> next State -> list of the States that followed those two. It keeps the latest `capacity` entries."""

    def __init__(self, capacity: int = CAPACITY) -> None:
        self.capacity = whole_number("a history's capacity", capacity, 1)
        self._keys: list[str] = []
        self._triples = np.zeros((0, 3), np.int32)  # State codes, oldest first
        self._revision = 0

    def record(self, first: State, second: State, third: State) -> None:
        """Note that `third` followed `first` and `second`."""
        keys: list[str] = []
        self._extend(np.array([[encode(state, keys) for state in (first, second, third)]]), keys)

    def after(self, first: State, second: State) -> list[State]:
        """The States that followed those two, oldest first, once for each time they did."""
        keys = list(self._keys)
        rows = (self._triples[:, :2] == [encode(first, keys), encode(second, keys)]).all(axis=1)
        return [decode(code, keys) for code in self._triples[rows, 2]]

    def keys_under(self, state: State) -> list[State]:
        """The States that came next after `state`, each once."""
        keys = list(self._keys)
        nexts = self._triples[self._triples[:, 0] == encode(state, keys), 1]
        return [decode(code, keys) for code in dict.fromkeys(nexts.tolist())]

    def __len__(self) -> int:
        return len(self._triples)

    def __repr__(self) -> str:
        return f"<StateHistory of {len(self)} entries>"

    def _extend(self, triples: np.ndarray, keys: Sequence[str]) -> None:
        places = np.array([key_place(key, self._keys) for key in keys])
        self._triples = np.concatenate([self._triples, rekey(triples, places)])[-self.capacity :]
        self._revision += 1


class Owner(NamedTuple):
    """Whose history it is. `map` is the fingerprint of the map as the player's team saw it."""

    player: str
    kit: str
    map: int


class Histories(Mapping[Owner, StateHistory]):
    """StateHistories by Owner, and their file. Past 1,024 of them, the one longest unchanged is dropped."""

    def __init__(self, capacity: int = CAPACITY) -> None:
        self.capacity = whole_number("a history's capacity", capacity, 1)
        self._histories: dict[Owner, StateHistory] = {}

    def of(self, player: str, kit: str, map: int) -> StateHistory:
        """That history, to be added to; an empty one is made if there is none."""
        owner = Owner(player, kit, int(map))
        self._histories[owner] = self._histories.pop(owner) if owner in self else StateHistory(self.capacity)
        if len(self) > MAX_HISTORIES:
            del self._histories[next(iter(self))]
        return self._histories[owner]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write them all, atomically, as a NumPy .npz archive."""
        entries = [{**owner._asdict(), "keys": history._keys} for owner, history in self.items()]
        arrays = {f"arr_{index}": history._triples for index, history in enumerate(self.values())}
        _FILE.write(path, {"capacity": self.capacity, "histories": entries}, arrays)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """The histories in a file that `save` wrote."""
        with _FILE.read(path) as (header, arrays):
            histories = cls(header["capacity"])
            for index, entry in enumerate(header["histories"]):
                triples, keys, player, kit = arrays[f"arr_{index}"], entry["keys"], entry["player"], entry["kit"]
                if not (isinstance(keys, list) and isinstance(player, str) and isinstance(kit, str)):
                    raise InputError(f"history {index} must name its player, its kit and a list of Actions")
                if triples.dtype.kind != "i" or triples.shape[1:] != (3,):
                    raise InputError(f"history {index} is not rows of three States")
                if ((triples < 0) | (location_of(triples) > NOWHERE) | (action_of(triples) >= len(keys))).any():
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

"""Knowledge with the `slots` view of it, which every TeamWorldState offers."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

from fogline.envs.knowledge.records import Knowledge
from fogline.envs.knowledge.slots import Outlook
from fogline.envs.observations.appendix import Appended, appendix_of
from fogline.envs.observations.layout import Features
from fogline.envs.observations.slots import observe, present
from fogline.envs.support.columns import Array, aligned_zeros
from fogline.envs.tables.rules import Rules

if TYPE_CHECKING:
    from fogline.envs.jit.binding import Call

_PATIENCE = 4  # After so many changes in which nobody read the features, the step stops writing them.


class Observed(Knowledge):
    """Its `views` and `appended` are the integer features, and its `observations` those scaled. The rules read neither.

    What the step has not written is written when it is first read. So call `outdate` on any change to the knowledge.
    """

    def __init__(self, rules: Rules, worlds: int, packed: bool) -> None:
        super().__init__(rules, worlds, packed)
        appendix = appendix_of(rules)
        self.lock = threading.RLock()  # Compiled code that changes the knowledge holds it.
        self._views = Features[Array]((worlds, rules.num_units), packed)
        self._appended = Appended[Array]((worlds, rules.num_units, appendix.size), packed)
        self._observations = aligned_zeros((worlds, rules.num_units, len(appendix.scales)), np.float32)
        self._has_features = self._has_observations = True  # whether they show the knowledge as it is
        self._keeps_features = np.ones(1, bool)  # whether the step writes them along with the observations
        self._changes_unread = _PATIENCE - 1  # So features that are never read take no memory.

    @property
    def packed(self) -> bool:
        return len(self._views.records) > 0

    @property
    def views(self) -> Features[Array]:
        self.update_features()
        return self._views

    @property
    def appended(self) -> Appended[Array]:
        self.update_features()
        return self._appended

    @property
    def observations(self) -> Array:
        self.update_observations()
        return self._observations

    def outdate(self, rewritten: bool = False) -> None:
        """Note that the knowledge changes. It is `rewritten` if the `writers` run in each world that does."""
        self._changes_unread += 1
        if self._changes_unread == _PATIENCE:
            self._has_features = self._keeps_features[0] = False
        self._has_observations &= rewritten
        self._has_features &= rewritten

    @contextmanager
    def hearing(self, symbols: Array | int) -> Iterator[None]:
        """For a while, these take the place of what was heard by radio."""
        kept = self.heard.symbol.copy()
        try:
            self._hear(symbols)
            yield
        finally:
            self._hear(kept)

    def _hear(self, symbols: Array | int) -> None:
        if self.rules.has_radio:
            self.heard.symbol[...] = symbols
            self.outdate()

    def update_features(self) -> None:
        self._changes_unread = 0
        if not self._has_features:
            self._write(self._observations[:0])

    def update_observations(self) -> None:
        if not self._has_observations:
            self._write(self._observations)

    def packed_features(self) -> tuple[Array, Array]:
        """The records of the fixed and the appended features, as int16 (worlds, units, features)."""
        features = self._views.records.view(np.int16).reshape(self._views.features.shape)
        return features, self._appended.records.view(np.int16)

    def writers(self, out: Array | None = None) -> "list[Call]":
        """The compiled calls that write one world's observations, or into `out`. With no rows there, its features."""
        from fogline.envs.observations.numba import appendix, slots

        out, always = self._observations if out is None else out, np.ones(1, bool)
        features, appended = self.packed_features()
        if appended.size:
            return [slots.writer(self, features, always, out[:0]), appendix.writer(self, features, appended, out)]
        return [slots.writer(self, features, self._keeps_features if len(out) else always, out)]

    def _write(self, out: Array) -> None:
        with self.lock:
            if self._has_observations if len(out) else self._has_features:  # Another thread was first.
                return
            self._keeps_features[0], self._changes_unread = True, 0
            if self.packed:
                from fogline.envs.observations.numba.writing import write_worlds

                write_worlds(self.writers(out), np.arange(len(self.masks)), self.rules.num_units, self.threads)
            else:
                self.write_in_numpy(range(self.rules.num_knowers))
            self._has_features = True
            self._has_observations |= len(out) > 0 or not self.packed

    def write_in_numpy(self, knowers: Iterable[int]) -> None:
        for knower in knowers:
            observe(Outlook(self, knower), self, self._views, self._appended)
        present(self.rules, self._views, self._appended, self._observations)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state | {"lock": threading.RLock()})

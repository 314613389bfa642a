"""The two fall-backs that read the histories, for many phantoms at once."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from fogline.baselines.phantom.history import Histories, Owner, StateHistory, TripleIndex
from fogline.baselines.phantom.sources import fingerprints
from fogline.baselines.phantom.state import NO_STATE, STATE_BITS, places_in, rekey
from fogline.envs.support.columns import Array
from fogline.envs.tables.rules import Rules

Verdict = tuple[Array, Array]  # whether each State is available to its asker, and how many steps away it is
Judge = Callable[[Array, Array], Verdict]  # of askers and States


class Reading(ABC):
    """What the histories tell of one scenario, kept up to date as they grow.

    `labels` are the players, in order. With None, all players' histories are pooled as the first one's.
    """

    def __init__(self, histories: Histories, labels: Sequence[str] | None, rules: Rules, keys: list[str]) -> None:
        self._histories, self._rules, self._keys = histories, rules, keys
        self._labels = None if labels is None else {label: place for place, label in enumerate(labels)}
        self._revisions: object = None

    def refresh(self) -> bool:
        """Catch up with the histories. False if none of them fits."""
        revisions = [(id(history), history._revision) for history in self._histories.values()]
        if revisions != self._revisions:
            self._tells, self._revisions = self._compile(), revisions
        return self._tells

    def _fitting(self) -> Iterator[tuple[int, int, Owner, StateHistory]]:
        """The histories of these players and this scenario's kits, each after the place of its player and its kit."""
        for owner, history in self._histories.items():
            label = 0 if self._labels is None else self._labels.get(owner.player)
            if label is not None and owner.kit in self._rules.kit_names:
                yield label, self._rules.kit_names.index(owner.kit), owner, history

    @abstractmethod
    def _compile(self) -> bool:
        """Read the histories anew, and tell whether they held anything of use."""


class Recall(Reading):
    """The histories of one scenario's maps. A shelf is one player's history for one kit and board."""

    def shelf(self, label: Array, kit: Array, board: Array) -> Array:
        return (label.astype(np.int64) * len(self._rules.kit_names) + kit) * len(self._rules.terrain) + board

    def after(self, shelf: Array, first: Array, second: Array, judge: Judge, draws: Array) -> Array:
        """One of the available States that followed each asker's last two, as often as it did; else NO_STATE."""
        asker, states, counts = self._index.after(self._index.pair(shelf << STATE_BITS | first, second))
        return _draw(asker, states, counts * judge(asker, states)[0], draws)

    def under(self, shelf: Array, last: Array, judge: Judge, draws: Array) -> Array:
        """The nearest available State among the keys under each asker's last one, at random among equals."""
        asker, pair = self._index.under(shelf << STATE_BITS | last)
        states = self._index.seconds.take(pair)
        available, way = judge(asker, states)
        kept = np.flatnonzero(available)
        asker, states, way = asker.take(kept), states.take(kept), way.take(kept)
        nearest = np.full(len(shelf), np.iinfo(way.dtype).max, way.dtype)
        np.minimum.at(nearest, asker, way)
        return _draw(asker, states, way == nearest[asker], draws)

    def _compile(self) -> bool:
        boards = {fingerprint: board for board, fingerprint in enumerate(fingerprints(self._rules).tolist())}
        parts = [np.zeros((0, 3), np.int64)]
        for label, kit, owner, history in self._fitting():
            if owner.map in boards:
                place = label, kit, boards[owner.map]
                triples = rekey(history._triples, places_in(history._keys, self._keys)).astype(np.int64)
                triples = triples[(triples != NO_STATE).all(axis=1)]  # Actions that this game lacks are skipped.
                triples[:, 0] |= self.shelf(*map(np.array, place)) << STATE_BITS
                parts.append(triples)
        self._index = TripleIndex(np.concatenate(parts))
        return len(self._index.thirds) > 0


def _draw(asker: Array, states: Array, weight: Array, draws: Array) -> Array:
    """For each asker, one of its `states`, as likely as its whole `weight`; NO_STATE if they weigh nothing."""
    totals = np.bincount(asker, weight, len(draws)).astype(np.int64)
    found = np.flatnonzero(totals)
    marks = (totals.cumsum() - totals)[found] + (draws[found].astype(float) * totals[found]).astype(np.int64)
    chosen = np.full(len(draws), NO_STATE, np.int32)
    chosen[found] = states[np.searchsorted(weight.cumsum(), marks, "right")]
    return chosen

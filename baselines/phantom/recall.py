"""Histories compiled to sorted arrays, and the two fall-backs that read them, for many phantoms at once."""

from collections.abc import Callable, Sequence

import numpy as np

from fogline.baselines.phantom.history import Histories
from fogline.baselines.phantom.sources import fingerprints
from fogline.baselines.phantom.state import NO_STATE, STATE_BITS, places_in, rekey
from fogline.envs.support.columns import Array
from fogline.envs.tables.rules import Rules

# (askers, States) -> whether each State is available to its asker, and how many steps away it is
Judge = Callable[[Array, Array], tuple[Array, Array]]


class Recall:
    """The histories that fit one scenario. A shelf is one player's history for one kit and board.

    `labels` are the players, in order. With None, all players' histories are pooled on the first one's shelves.
    """

    def __init__(self, histories: Histories, labels: Sequence[str] | None, rules: Rules, keys: list[str]) -> None:
        self._histories, self._rules, self._keys = histories, rules, keys
        self._labels = None if labels is None else {label: place for place, label in enumerate(labels)}
        self._boards = {fingerprint: board for board, fingerprint in enumerate(fingerprints(rules).tolist())}
        self._revisions: object = None

    def shelf(self, label: Array, kit: Array, board: Array) -> Array:
        return (label.astype(np.int64) * len(self._rules.kit_names) + kit) * len(self._rules.terrain) + board

    def refresh(self) -> bool:
        """Catch up with the histories. False if none of them fits."""
        revisions = [(id(history), history._revision) for history in self._histories.values()]
        if revisions != self._revisions:
            self._compile()
            self._revisions = revisions
        return len(self._thirds) > 0

    def after(self, shelf: Array, first: Array, second: Array, judge: Judge, draws: Array) -> Array:
        """One of the available States that followed each asker's last two, as often as it did; else NO_STATE."""
        first_at = _find(self._firsts, shelf << STATE_BITS | first)
        pair = _find(self._pairs, np.where(first_at < 0, -1, first_at << STATE_BITS | second))
        asker, entry = _spread(self._pair_starts, pair)
        weight = self._counts[entry] * judge(asker, self._thirds[entry])[0]
        totals = np.bincount(asker, weight, len(shelf)).astype(np.int64)
        found = np.flatnonzero(totals)
        marks = (totals.cumsum() - totals)[found] + (draws[found].astype(float) * totals[found]).astype(np.int64)
        chosen = np.full(len(shelf), NO_STATE, np.int32)
        chosen[found] = self._thirds[entry[np.searchsorted(weight.cumsum(), marks, "right")]]
        return chosen

    def under(self, shelf: Array, last: Array, judge: Judge, draws: Array) -> Array:
        """The nearest available State among the keys under each asker's last one, at random among equals."""
        asker, pair = _spread(self._first_starts, _find(self._firsts, shelf << STATE_BITS | last))
        states = (self._pairs[pair] & ((1 << STATE_BITS) - 1)).astype(np.int32)
        available, way = judge(asker, states)
        asker, states, way = asker[available], states[available], way[available]
        nearest = np.full(len(shelf), np.iinfo(way.dtype).max, way.dtype)
        np.minimum.at(nearest, asker, way)
        ties = way == nearest[asker]
        totals = np.bincount(asker[ties], minlength=len(shelf))
        found = np.flatnonzero(totals)
        chosen = np.full(len(shelf), NO_STATE, np.int32)
        chosen[found] = states[ties][(totals.cumsum() - totals)[found] + (draws[found] * totals[found]).astype(int)]
        return chosen

    def _compile(self) -> None:
        kits, parts = self._rules.kit_names, [np.zeros((0, 3), np.int64)]
        for owner, history in self._histories.items():
            label = 0 if self._labels is None else self._labels.get(owner.player)
            if label is not None and owner.kit in kits and owner.map in self._boards:
                place = label, kits.index(owner.kit), self._boards[owner.map]
                triples = rekey(history._triples, places_in(history._keys, self._keys)).astype(np.int64)
                triples = triples[(triples != NO_STATE).all(axis=1)]  # Actions that this game lacks are skipped.
                triples[:, 0] |= self.shelf(*map(np.array, place)) << STATE_BITS
                parts.append(triples)
        first, second, third = np.concatenate(parts).T
        self._firsts, first_at = np.unique(first, return_inverse=True)
        self._pairs, pair_at = np.unique(first_at << STATE_BITS | second, return_inverse=True)
        entries, self._counts = np.unique(pair_at << STATE_BITS | third, return_counts=True)
        self._thirds = (entries & ((1 << STATE_BITS) - 1)).astype(np.int32)
        self._first_starts = np.searchsorted(self._pairs >> STATE_BITS, np.arange(len(self._firsts) + 1))
        self._pair_starts = np.searchsorted(entries >> STATE_BITS, np.arange(len(self._pairs) + 1))


def _find(table: Array, wanted: Array) -> Array:
    """The place of each wanted value in a sorted table, or -1."""
    at = np.searchsorted(table, wanted)
    return np.where(table.take(at, mode="clip") == wanted, at, -1)


def _spread(starts: Array, lists: Array) -> tuple[Array, Array]:
    """For every entry of the list that each asker names (-1 for none): the asker, and the entry's place."""
    begin = starts[lists]
    length = (starts[lists + 1] - begin) * (lists >= 0)
    asker = np.repeat(np.arange(len(lists)), length)
    return asker, np.arange(len(asker)) + (begin - length.cumsum() + length)[asker]

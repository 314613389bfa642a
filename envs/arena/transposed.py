"""A team's knowledge with the worlds on the last axis, the only one along which NumPy is fast."""

from types import SimpleNamespace

import numpy as np

from fogline.envs.arena.state import TeamWorldState
from fogline.envs.knowledge.records import Roster
from fogline.envs.support.columns import Array

_ROSTER_PLACES = {
    name: slice(start // 2, (start + kind.itemsize) // 2) if kind.shape else start // 2
    for name, (kind, start, *_) in (Roster.dtype.fields or {}).items()
}


def feature_columns(state: TeamWorldState) -> Array:
    """A copy of `state.features` as (features, sessions, worlds)."""
    features = state.features
    return _transposed(features) if len(state._knowledge.views.records) else features.T.copy()


def roster_columns(state: TeamWorldState) -> SimpleNamespace:
    """Copies of the columns of `state.roster`, each as (units, worlds)."""
    records, roster = state._knowledge.roster.records, state.roster
    if not len(records):
        return SimpleNamespace(**{name: getattr(roster, name).T.copy() for name in _ROSTER_PLACES})
    numbers = records.view(np.int16).reshape(*records.shape, -1)
    columns = _transposed(numbers[state._worlds, state._knower("roster")])
    widths = state._knowledge.roster._widths
    return SimpleNamespace(**{name: columns[place][: widths.get(name)] for name, place in _ROSTER_PLACES.items()})


def _transposed(packed: Array) -> Array:
    """Only the `numba` back end packs its records, so Numba is at hand."""
    from fogline.envs.jit.transposing import transpose

    columns = np.empty(packed.shape[::-1], np.int16)
    transpose(packed, columns)
    return columns

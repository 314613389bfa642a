"""How a user's observation is called, so that whatever it keeps in its attributes stays right.

Each knower has its own copy. A copy that never changes serves any worlds of the batch. One that does change, as with
`self.last = frame`, remembers exactly the worlds that it was shown, in their order. From then on it is shown those
worlds, its cohort, once a tick. A game that begins later is shown to a new copy, and so begins with a blank memory.
"""

import copy
import itertools
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fogline.envs.arena.copies import Copies, contents
from fogline.envs.arena.state import TeamWorldState
from fogline.envs.support.columns import Array

Arrays = dict[str | None, Array]  # An observation by its space's keys, or under None if that is no Dict.
Call = Callable[[Any, TeamWorldState], Arrays]
_NO_COHORT = -1


@dataclass
class _Cohort:
    worlds: Array
    ticks: Array  # of its latest call
    latest: Arrays  # and what that gave


@dataclass
class _Knower:
    """Its cohorts by number. For each world of the batch: the game and tick, its cohort, and its row in that."""

    game: Array
    tick: Array
    cohort: Array
    row: Array
    cohorts: dict[int, _Cohort] = field(default_factory=dict)


class Cohorts:
    """All that the copies of one observation remember."""

    _not_in_fingerprint: tuple[str, ...] = ("copies", "_knowers")

    def __init__(self, observation: Any) -> None:
        self.copies = Copies(observation)
        self._knowers: dict[Hashable, _Knower] = {}

    def observe(self, state: TeamWorldState, call: Call) -> Arrays:
        """The observation of one knower's `state`. `call(copy, state)` gives arrays with a row for each world."""
        key = (state.rules.scenario.name, state.batch_size, state.team, *state.slots.tolist())
        if key not in self._knowers or not len(state.worlds):
            return self._observe_blank(key, state, call)
        knower = self._knowers[key]
        self._release_finished(key, state)
        numbers, rows, pieces = knower.cohort[state.worlds], [], []
        for number in np.unique(numbers).tolist():
            rows.append(np.flatnonzero(numbers == number))
            if number == _NO_COHORT:
                pieces.append(self._observe_blank(key, state.select(rows[-1]), call))
            else:
                pieces.append(self._observe_cohort(key, number, state, rows[-1], call))
        order = np.concatenate(rows).argsort()
        return {name: np.concatenate([piece[name] for piece in pieces])[order] for name in pieces[0]}

    def snapshot(self) -> Any:
        return self.copies.snapshot(), copy.deepcopy(self._knowers)

    def restore(self, saved: Any) -> bool:
        """Go back to a snapshot, or forget all for None. True if it is of this observation, with the same settings."""
        copies, knowers = saved or (None, {})
        same = self.copies.restore(copies)
        self._knowers = copy.deepcopy(knowers) if self.copies.by_key else {}
        return same

    def _observe_blank(self, key: Hashable, state: TeamWorldState, call: Call) -> Arrays:
        """By the copy that remembers nothing so far. If it does afterwards, these worlds become its cohort."""
        blank, copies = self.copies[key, _NO_COHORT], self.copies.by_key
        before = contents(blank)
        try:
            observed = call(blank, state)
        finally:
            if remembers := contents(blank) != before:
                del copies[key, _NO_COHORT]
        if remembers:
            copies[key, self._enrol(key, state, observed)] = blank
        return observed

    def _enrol(self, key: Hashable, state: TeamWorldState, observed: Arrays) -> int:
        if key not in self._knowers:
            self._knowers[key] = _Knower(*np.full((4, state.batch_size), _NO_COHORT))
        knower, worlds = self._knowers[key], state.worlds
        number = next(number for number in itertools.count() if number not in knower.cohorts)
        knower.cohorts[number] = _Cohort(worlds.copy(), state.tick.copy(), copy.deepcopy(observed))
        knower.game[worlds], knower.tick[worlds] = game_ids(state), state.tick
        knower.cohort[worlds], knower.row[worlds] = number, np.arange(len(worlds))
        return number

    def _observe_cohort(self, key: Hashable, number: int, state: TeamWorldState, rows: Array, call: Call) -> Arrays:
        """For these `rows` of the state. The copy is shown its whole cohort, with any worlds that have since left."""
        knower = self._knowers[key]
        cohort, places = knower.cohorts[number], knower.row[state.worlds[rows]]
        if (cohort.ticks[places] != state.tick[rows]).any():
            shown = TeamWorldState(state._knowledge, state.team, cohort.worlds, state._units)
            cohort.latest = {name: array.copy() for name, array in call(self.copies[key, number], shown).items()}
            cohort.ticks = shown.tick
        return {name: array[places] for name, array in cohort.latest.items()}

    def _release_finished(self, key: Hashable, state: TeamWorldState) -> None:
        """Take out of their cohorts the worlds that have begun anew or gone back, and drop empty cohorts."""
        knower, worlds = self._knowers[key], state.worlds
        finished = state.restarted | (knower.game[worlds] != game_ids(state)) | (knower.tick[worlds] > state.tick)
        knower.cohort[worlds[finished]] = _NO_COHORT
        knower.tick[worlds] = state.tick
        for number in knower.cohorts.keys() - set(knower.cohort.tolist()):
            del knower.cohorts[number], self.copies.by_key[key, number]


def game_ids(state: TeamWorldState) -> Array:
    """(worlds,): tells games apart, also one that an edit began anew with the same key."""
    return state._situation("first_tick").astype(np.int64) << 32 | state.key

"""What the built-in observations other than `slots` have in common."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
from gymnasium import spaces

from fogline.envs.knowledge.window import Window
from fogline.envs.observations.appendix import appendix_of
from fogline.envs.observations.bulletins import EVENT_WIDTH, HEADER, field_features, message_shape, symbol_features
from fogline.envs.observations.layout import BOUND, NUM_OBSERVED, Layout
from fogline.envs.observations.observed import Observed
from fogline.envs.support.columns import Array, aligned_zeros
from fogline.envs.tables.rules import Rules, per_rules

if TYPE_CHECKING:
    from fogline.envs.jit.binding import Call


class BuiltIn(ABC):
    """An observation like a user's, which is also trusted to write straight into an arena's arrays.

    To a subclass's own keys it adds "messages" in a scenario with a radio, and "events" in one whose mods have some.
    """

    name: str
    layout: Mapping[str, int | slice]  # in the built-in scenarios, of its own keys
    reads_features = False  # whether its `writer` needs those of `slots`

    @abstractmethod
    def own_bounds(self, rules: Rules) -> dict[str, Array]:
        """Return `bounds(rules)` without the keys "messages" and "events"."""

    @abstractmethod
    def writer(self, knowledge: Observed, units: Array, out: dict[str, Array]) -> "Call":
        """Return the compiled call that writes one world's own keys from `knowledge` into `out`.

        `units` is an array of intp that nobody changes.
        """

    @abstractmethod
    def write_in_numpy(self, knowledge: Observed, worlds: Array, units: Array, out: dict[str, Array]) -> None:
        """Do what `write` does for the subclass's own keys, with NumPy."""

    def own_layout(self, rules: Rules) -> Mapping[str, int | slice]:
        """Return where the fields of its own keys lie. A subclass overrides this if that depends on the `rules`."""
        return self.layout

    def bounds(self, rules: Rules) -> dict[str, Array]:
        """Return how far each value can lie from 0 under these `rules`: by key, in the shape of one session's."""
        bounds = dict(self.own_bounds(rules))
        if rules.has_radio:
            bounds["messages"] = np.ones(message_shape(rules), np.float32)
        if rules.event_fields:
            bounds["events"] = np.full((len(rules.event_fields), EVENT_WIDTH), BOUND, np.float32)
        return bounds

    def write(self, knowledge: Observed, worlds: Array, units: Array, out: dict[str, Array], threads: int) -> None:
        """Write the observations of these `worlds` and `units` from `knowledge`, on up to `threads` threads.

        `out` has an aligned, contiguous array (worlds, units, ...) for each key.
        """
        if not (len(worlds) and len(units)):
            return
        if knowledge.packed:
            from fogline.envs.observations.numba.writing import write_worlds

            if self.reads_features:
                knowledge.update_features()
            write_worlds([self.writer(knowledge, np.array(units, np.intp), out)], worlds, len(units), threads)
        else:
            self.write_in_numpy(knowledge, worlds, units, out)
        if has_bulletins(knowledge.rules):
            _write_bulletins(knowledge, worlds, units, out)

    def layout_in(self, rules: Rules) -> Mapping[str, int | slice]:
        """Return the index of each `"KEY.FIELD"` under these `rules`, as `arena.layout` has it."""
        places = {f"messages.{name}": place for place, name in enumerate(symbol_features(rules))}
        for event in rules.event_fields:
            places |= {f"events.{name}": place for place, name in enumerate(HEADER | field_features(rules, event))}
        return Layout({**self.own_layout(rules), **places}) if places else self.own_layout(rules)

    def space(self, rules: Rules) -> spaces.Dict:
        """Return the space of one session's observation under these `rules`."""
        return spaces.Dict({key: spaces.Box(-bound, +bound) for key, bound in self.bounds(rules).items()})

    def __call__(self, state: Window) -> dict[str, Array]:
        """Return the observation of a team's `state`, as a new array (worlds, sessions, ...) for each key."""
        bounds = self.bounds(state.rules)
        out = {key: aligned_zeros((*state.shape, *bound.shape), np.float32) for key, bound in bounds.items()}
        assert isinstance(state._knowledge, Observed)
        self.write(state._knowledge, state.worlds, state.units, out, threads=1)
        return out


def has_bulletins(rules: Rules) -> bool:
    """Whether there are keys that a `writer` leaves out."""
    return rules.has_radio or bool(rules.event_fields)


def _write_bulletins(knowledge: Observed, worlds: Array, units: Array, out: dict[str, Array]) -> None:
    rules, appendix = knowledge.rules, appendix_of(knowledge.rules)
    if rules.has_radio:
        heard = knowledge.heard.symbol[worlds[:, None], units]
        at = np.nonzero(heard)
        out["messages"].fill(0)
        out["messages"][*at, heard[at] - 1] = 1
    if rules.event_fields:
        first, last = appendix.starts["events"], appendix.starts["messages"]
        features = knowledge.appended.value[..., first:last][worlds[:, None], units]
        out["events"].fill(0)
        out["events"][..., *_event_places(rules)] = (
            features * appendix.scales[NUM_OBSERVED + first : NUM_OBSERVED + last]
        )


@per_rules
def _event_places(rules: Rules) -> Array:
    """(2, features): the row and the column in "events" of each of the appendix's features of events."""
    counts = [len(field_features(rules, event)) for event in rules.event_fields]
    headers = [(row, column) for row in range(len(counts)) for column in range(len(HEADER))]
    fields = [(row, len(HEADER) + column) for row, count in enumerate(counts) for column in range(count)]
    return np.transpose(headers + fields)

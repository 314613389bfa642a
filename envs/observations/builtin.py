"""What the built-in observations other than `slots` have in common."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

import numpy as np
from gymnasium import spaces

from fogline.envs.knowledge.window import Window
from fogline.envs.observations.slots import Observed
from fogline.envs.support.columns import Array, aligned_zeros
from fogline.envs.tables.rules import Rules


class BuiltIn(ABC):
    """An observation like a user's, which is also trusted to write straight into an arena's arrays."""

    name: str
    layout: Mapping[str, int | slice]

    @abstractmethod
    def bounds(self, rules: Rules) -> dict[str, Array]:
        """By key, in the shape that one session observes: how far each value can lie from 0."""

    @abstractmethod
    def write(self, knowledge: Observed, worlds: Array, units: Array, out: dict[str, Array], threads: int) -> None:
        """Fill `out`: by key, aligned and contiguous arrays (worlds, units, ...) for these worlds and units."""

    def layout_in(self, rules: Rules) -> Mapping[str, int | slice]:
        """`layout` is that of the built-in scenarios. Where the fields follow the rules, this is a scenario's own."""
        return self.layout

    def space(self, rules: Rules) -> spaces.Dict:
        """For one session."""
        return spaces.Dict({key: spaces.Box(-bound, +bound) for key, bound in self.bounds(rules).items()})

    def __call__(self, state: Window) -> dict[str, Array]:
        bounds = self.bounds(state.rules)
        out = {key: aligned_zeros((*state.shape, *bound.shape), np.float32) for key, bound in bounds.items()}
        assert isinstance(state._knowledge, Observed)
        self.write(state._knowledge, state.worlds, state.units, out, threads=1)
        return out

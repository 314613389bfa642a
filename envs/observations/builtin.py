"""What the built-in observations other than `slots` have in common."""

from abc import ABC, abstractmethod

from gymnasium import spaces

from fogline.envs.knowledge.window import Window
from fogline.envs.observations.slots import Observed
from fogline.envs.support.columns import Array, aligned_zeros
from fogline.envs.tables.rules import Rules


class BuiltIn(ABC):
    """An observation like a user's, which is also trusted to write straight into an arena's arrays."""

    name: str

    @abstractmethod
    def space(self, rules: Rules) -> spaces.Dict:
        """For one session."""

    @abstractmethod
    def write(self, knowledge: Observed, worlds: Array, units: Array, out: dict[str, Array], threads: int) -> None:
        """Fill `out`: by key, aligned and contiguous arrays (worlds, units, ...) for these worlds and units."""

    def __call__(self, state: Window) -> dict[str, Array]:
        out = {
            key: aligned_zeros((*state.shape, *(part.shape or ())), part.dtype)
            for key, part in self.space(state.rules).items()
        }
        assert isinstance(state._knowledge, Observed)
        self.write(state._knowledge, state.worlds, state.units, out, threads=1)
        return out

"""The base of the scripted policies that read what has no sessions axis, such as the roster and the doors."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from fogline.baselines.common.components import Remembers
from fogline.envs.arena import TeamWorldState
from fogline.envs.support.columns import Array


class Bot(Remembers, ABC):
    """Decides on one body of knowledge at a time: the team's, or under private sight each session's own."""

    _not_in_fingerprint: tuple[str, ...] = ("minds", "_reasons")
    _reasons: Sequence[Any] = ()  # of each decision of the last `act`

    def act(self, state: TeamWorldState) -> Array:
        """Decide this tick's actions.

        Args:
            state: The team's state, for the worlds and sessions to be played.

        Returns:
            `(worlds, sessions)` integers: a game action for each session.
        """
        if not min(state.shape):
            return np.zeros(state.shape, np.int64)
        actions, self._reasons = zip(*map(self._decide, state.apart()), strict=True)
        return actions[0] if len(actions) == 1 else np.hstack(actions)

    def restore(self, saved: Any) -> None:
        """Go back to what `snapshot` returned as `saved`. There is nothing to explain until the next `act`."""
        super().restore(saved)
        self._reasons = ()

    @abstractmethod
    def _decide(self, state: TeamWorldState) -> tuple[Array, Any]:
        """The actions of sessions that know the same, and whatever it takes to explain them."""

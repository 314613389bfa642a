"""The one interface that every player has."""

from typing import Protocol, runtime_checkable

from fogline.envs.arena import TeamWorldState
from fogline.envs.support.columns import Array


@runtime_checkable
class Policy(Protocol):
    """A player. It may add `explain(world)`, `snapshot()` with `restore(saved)`, and `probabilities`.

    Those are (worlds, sessions, actions), of its last `act`. The temperature of a `handicap` works on them.

    Under private sight a seated policy is asked once for each session, with a state of that session alone.
    """

    def act(self, state: TeamWorldState) -> Array:
        """Integer actions (worlds, sessions) for what `state` shows.

        To speak on the team's radio too, add `state.rules.num_actions * symbol`.
        """

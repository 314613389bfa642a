"""The one interface that every player has."""

from typing import Protocol, runtime_checkable

from fogline.envs.arena import TeamWorldState
from fogline.envs.support.columns import Array


@runtime_checkable
class Policy(Protocol):
    """The interface of every policy: any object with `act(state)`. It need not inherit from this class.

    ```python
    class FirstLegalCast:
        def act(self, state):
            casts = state.masks[..., envs.actions.CAST :]
            return np.where(casts.any(axis=-1), envs.actions.CAST + casts.argmax(axis=-1), 0)
    ```

    Under private sight, a seated policy is asked once for each session, with a state of that session alone. To remember
    things between ticks use a [`Memory`][fogline.envs.Memory], and for random choices
    [`TeamWorldState.random`][fogline.envs.TeamWorldState.random].

    A policy may also have:

    - `name`: what results and replays call it.
    - `snapshot()` and `restore(saved)`, which save and restore its memory. A live match uses them to take ticks back.
    - `probabilities`: an array (worlds, sessions, actions) for its last `act`. The temperature of a
      [`handicap`][fogline.envs.handicap] works on it.
    - `explain(world)`, which returns a dict for each session in that row of its last `act`.
      [`record`][fogline.envs.record] keeps these **explanations**, with numbers to four significant digits, and the
      viewer shows them as follows.

    | key | value | shown as |
    |---|---|---|
    | `action` | text | the choice, which is also the highlighted bar |
    | `scores` | `{name: number}` | bars of utility |
    | `goal`, `plan` | text, and a list of texts | the goal, and the steps that are left |
    | `location` | `[x, y]` in the team's frame | a line to that cell |
    | `source` | text | what made the choice, such as a phantom's fall-back |
    | `probabilities` | `{action label: number}` | bars for the eight likeliest actions |
    | `value` | a number | the estimated value |
    | any other | anything that JSON can hold | a line of text |
    """

    def act(self, state: TeamWorldState) -> Array:
        """Choose the actions for one tick.

        Args:
            state: What the team knows. It may show only some of an arena's worlds and of the team's sessions.

        Returns:
            Integers (worlds, sessions), which is `state.shape`. To speak on the team's radio too, add
            `state.rules.num_actions * symbol`.
        """

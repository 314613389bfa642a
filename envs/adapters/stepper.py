"""How every adapter steps its arena: calls take turns, and one that is cut short never passes for whole."""

import secrets
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np

from fogline.envs.arena import Arena, Step
from fogline.envs.arena.checks import checked_seeds, checked_world_mask
from fogline.envs.policies.seating import Seating
from fogline.envs.support.errors import InputError, PolicyError

Method = TypeVar("Method", bound=Callable[..., Any])


class Stepper:
    """An arena and the policies seated in it. Call `reset` and `step` only from methods marked `@transition`.

    Attributes:
        actions: (worlds, units). The adapter writes its agents' actions here, and `step` adds the policies'.
        unfinished: a transition has begun to change things, and has not returned.
    """

    def __init__(self, arena: Arena, seating: Seating) -> None:
        self.arena, self.seats = arena, seating.seats
        self.actions = np.zeros((arena.num_worlds, arena.num_units), np.int64)
        self.unfinished = False
        self._latest: Step | None = None
        self._answered = 0
        self._fresh_copy = False

    @property
    def lock(self) -> Any:
        """The arena's own, so that a whole transition takes its turn among calls to the arena."""
        return self.arena._batch.lock

    def latest(self, attempt: str) -> Step:
        if self._latest is None:
            raise InputError(f"cannot {attempt} before the first reset(): call reset() first")
        return self._latest

    def ready(self, attempt: str = "step") -> Step:
        """The latest step, if play can go on from it."""
        if self.unfinished:
            raise InputError(
                f"cannot {attempt}, as the last step or reset did not finish and its results are lost: "
                "call reset() for all environments first"
            )
        return self.latest(attempt)

    def reset(self, seed: Any = None, worlds: Any = None) -> Step:
        if seed is not None:
            checked_seeds(seed, self.arena.num_worlds)
        if worlds is not None and not checked_world_mask(worlds, self.arena.num_worlds).all():
            self.ready("reset only some worlds")
            if self._answered:
                raise InputError("a policy broke off the last step: step again, or reset all environments")
        if seed is None and worlds is None and self._fresh_copy:
            seed = secrets.randbits(64)  # Vectorisers copy one environment, and expect different games of the copies.
        self.unfinished, self._answered, self._fresh_copy = True, 0, False
        self._latest = self.arena.reset(seed, worlds)
        return self._latest

    def step(self, worlds: Any = None) -> Step:
        """Ask the policies, in the worlds of the bool mask if one is given, and play the tick."""
        self.unfinished, self._fresh_copy = True, False
        try:
            for seat in self.seats[self._answered :]:
                seat.act(self.actions, worlds)
                self._answered += 1
        except PolicyError:
            # The step may be tried again. Those who have answered are not asked twice, as they remember each tick.
            self.unfinished = False
            raise
        self._answered = 0
        self._latest = self.arena.step(self.actions)
        return self._latest

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_fresh_copy": self._latest is not None}


def transition(method: Method) -> Method:
    """For an adapter's `reset` and `step`: they wait for their turn, and count as finished only once they return."""

    @wraps(method)
    def in_turn(adapter: Any, *args: Any, **kwargs: Any) -> Any:
        stepper = adapter._stepper
        with stepper.lock:
            result = method(adapter, *args, **kwargs)
            stepper.unfinished = False
            return result

    return cast(Method, in_turn)

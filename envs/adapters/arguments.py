"""Checks of the actions that the adapters are given. They run before any policy acts, so bad input changes nothing."""

from operator import index
from typing import Any

import numpy as np

from fogline.envs.support.errors import InputError


def checked_action(action: Any, agent: str, num_actions: int) -> int:
    """One integer, which may have a last axis of one, as learners often leave it."""
    try:
        number = index(action if isinstance(action, int | np.integer) or np.shape(action) != (1,) else action[0])
    except (TypeError, ValueError):
        raise InputError(
            f"the action of {agent} must be one integer from 0 to {num_actions - 1}, not {action!r}"
        ) from None
    if not 0 <= number < num_actions:
        raise InputError(f"action {number} of {agent} is out of range: actions are 0 to {num_actions - 1}")
    return number


def checked_batch(actions: Any, count: int, num_actions: int) -> np.ndarray:
    """(count,) actions, one for each sub-environment. A last axis of one is dropped."""
    try:
        given = np.asarray(actions)
    except (ValueError, TypeError) as error:
        raise InputError(f"actions must be integers of shape ({count},): {error}") from None
    if given.shape not in ((count,), (count, 1)):
        raise InputError(f"actions must have the shape ({count},), one per environment, not {given.shape}")
    if given.dtype.kind not in "iu":
        raise InputError(f"actions must be integers from 0 to {num_actions - 1}, not of type {given.dtype}")
    given = given.reshape(count)
    for extreme in (given.argmin(), given.argmax()):
        checked_action(given[extreme], f"environment {extreme}", num_actions)
    return given


def game_over() -> InputError:
    return InputError("cannot step after the game has ended: call reset() first")

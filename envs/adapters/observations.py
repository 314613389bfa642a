"""The observations that the adapters hand out: new arrays, with the masks inside if that was asked for."""

import copy
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from fogline.envs.adapters.masks import agent_masks
from fogline.envs.arena import Arena, Step
from fogline.envs.policies.choices import choice_counts
from fogline.envs.policies.transforms import mask_space
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import InputError


class Observations:
    """Picks sessions' observations from a step. With `flat`, a Dict gets the mask as one more key, and is not nested.

    Attributes:
        space: of one session.
        choices: the width of a mask. By default it is the most that a team has.
    """

    def __init__(self, arena: Arena, masked: bool, flat: bool = False, choices: int | None = None) -> None:
        self.choices = choices or choice_counts(arena.rules)[-1]
        space: Any = copy.deepcopy(arena.observation_space)  # VecNormalize writes into a Dict.
        parts = space.spaces if isinstance(space, spaces.Dict) else {None: space}
        self.masked, self._nested = bool(masked), not flat or None in parts
        self._plain = not masked and bool(space.shape)
        # A Discrete's value is a scalar, but that of a Box without axes is an array.
        self._last_index = {key: () if isinstance(part, spaces.Discrete) else ... for key, part in parts.items()}
        if masked:
            if not self._nested and "action_mask" in parts:
                raise InputError("this observation has an 'action_mask' of its own: leave out mask_in_observation")
            mask = mask_space(self.choices)
            named: dict[Any, Any] = {"observation": space} if self._nested else parts
            space = spaces.Dict({**named, "action_mask": mask})
        self.space = space

    def batch(self, step: Step, take: Callable[[Array], Array], final: bool = False) -> Any:
        """What `take` copies out of each array (worlds, units, ...)."""
        given = step.final_observations if final else step.observations
        if self._plain:
            return take(given)
        arrays = given if isinstance(given, dict) else {None: given}
        parts = {key: take(arrays[key])[last] for key, last in self._last_index.items()}
        if not self.masked:
            return parts.get(None, parts)
        mask = agent_masks(step, take, self.choices).astype(np.int8)
        return {**({"observation": parts.get(None, parts)} if self._nested else parts), "action_mask": mask}

    def one(self, step: Step, world: int, unit: int, final: bool = False) -> Any:
        if self._plain:
            return (step.final_observations if final else step.observations)[world, unit].copy()
        return self.batch(step, lambda array: array[world, unit, ...].copy(), final)

    @staticmethod
    def each(step: Step, units: Array, observations: Sequence["Observations"]) -> Any:
        """One for each of these units of the first world, by its own of `observations`, whose masks may differ."""
        if observations[0]._plain:
            return step.observations[0].take(units, axis=0)
        return [own.one(step, 0, unit) for unit, own in zip(units, observations, strict=True)]

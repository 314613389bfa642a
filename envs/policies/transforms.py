"""What observation wrappers do, batched: each transform takes and gives arrays (worlds, sessions, ...)."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import batch_space, concatenate, create_empty_array, iterate

from fogline.envs.arena import TeamWorldState
from fogline.envs.policies.choices import masks_of
from fogline.envs.policies.memory import Memory
from fogline.envs.support.columns import Array

Parts = dict[str | None, Any]  # By a Dict's keys, or under None if there is no Dict.


def mask_space(num_actions: int) -> spaces.Box:
    return spaces.Box(0, 1, (num_actions,), np.int8)


def parts_of(whole: Any) -> Parts:
    """Of a space, or of an observation."""
    return dict(whole.items()) if isinstance(whole, spaces.Dict | dict) else {None: whole}


def joined(parts: Parts) -> Any:
    return parts.get(None, parts)


def mapped(function: Any, whole: Any) -> Any:
    """`function` of an array, or of each array in nested dicts."""
    return {key: mapped(function, part) for key, part in whole.items()} if isinstance(whole, dict) else function(whole)


def flattened(whole: Any) -> Any:
    """With one axis for worlds and sessions."""
    return mapped(lambda array: array.reshape(array.shape[0] * array.shape[1], *array.shape[2:]), whole)


@dataclass
class AddMask:
    """As `mask_in_observation` does. Unless it is `nested`, a Dict gets the mask beside its own keys."""

    nested: bool
    choices: int

    def __call__(self, state: TeamWorldState, parts: Parts) -> Parts:
        return self.added(parts, masks_of(state, self.choices).astype(np.int8))

    def added(self, parts: Parts, mask: Array | spaces.Box) -> Parts:
        return {**({"observation": joined(parts)} if self.nested or None in parts else parts), "action_mask": mask}


@dataclass
class Normalize:
    """Standard scores within ±`bound`, for the parts that have `moments`: running statistics with `mean` and `var`."""

    moments: Parts
    epsilon: float
    bound: float = np.inf

    def __call__(self, state: TeamWorldState, parts: Parts) -> Parts:
        scores = {key: (parts[key] - m.mean) / np.sqrt(m.var + self.epsilon) for key, m in self.moments.items()}
        return parts | {key: part.clip(-self.bound, self.bound).astype(np.float32) for key, part in scores.items()}


@dataclass
class FrameStack:
    """Each session's latest observations of its game, oldest first.

    Args:
        axes: for each part, the axis along which the frames lie side by side. With None they lie on a new first axis.
        padding: what stands for the frames before the game's first: "zero", "reset" for that first, or an observation.
        dtypes: what each part is cast to first, as SB3 does to fit the space, even if it has been normalised.
    """

    frames: int
    axes: dict[str | None, int] | None
    padding: Any = "zero"
    dtypes: Parts = field(default_factory=dict)
    memories: dict[str, Memory] = field(default_factory=dict)  # by shapes, which may depend on the scenario

    def __call__(self, state: TeamWorldState, parts: Parts) -> Parts:
        parts = {key: part.astype(self.dtypes.get(key, part.dtype), copy=False) for key, part in parts.items()}
        shapes = repr([part.shape[2:] for part in parts.values()])
        if shapes not in self.memories:
            blanks = {f"of {key}": np.zeros((self.frames, *p.shape[2:]), p.dtype) for key, p in parts.items()}
            self.memories[shapes] = Memory(None, begun=False, **blanks)
        kept, stacks = self.memories[shapes].load(state), {}
        for key, new in parts.items():
            older = vars(kept)[f"of {key}"][:, :, 1:]
            if not isinstance(self.padding, str):
                older[~kept.begun] = parts_of(self.padding)[key]
            elif self.padding == "reset":
                older[~kept.begun] = new[~kept.begun][:, None]
            stacks[key] = vars(kept)[f"of {key}"] = np.concatenate([older, new[:, :, None]], axis=2)
        kept.begun = True
        self.memories[shapes].store(state, kept)
        if self.axes is None:
            return stacks
        return {key: np.concatenate(np.moveaxis(stack, 2, 0), self.axes[key] or 2) for key, stack in stacks.items()}


@dataclass
class RowByRow:
    """A `function` of one observation, from the space `given` to the space `returned`."""

    function: Any
    given: spaces.Space[Any]
    returned: spaces.Space[Any]

    def __call__(self, state: TeamWorldState, parts: Parts) -> Parts:
        count = state.shape[0] * state.shape[1]
        rows = [self.function(row) for row in iterate(batch_space(self.given, 1), flattened(joined(parts)))]
        empty: Any = create_empty_array(self.returned, count)
        batch = concatenate(self.returned, rows, empty)
        return parts_of(mapped(lambda array: array.reshape(*state.shape, *array.shape[1:]), batch))

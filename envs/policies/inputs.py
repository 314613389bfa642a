"""What an outside model is shown: its observation, as the wrappers that it was trained under would give it."""

import copy
import math
import os
from types import SimpleNamespace
from typing import Any

import numpy as np
from gymnasium import spaces

from fogline.envs.actions import NUM_ACTIONS
from fogline.envs.arena import TeamWorldState
from fogline.envs.arena.task import Observer, find_observation
from fogline.envs.observations.layout import BOUND, NUM_OBSERVED
from fogline.envs.policies.memory import Memory
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import InputError, whole_number
from fogline.envs.tables.rules import Rules

_MAX_FRAMES = 1024
Parts = dict[str | None, Any]  # By a Dict's keys, or under None if there is no Dict.


class Inputs:
    """Stacks frames as SB3's VecFrameStack does, and normalises as its VecNormalize does, in either order.

    Args:
        trained: the model's own space, if it has one. It tells the frames, their axis, and whether masks are inside.
    """

    def __init__(self, observation: Any, frame_stack: int | None, normalize: Any, trained: Any = None) -> None:
        self.name, self.source = find_observation("slots" if observation is None else observation)
        self._asked = None if frame_stack is None else whole_number("frame_stack", frame_stack, 1, _MAX_FRAMES)
        self.frames = self._asked or 1
        self._moments, self._limits = _statistics(normalize)
        self._trained = None if trained is None else {key: part.shape for key, part in parts_of(trained).items()}
        self._memories: dict[str, Memory] = {}
        self._rules: Rules | None = None
        if self.source is None:  # Any other's shapes may depend on the scenario.
            self.frames = self._fit({None: spaces.Box(-BOUND, BOUND, (NUM_OBSERVED,), np.float32)})

    @property
    def statistics(self) -> tuple[Any, ...] | None:
        """All the moments in a row, then the epsilon and the bound, to tell one normalisation from another."""
        if not self._moments:
            return None
        mean, var = np.hstack([np.reshape([each.mean, each.var], (2, -1)) for each in self._moments.values()])
        return SimpleNamespace(mean=mean, var=var), *self._limits

    def __call__(self, state: TeamWorldState) -> Any:
        """A new array (worlds, sessions, ...) or a dict of them, which the model may keep or change."""
        given = state.observations.copy() if self.source is None else self._observer_for(state.rules)(state)
        parts = given if isinstance(given, dict) else {None: given}
        if self._masked:
            parts = _with_mask(parts, state.masks.astype(np.int8))
        parts = self._normalized(parts)
        if self._stacks:
            parts = self._normalized(self._stacked(state, parts))
        return parts.get(None, parts)

    def rows(self, state: TeamWorldState) -> Any:
        """The same, with one axis for worlds and sessions."""
        given = self(state)
        parts = given if isinstance(given, dict) else {None: given}
        parts = {key: array.reshape(math.prod(state.shape), *array.shape[2:]) for key, array in parts.items()}
        return parts.get(None, parts)

    def snapshot(self) -> Any:
        return copy.deepcopy(self._memories)

    def restore(self, saved: Any) -> None:
        self._memories = copy.deepcopy(saved)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_rules": None, "_observer": None}

    def _observer_for(self, rules: Rules) -> Observer:
        if rules is not self._rules:
            observer = Observer(self.source, rules)
            self._fit(observer.parts)
            self._rules, self._observer = rules, observer
        return self._observer

    def _fit(self, parts: Parts) -> int:
        """Work out how these spaces become the model's inputs, and return the number of frames."""
        trained, what = self._trained, f"observation {self.name!r}"
        masked = trained is not None and "action_mask" in trained and "action_mask" not in parts
        parts = _with_mask(parts, spaces.Box(0, 1, (NUM_ACTIONS,), np.int8)) if masked else parts
        shapes = {key: part.shape for key, part in parts.items()}
        frames = self._asked or max(1, _size(trained or shapes) // _size(shapes))
        if frames > 1 and not all(isinstance(part, spaces.Box) and part.shape for part in parts.values()):
            raise InputError(f"frame_stack={frames} needs Box spaces with an axis, but {what} has {_shown(parts)}")
        stacks, stacked = {}, dict(shapes)
        for key, part in parts.items():
            image = (
                len(part.shape) == 3 and part.dtype == np.uint8 and (part.low == 0).all() and (part.high == 255).all()
            )
            dtype = part.dtype
            if image and key in self._moments and self._moments[key].mean.shape == part.shape:
                image, dtype = False, np.dtype(np.float32)
            # An image grows along its channels, unless the model says otherwise. SB3 itself moves those to the front.
            axes = (0, -1) if image and np.argmin(part.shape) == 0 else (-1, 0)
            options = {axis: _grown(part.shape, axis, frames) for axis in axes}
            wanted = (trained or {}).get(key)
            fitting = [axis for axis, shape in options.items() if wanted in (shape, image and shape[2:] + shape[:2])]
            axis = (fitting or axes)[0]
            stacks[key], stacked[key] = (axis, np.zeros(options[axis], dtype)), wanted if fitting else options[axis]
        if trained is not None and trained != stacked:
            raise InputError(
                f"this model was trained on observations of shape {_shown(trained)}, but with frame_stack={frames} "
                f"{what} has shape {_shown(stacked)}: name the model's own with as_policy(model, observation=...)"
            )
        if any(
            key not in parts or m.mean.shape not in (shapes[key], stacks[key][1].shape)
            for key, m in self._moments.items()
        ):
            found = _shown({key: each.mean.shape for key, each in self._moments.items()})
            raise InputError(
                f"normalize= has statistics of shape {found}, but {what} has shape {_shown(shapes)}, "
                f"and frame_stack is {frames}"
            )
        self._masked, self._stacks = masked, stacks if frames > 1 else {}
        self._layout = repr([(blank.shape, blank.dtype) for _, blank in stacks.values()])
        return frames

    def _stacked(self, state: TeamWorldState, parts: Parts) -> Parts:
        if self._layout not in self._memories:
            blanks = {f"of {key}": blank for key, (_, blank) in self._stacks.items()}
            self._memories[self._layout] = Memory(None, **blanks)
        memory, stacked = self._memories[self._layout], {}
        kept = memory.load(state)
        for key, (axis, blank) in self._stacks.items():
            along, new = axis or 2, parts[key].astype(blank.dtype, copy=False)
            _, older = np.split(vars(kept)[f"of {key}"], [new.shape[along]], along)
            stacked[key] = vars(kept)[f"of {key}"] = np.concatenate([older, new], along)
        memory.store(state, kept)
        return stacked

    def _normalized(self, parts: Parts) -> Parts:
        """The statistics are as wide as what the VecNormalize wrapped, which tells if it came before the stacking."""
        for key, moments in self._moments.items():
            if moments.mean.shape == parts[key].shape[2:]:
                epsilon, bound = self._limits
                scores = (parts[key] - moments.mean) / np.sqrt(moments.var + epsilon)
                parts[key] = scores.clip(-bound, bound).astype(np.float32)
        return parts


def parts_of(space: Any) -> Parts:
    return dict(space.items()) if isinstance(space, spaces.Dict) else {None: space}


def _with_mask(parts: Parts, mask: Array | spaces.Box) -> Parts:
    """As `sb3_vec_env` puts it in."""
    return {**{"observation" if key is None else key: part for key, part in parts.items()}, "action_mask": mask}


def _grown(shape: tuple[int, ...], axis: int, frames: int) -> tuple[int, ...]:
    return tuple(size * frames if each == axis % len(shape) else size for each, size in enumerate(shape))


def _size(shapes: Parts) -> int:
    return sum(math.prod(shape or ()) for shape in shapes.values())


def _shown(parts: Parts) -> Any:
    return parts.get(None, parts)


def _statistics(normalize: Any) -> tuple[Parts, tuple[float, ...]]:
    """A VecNormalize's moments, then its epsilon and bound. It is not kept itself, since it holds the environment."""
    if normalize is None or normalize is False:
        return {}, ()
    if isinstance(normalize, str | os.PathLike):
        raise InputError(
            f"{normalize} would have to be unpickled, which could run any code. If you trust it, "
            "pass normalize=VecNormalize.load(path, venv)"
        )
    if not hasattr(normalize, "norm_obs"):
        raise InputError(f"normalize= takes a VecNormalize, or False for none, not {normalize!r}")
    if not normalize.norm_obs:
        return {}, ()
    moments = normalize.obs_rms
    return moments if isinstance(moments, dict) else {None: moments}, (normalize.epsilon, normalize.clip_obs)

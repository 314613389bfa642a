"""What an outside model is shown: its observation, as the wrappers that it was trained under would give it."""

import copy
import math
import os
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from fogline.envs.arena import Arena, TeamWorldState
from fogline.envs.arena.cohorts import Cohorts
from fogline.envs.arena.task import Observer, find_observation
from fogline.envs.observations.layout import BOUND, NUM_OBSERVED
from fogline.envs.policies.omissions import Omit, checked_omissions, omissions
from fogline.envs.policies.training_env import TrainingEnv, read_gymnasium_env
from fogline.envs.policies.transforms import (
    AddMask,
    FrameStack,
    Normalize,
    Parts,
    flattened,
    joined,
    mask_space,
    parts_of,
)
from fogline.envs.support.errors import InputError, whole_number
from fogline.envs.tables.rules import Rules

_MAX_FRAMES = 1024
SLOTS_SPACE = spaces.Box(-BOUND, BOUND, (NUM_OBSERVED,), np.float32)  # in the built-in scenarios


class Inputs:
    """The observation, then what Gymnasium's wrappers do, then SB3's VecFrameStack and VecNormalize in either order.

    Args:
        trained: the model's own space, if it has one. It tells the frames, their axis, and whether masks are inside.
        env: the model's own environment, if it has one. A Gymnasium environment given as `normalize` replaces it.
        choices: the size of the model's own action space, if it has one.
    """

    def __init__(
        self,
        observation: Any,
        frame_stack: int | None,
        normalize: Any,
        without: Any = None,
        trained: Any = None,
        env: TrainingEnv | None = None,
        choices: int = 0,
    ) -> None:
        self.without, self._choices = checked_omissions(without), choices
        if isinstance(normalize, gymnasium.Env):
            env, normalize = _normalizing_env(normalize), None
        env = env or TrainingEnv()
        self.name, self.source = find_observation(env.observation if observation is None else observation)
        if env.arena and type(self.source) is not type(find_observation(env.observation)[1]):
            env = TrainingEnv()  # The user's observation stands for all that its wrappers did.
        env.check_known()
        self.wrappers = [each for each in env.transforms if not (normalize is False and isinstance(each, Normalize))]
        self._wrapped_space = env.space
        fixed = env.space is not None or self.source is None  # whether the shapes must be those of its environment
        self._inner_shapes = _shapes(parts_of(env.arena.observation_space)) if env.arena and fixed else None
        self._asked = None if frame_stack is None else whole_number("frame_stack", frame_stack, 1, _MAX_FRAMES)
        self.frames = self._asked or 1
        self._normalize = _vec_normalize(normalize)
        self._trained = None if trained is None else _shapes(parts_of(trained))
        self._cohorts = Cohorts(self.source)
        self._stack = FrameStack(self.frames, axes=None)  # `_fit` sets it up.
        self._rules: Rules | None = None
        if self.source is None:
            self._fit_slots(env.arena)

    @property
    def normalizers(self) -> list[Normalize]:
        return [each for each in (*self.wrappers, self._normalize) if isinstance(each, Normalize)]

    def __call__(self, state: TeamWorldState) -> Any:
        """A new array (worlds, sessions, ...) or a dict of them, which the model may keep or change."""
        parts = parts_of(self._observer_for(state.rules)(state, self._cohorts))
        for transform in self._transforms:
            parts = transform(state, parts)
        return joined(parts)

    def rows(self, state: TeamWorldState) -> Any:
        """The same, with one axis for worlds and sessions."""
        return flattened(self(state))

    def snapshot(self) -> Any:
        return copy.deepcopy([stack.memories for stack in self._stacks]), self._cohorts.snapshot()

    def restore(self, saved: Any) -> None:
        memories, cohorts = saved
        for stack, kept in zip(self._stacks, copy.deepcopy(memories), strict=True):
            stack.memories = kept
        self._cohorts.restore(cohorts)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_rules": None, "_observer": None}

    @property
    def _stacks(self) -> list[FrameStack]:
        return [each for each in (*self.wrappers, self._stack) if isinstance(each, FrameStack)]

    def _observer_for(self, rules: Rules) -> Observer:
        if rules is not self._rules:
            observer = Observer("slots" if self.source is None else self.source, rules)
            try:
                self.frames = self._fit_game(observer, rules)
            except InputError as error:
                raise InputError(f"in {rules.scenario.name}, {error}") from None
            self._rules, self._observer = rules, observer
        return self._observer

    def _fit_game(self, observer: Observer, rules: Rules) -> int:
        """As `_fit`. A model that has no room for a built-in observation's messages or events is not shown them."""
        if observer.is_own:
            return self._fit(observer.parts)
        refusals = []
        for without in omissions(rules, self.without, self._choices):
            omit = Omit.of(rules, without)
            try:
                frames = self._fit(omit.spaces(observer.parts))
            except InputError as error:
                refusals.append(error)
            else:
                self._transforms[:0] = [omit] if without else []
                return frames
        raise refusals[0]

    def _fit_slots(self, arena: Arena | None) -> None:
        """Refuse at once what fits no scenario. The rest is checked when the scenario is known."""
        if arena is not None:
            self.frames = self._fit(parts_of(arena.observation_space))
            return
        try:
            self.frames = self._fit({None: SLOTS_SPACE})
        except InputError:
            moments = self._normalize.moments if self._normalize else {}
            shapes = self._trained or {key: each.mean.shape for key, each in moments.items()}
            vector = shapes.get(None, shapes.get("observation")) or ()
            if math.prod(vector) <= NUM_OBSERVED:  # A longer one may be of a scenario that appends to `slots`.
                raise

    def _fit(self, parts: Parts) -> int:
        """Work out how these spaces become the model's inputs, and return the number of frames."""
        trained, transforms = self._trained, list(self.wrappers)
        if self._inner_shapes not in (None, _shapes(parts)):
            raise self._misfit(self._inner_shapes, _shapes(parts), frames=1)
        if self._wrapped_space is not None:
            parts = parts_of(self._wrapped_space)
        if trained is not None and "action_mask" in trained and "action_mask" not in parts:
            transforms.append(AddMask(nested=False, choices=self._choices))
            parts = transforms[-1].added(parts, mask_space(self._choices))
        shapes = _shapes(parts)
        frames, stacked = self._fit_stack(parts)
        stacking = [self._stack] if stacked != shapes else []
        if (normalize := self._normalize) is None:
            transforms += stacking
        # The statistics are as wide as what the VecNormalize wrapped, which tells if it came before the stacking.
        elif (found := {key: each.mean.shape for key, each in normalize.moments.items()}).items() <= shapes.items():
            transforms += [normalize, *stacking]
        elif found.items() <= stacked.items():
            transforms += [*stacking, normalize]
        else:
            raise InputError(
                f"normalize= has statistics of shape {joined(found)}, but observation {self.name!r} has shape "
                f"{joined(shapes)}, and frame_stack is {frames}"
            )
        self._transforms: list[Any] = transforms
        return frames

    def _fit_stack(self, parts: Parts) -> tuple[int, Parts]:
        """Set up the stack of frames that the model takes. Returns their number, and the shapes that it gives."""
        trained, shapes, stack = self._trained, _shapes(parts), self._stack
        wrapped = math.prod(each.frames for each in self.wrappers if isinstance(each, FrameStack))
        asked = 1 if self._asked == wrapped else self._asked  # The wrappers have stacked that many already.
        stack.frames = frames = asked or max(1, _size(trained or shapes) // _size(shapes))
        on_new_axis = {key: (frames, *shape) for key, shape in shapes.items() if shape is not None}
        if trained == on_new_axis:  # as under Gymnasium's FrameStackObservation
            stack.axes, stack.padding = None, "reset"
            return frames, on_new_axis
        if frames > 1 and not all(isinstance(part, spaces.Box) and part.shape for part in parts.values()):
            raise InputError(
                f"frame_stack={frames} needs Box spaces with an axis, but observation {self.name!r} has {joined(parts)}"
            )
        moments = self._normalize.moments if self._normalize else {}
        stack.axes, stack.padding, stacked, shown = {}, "zero", {}, {}
        for key, part in parts.items():
            wanted, image = (trained or {}).get(key), _is_image(part)
            stack.dtypes[key] = part.dtype
            if image and key in moments and moments[key].mean.shape == part.shape:  # VecNormalize made it floats.
                image, stack.dtypes[key] = False, np.float32
            # An image grows along its channels, unless the model says otherwise. SB3 itself moves those to the front.
            axes = (0, -1) if image and np.argmin(part.shape) == 0 else (-1, 0)
            options = {axis: _grown(part.shape, axis, frames) for axis in axes}
            fitting = [axis for axis, shape in options.items() if wanted in (shape, image and shape[2:] + shape[:2])]
            stack.axes[key] = axis = (fitting or axes)[0]
            stacked[key], shown[key] = options[axis], wanted if fitting else options[axis]
        if trained not in (None, shown):
            raise self._misfit(trained, shown, frames)
        return frames, stacked

    def _misfit(self, trained: Any, found: Parts, frames: int) -> InputError:
        return InputError(
            f"this model was trained on observations of shape {joined(trained)}, but with frame_stack={frames} "
            f"observation {self.name!r} has shape {joined(found)}: play it in its own scenario, name its own "
            "observation with as_policy(model, observation=...), or load it with its wrapped environment as env="
        )


def _shapes(parts: Parts) -> Parts:
    return {key: part.shape for key, part in parts.items()}


def _is_image(space: Any) -> bool:
    if len(space.shape or ()) != 3 or space.dtype != np.uint8:
        return False
    return bool((space.low == 0).all() and (space.high == 255).all())


def _grown(shape: tuple[int, ...] | None, axis: int, frames: int) -> Any:
    return shape and tuple(size * frames if each == axis % len(shape) else size for each, size in enumerate(shape))


def _size(shapes: Parts) -> int:
    return sum(math.prod(shape or ()) for shape in shapes.values())


def _normalizing_env(env: gymnasium.Env[Any, Any]) -> TrainingEnv:
    if not (read := read_gymnasium_env(env)).normalizes:
        raise InputError(f"normalize= takes an environment with a NormalizeObservation wrapper, and {env} has none")
    return read


def _vec_normalize(normalize: Any) -> Normalize | None:
    """What a VecNormalize does. It is not kept itself, since it holds the environment."""
    if normalize is None or normalize is False:
        return None
    if isinstance(normalize, str | os.PathLike):
        raise InputError(
            f"{normalize} would have to be unpickled, which could run any code. If you trust it, "
            "pass normalize=VecNormalize.load(path, venv)"
        )
    if not hasattr(normalize, "norm_obs"):
        raise InputError(
            f"normalize= takes a VecNormalize, a Gymnasium environment with NormalizeObservation, or False for none, "
            f"not {normalize!r}"
        )
    return Normalize(parts_of(normalize.obs_rms), normalize.epsilon, normalize.clip_obs) if normalize.norm_obs else None

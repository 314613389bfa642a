"""Reads the environment that a model was trained in: its observation, and what its wrappers do to that.

Stable-Baselines3 is never imported here, so its classes are known by their attributes.
"""

import copy
from dataclasses import dataclass, field
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces, wrappers
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector.utils import batch_space

from fogline.envs.arena import Arena
from fogline.envs.arena.copies import copy_of
from fogline.envs.policies.transforms import AddMask, FrameStack, Normalize, RowByRow
from fogline.envs.support.errors import InputError

# Each of these is its `func`, applied to one observation.
_FUNCTIONS = (
    wrappers.TransformObservation,
    wrappers.FilterObservation,
    wrappers.FlattenObservation,
    wrappers.ReshapeObservation,
    wrappers.RescaleObservation,
    wrappers.DtypeObservation,
)
_CHANGING = (gymnasium.ObservationWrapper, gymnasium.ActionWrapper, wrappers.MaxAndSkipObservation)
_LIBRARIES = ("gymnasium.", "stable_baselines3.", "sb3_contrib.", "fogline.")
_TRIAL_STEPS = 8


@dataclass
class TrainingEnv:
    """What could be read of an environment. VecFrameStack and VecNormalize are left to `Inputs`.

    Attributes:
        arena: the one inside, if it is within reach.
        transforms: what its Gymnasium wrappers do, innermost first.
        space: what the last of those gives.
        unknown: the names of wrappers that change observations or actions in a way that cannot be repeated.
    """

    arena: Arena | None = None
    transforms: list[Any] = field(default_factory=list)
    space: spaces.Space[Any] | None = None
    unknown: list[str] = field(default_factory=list)

    @property
    def observation(self) -> Any:
        """The arena's, or else "slots"."""
        observer = self.arena._task.observer if self.arena and self.arena._task else None
        return "slots" if observer is None or observer.is_slots else observer.source

    @property
    def normalizes(self) -> bool:
        return any(isinstance(each, Normalize) for each in self.transforms)

    def check_known(self) -> None:
        if self.unknown:
            raise InputError(
                f"this model's environment is wrapped in {' and '.join(self.unknown)}, which changes observations or "
                "actions in a way that a match cannot repeat: write that change as an observation of your own and "
                "pass it as observation=, or write an object with act(state). If it changes neither, pass model.policy"
            )


def read_gymnasium_env(env: gymnasium.Env[Any, Any]) -> TrainingEnv:
    read, layers = TrainingEnv(arena=_arena_of(env.unwrapped)), []
    while isinstance(env, gymnasium.Wrapper):
        layers.append(env)
        env = env.env
    for wrapper in reversed(layers):
        if (transform := _transform_of(wrapper)) is not None:
            read.transforms.append(transform)
            read.space = wrapper.observation_space
        elif _changes_play(wrapper):
            read.unknown.append(type(wrapper).__name__)
    if read.arena and read.transforms and env.observation_space != read.arena.observation_space:
        read.transforms.insert(0, AddMask(nested=True, choices=spaces.flatdim(env.action_space)))
    return read


def read_vec_env(vec: Any) -> TrainingEnv:
    """An SB3 VecEnv. Of several Gymnasium environments, the first stands for all."""
    unknown = []
    while "venv" in vars(vec):
        if _has_own_step(vec, "step_wait") and not _passes_through(vec, "venv", _RandomVecEnv(vec.venv)):
            unknown.append(type(vec).__name__)
        vec = vec.venv
    if "envs" in vars(vec):
        read = read_gymnasium_env(vec.envs[0])
    elif "remotes" in vars(vec) and not vec.closed:
        read = _read_subprocess(vec)
    else:
        read = TrainingEnv(arena=_arena_of(vec))
    read.unknown += unknown
    return read


def _read_subprocess(vec: Any) -> TrainingEnv:
    """Its wrappers are out of reach, so any are unknown that the model's own space does not tell of."""
    changes = vec.env_is_wrapped(_CHANGING, indices=0)[0]
    if vec.env_is_wrapped(wrappers.FrameStackObservation, indices=0)[0]:
        changes |= vec.get_attr("padding_type", indices=0) != ["reset"]
    return TrainingEnv(unknown=[f"{vec.env_method('__str__', indices=0)[0]} in a SubprocVecEnv"] if changes else [])


def _arena_of(env: Any) -> Arena | None:
    arena = vars(env).get("arena")
    return arena if isinstance(arena, Arena) else None


def _transform_of(wrapper: Any) -> Any:
    """None unless it is one of Gymnasium's own that can be repeated. A subclass may do anything."""
    given = wrapper.env.observation_space
    if type(wrapper) is wrappers.NormalizeObservation:
        return Normalize({None: wrapper.obs_rms}, wrapper.epsilon)
    if type(wrapper) is wrappers.FrameStackObservation and not _is_nested(given):
        padding = wrapper.padding_type if wrapper.padding_type in ("reset", "zero") else wrapper.padding_value
        return FrameStack(wrapper.stack_size, axes=None, padding=padding)
    if type(wrapper) in _FUNCTIONS:
        return RowByRow(wrapper.func, given, wrapper.observation_space)
    return None


def _is_nested(space: spaces.Space[Any]) -> bool:
    return isinstance(space, spaces.Dict) and any(isinstance(part, spaces.Dict) for part in space.values())


def _changes_play(wrapper: Any) -> bool:
    if type(wrapper) is wrappers.StickyAction:  # It is noise in the game, and actions keep their meaning.
        return False
    if isinstance(wrapper, _CHANGING) or wrapper.observation_space != wrapper.env.observation_space:
        return True
    if type(wrapper).__name__ in ("RepeatAction", "MaxAndSkipEnv"):  # Only some versions of the libraries have these.
        return True
    return _has_own_step(wrapper, "step") and not _passes_through(wrapper, "env", _RandomEnv(wrapper.env))


def _has_own_step(wrapper: Any, step: str) -> bool:
    """Whether a user wrote how it steps or resets."""
    return not all(getattr(wrapper, name).__module__.startswith(_LIBRARIES) for name in (step, "reset"))


def _passes_through(wrapper: Any, inner: str, stand_in: "_RandomEnv | _RandomVecEnv") -> bool:
    """Try a copy of a user's wrapper around `stand_in`: does it leave observations and actions as they are?"""
    try:
        trial = copy_of(wrapper, replacing={id(getattr(wrapper, inner)): stand_in})
        first = trial.reset()
        if not data_equivalence(first[0] if isinstance(first, tuple) else first, stand_in.latest):
            return False
        for _ in range(_TRIAL_STEPS):
            action, stand_in.actions = stand_in.random_action(), []
            observation = trial.step(copy.copy(action))[0]
            if not (np.array_equal(stand_in.actions, [action]) and data_equivalence(observation, stand_in.latest)):
                return False
    except Exception:  # It needs more than the stand-in has, so nothing can be said for it.
        return False
    return True


class _RandomEnv(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Stands in for `env`, which it never steps. It gives random observations, and notes the actions."""

    def __init__(self, env: gymnasium.Env[Any, Any]) -> None:
        super().__init__(env)
        self.actions: list[Any] = []
        self.latest: Any = None
        self._observations, self._actions = _seeded(env.observation_space), _seeded(env.action_space)

    def random_action(self) -> Any:
        return self._actions.sample()

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        self.latest = self._observations.sample()
        rewards = dict.fromkeys(("reward_outcome", "reward_damage", "reward_kills", "reward_objective"), 0.0)
        mask = np.ones(spaces.flatdim(self.env.unwrapped.action_space), np.int8)
        info = {"action_mask": mask, "alive": True, "illegal": False, "winner": -1, "rank": -1}
        return copy.deepcopy(self.latest), info | rewards

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self.actions.append(action)
        observation, info = self.reset()
        return observation, 0.0, False, False, info


class _RandomVecEnv:
    """The same for an SB3 VecEnv."""

    def __init__(self, venv: Any) -> None:
        self.actions: list[Any] = []
        self.latest: Any = None
        self._venv = venv
        self._observations = _seeded(batch_space(venv.observation_space, venv.num_envs))
        self._actions = _seeded(batch_space(venv.action_space, venv.num_envs))

    def random_action(self) -> Any:
        return self._actions.sample()

    def reset(self) -> Any:
        self.latest = self._observations.sample()
        return copy.deepcopy(self.latest)

    def step_async(self, actions: Any) -> None:
        self.actions.append(actions)

    def step_wait(self) -> tuple[Any, Any, Any, Any]:
        count = self._venv.num_envs
        return self.reset(), np.zeros(count, np.float32), np.zeros(count, bool), [{} for _ in range(count)]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "step":
            raise AttributeError(name)
        return getattr(self._venv, name)


def _seeded(space: spaces.Space[Any]) -> spaces.Space[Any]:
    space = copy.deepcopy(space)
    space.seed(0)
    return space

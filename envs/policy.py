"""The one interface that every player has, and the ways to get a player from a name, a file or a function."""

import importlib
import inspect
import os
import re
from collections.abc import Callable
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import numpy as np

from fogline.envs.errors import InputError, PolicyError, described, unknown, whole_number
from fogline.envs.memory import Memory
from fogline.envs.table import Array
from fogline.envs.teams import TeamWorldState

_CHECKPOINT = "checkpoint"  # The entry point that opens paths.
_VERSIONED = re.compile(r"(.+)-v(\d+)")


@runtime_checkable
class Policy(Protocol):
    """A player. It may add `explain(world)`, and `snapshot()` with `restore(saved)`."""

    def act(self, state: TeamWorldState) -> Array:
        """Integer actions (worlds, sessions) for what `state` shows."""


class _FunctionPolicy:
    def __init__(self, function: Callable[[Array, Array], Any]) -> None:
        self.function = function
        self.name = getattr(function, "__name__", type(function).__name__)

    def act(self, state: TeamWorldState) -> Array:
        # Copies, so that the function may keep or change them.
        return np.asarray(self.function(state.observations.copy(), state.masks.copy()))


class _ModelPolicy:
    """A Stable-Baselines3 model, or anything with its `predict`. It plays its likeliest action."""

    def __init__(self, model: Any) -> None:
        self.model, self.name = model, type(model).__name__
        self.masked = "action_masks" in inspect.signature(model.predict).parameters
        scaler: Any = model.get_vec_normalize_env() if hasattr(model, "get_vec_normalize_env") else None
        self.scaling = (scaler.obs_rms, scaler.epsilon, scaler.clip_obs) if scaler and scaler.norm_obs else None
        layers, _, width = getattr(self._network(), "lstm_hidden_state_shape", (0, 0, 0))
        self.memory = Memory(lstm=np.zeros((2, layers, width), np.float32)) if layers else None

    def act(self, state: TeamWorldState) -> Array:
        observations, masks = (np.concatenate(array) for array in (state.observations, state.masks))
        if self.scaling is not None:  # As its VecNormalize would, which is not kept since it holds the environment.
            moments, epsilon, bound = self.scaling
            observations = ((observations - moments.mean) / np.sqrt(moments.var + epsilon)).clip(-bound, bound)
        options: dict[str, Any] = {"action_masks": masks} if self.masked else {}
        if self.memory is not None:
            kept = self.memory.load(state)
            options["state"] = tuple(np.moveaxis(np.concatenate(kept.lstm), 0, 2).copy())  # each (layers, rows, width)
        actions, lstm = self.model.predict(observations, deterministic=True, **options)
        if self.memory is not None:
            kept.lstm = np.moveaxis(np.array(lstm), 2, 0).reshape(kept.lstm.shape)
            self.memory.store(state, kept)
        return np.reshape(actions, state.shape)

    def __getstate__(self) -> dict[str, Any]:
        # The network predicts as the model does, and leaves its environment, buffers and logger behind.
        return {**vars(self), "model": self._network()}

    def _network(self) -> Any:
        return self.model.policy if hasattr(getattr(self.model, "policy", None), "predict") else self.model


def as_policy(player: Any) -> Policy:
    """A Policy from itself, an SB3 model, or a function.

    The function takes observations (worlds, sessions, features) and masks (worlds, sessions, actions), and returns
    actions (worlds, sessions).
    """
    if isinstance(player, type):
        raise InputError(f"{player.__name__} is a class: pass an instance, as in {player.__name__}()")
    if isinstance(player, Policy):
        return player
    if hasattr(player, "predict"):
        return _ModelPolicy(player)
    if inspect.isfunction(player) and not _accepts(player, None, None):
        raise InputError(
            f"the function {player.__name__} must take observations and masks; "
            "to read the TeamWorldState, give an object with act(world_state)"
        )
    if callable(player):
        return _FunctionPolicy(player)
    raise InputError(
        f"{player!r} is not a policy: give an object with act(world_state), an SB3 model, "
        "or a function of observations and masks"
    )


@cache
def _registry() -> dict[str, EntryPoint]:
    """Entry points by name, and by bare name for the newest version of each."""
    points = {point.name: point for point in entry_points(group="fogline.policies")}
    versions = sorted((int(m[2]), m[1], m[0]) for m in map(_VERSIONED.fullmatch, points) if m)
    return {bare: points[name] for _, bare, name in versions} | points


def policy_names() -> list[str]:
    """The installed policies, by their bare names."""
    return sorted(name for name in _registry() if name != _CHECKPOINT and not _VERSIONED.fullmatch(name))


def policy_name(spec: Any) -> str:
    """What results and replays call a policy: for a registered one, its versioned name."""
    if isinstance(spec, str):
        head, colon, argument = spec.partition(":")
        return _registry()[head.lower()].name + colon + argument if head.lower() in _registry() else spec
    if isinstance(spec, os.PathLike):
        return os.fspath(spec)
    return str(getattr(spec, "name", None) or getattr(spec, "__name__", type(spec).__name__))


def make_policy(spec: Any, seed: int = 0) -> Policy:
    """A policy from a name ("utility:easy"), a checkpoint's path, "module:factory", or what `as_policy` takes."""
    seed = whole_number("seed", seed, 0)
    if not isinstance(spec, str | os.PathLike):
        return as_policy(spec)
    text = str(os.fspath(spec))
    head, colon, argument = text.partition(":")
    if isinstance(spec, str) and head.lower() in _registry():
        return _build(text, _registry()[head.lower()].load(), [argument] if colon else [], seed)
    if head.endswith(".py"):
        example = f"{Path(head).stem}:{argument or 'MyBot'}"
        raise InputError(f"name a policy in {head} as module:factory, as in {example}; Python must find that module")
    if text.lower().endswith(".fogreplay") and not colon:
        raise InputError(f"{text} is a replay, not a policy; the ghost of its players is phantom:{text}")
    if os.path.exists(path := os.path.expanduser(text)):
        return _build(text, _registry()[_CHECKPOINT].load(), [Path(path)], seed)
    if colon and all(part.isidentifier() for part in (*head.split("."), *argument.split("."))):
        try:
            return _imported(text, head, argument, seed)
        except InputError:
            raise
        except Exception as error:
            raise PolicyError(f"policy {text!r} cannot be made: {described(error)}") from error
    raise InputError(
        f"{unknown('policy', text, policy_names())}, an existing checkpoint or run folder, or module:factory"
    )


def _imported(text: str, module: str, attribute: str, seed: int) -> Policy:
    try:
        found: Any = importlib.import_module(module)
    except ModuleNotFoundError as error:
        if not f"{module}.".startswith(f"{error.name}."):  # The module is there, but something that it imports is not.
            raise
        raise InputError(f"{unknown('policy', text, policy_names())}; and as module:factory: {error}") from error
    for part in attribute.split("."):
        if not hasattr(found, part):
            raise InputError(f"policy {text!r}: module {module!r} has no {attribute!r}")
        found = getattr(found, part)
    if (
        inspect.isfunction(found)
        and _accepts(found, None, None)
        and not _accepts(found, seed=0)
        and not _accepts(found)
    ):
        return as_policy(found)  # Not a factory, but a function of observations and masks.
    return _build(text, found, [], seed) if isinstance(found, type) or inspect.isroutine(found) else as_policy(found)


def _accepts(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> bool:
    try:
        inspect.signature(function).bind(*arguments, **keywords)
    except TypeError:
        return False
    return True


def _build(text: str, factory: Callable[..., Any], arguments: list[Any], seed: int) -> Policy:
    if _accepts(factory, *arguments, seed=seed):
        return as_policy(factory(*arguments, seed=seed))
    if "seed" not in inspect.signature(factory).parameters and _accepts(factory, *arguments):
        return as_policy(factory(*arguments))
    cause = "takes nothing after the colon" if arguments else "must be callable with no argument, or with seed="
    raise InputError(f"policy {text!r} {cause}")

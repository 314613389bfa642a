"""`as_policy`: a Policy from a function or a model that knows nothing of Fogline."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from fogline.envs.errors import InputError
from fogline.envs.memory import Memory
from fogline.envs.policies.protocol import Policy
from fogline.envs.table import Array
from fogline.envs.teams import TeamWorldState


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
    if inspect.isfunction(player) and not accepts(player, None, None):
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


def accepts(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> bool:
    try:
        inspect.signature(function).bind(*arguments, **keywords)
    except TypeError:
        return False
    return True

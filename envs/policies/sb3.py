"""A Stable-Baselines3 model as a policy. The library is never imported here."""

import inspect
import warnings
from typing import Any

import numpy as np

from fogline.envs.arena import TeamWorldState
from fogline.envs.observations.layout import LAYOUT, NUM_OBSERVED
from fogline.envs.policies.inputs import Inputs
from fogline.envs.policies.memory import Memory
from fogline.envs.policies.models import ModelPolicy
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import InputError


class Sb3Policy(ModelPolicy):
    """A Stable-Baselines3 model, or anything with its `predict`. It plays its likeliest action."""

    def __init__(self, model: Any, frame_stack: int | None, normalize: Any) -> None:
        # A `predict` of the user's own may prepare the observations in any way.
        stock = str(getattr(model.predict, "__module__", "")).startswith(("stable_baselines3.", "sb3_contrib."))
        shape = model.observation_space.shape if stock else None
        if frame_stack is None and shape:
            frame_stack = max(1, shape[-1] // NUM_OBSERVED)
        if normalize is None and hasattr(model, "get_vec_normalize_env"):
            normalize = model.get_vec_normalize_env()
        super().__init__(model, Inputs(frame_stack, normalize))
        if stock and shape != self.inputs.shape:
            raise InputError(
                f"this {self.name} was trained on observations of shape {shape or model.observation_space}, "
                f"but with frame_stack={self.inputs.frames} they have shape {self.inputs.shape}"
            )
        if stock and normalize is None and _trained_normalized(model):
            warnings.warn(
                f"this {self.name} was trained under a VecNormalize, whose statistics are not saved with the model, "
                "and will play worse without them: use as_policy(model, normalize=VecNormalize.load(path, venv))",
                stacklevel=3,
            )
        self.masked = "action_masks" in inspect.signature(model.predict).parameters
        layers, _, width = getattr(self._network(), "lstm_hidden_state_shape", (0, 0, 0))
        self.lstm = Memory(lstm=np.zeros((2, layers, width), np.float32)) if layers else None
        self.memories += [self.lstm] if self.lstm else []
        self._make_copyable()  # Already now, as gymnasium.make keeps the model itself in the environment's spec.

    def act(self, state: TeamWorldState) -> Array:
        observations = self.inputs(state).reshape(-1, *self.inputs.shape)
        options: dict[str, Any] = {"action_masks": np.concatenate(state.masks)} if self.masked else {}
        if self.lstm is not None:
            kept = self.lstm.load(state)
            options["state"] = tuple(np.moveaxis(np.concatenate(kept.lstm), 0, 2).copy())  # each (layers, rows, width)
        actions, lstm = self.model.predict(observations, deterministic=True, **options)
        if self.lstm is not None:
            kept.lstm = np.moveaxis(np.array(lstm), 2, 0).reshape(kept.lstm.shape)
            self.lstm.store(state, kept)
        return np.reshape(actions, state.shape)

    def __getstate__(self) -> dict[str, Any]:
        # The network predicts as the model does, and leaves its environment, buffers and logger behind.
        self._make_copyable()
        return {**vars(self), "model": self._network()}

    def _make_copyable(self) -> None:
        """Drop the network's latest distribution: after an update it is in a graph, which torch refuses to copy."""
        if hasattr(network := self._network(), "action_dist"):
            network.action_dist.distribution = None

    def _network(self) -> Any:
        return self.model.policy if hasattr(getattr(self.model, "policy", None), "predict") else self.model


def _trained_normalized(model: Any) -> bool:
    """Whether a VecNormalize changed the model's observations, by the last ones, which are saved with it."""
    if getattr(model, "_last_original_obs", None) is None:
        return False
    # Off-policy models keep an original in any case, and a VecNormalize may have been for the rewards alone.
    if model._last_obs is None:  # Loading it with an environment clears these.
        return not hasattr(model, "replay_buffer")
    return not np.isin(model._last_obs[:, -NUM_OBSERVED:][:, LAYOUT["me.alive"]], (0, 1)).all()

"""A Stable-Baselines3 model as a policy. The library is never imported here."""

import inspect
import warnings
from typing import Any

import numpy as np

from fogline.envs.arena import TeamWorldState
from fogline.envs.observations import OBSERVATIONS
from fogline.envs.observations.layout import LAYOUT, NUM_OBSERVED
from fogline.envs.policies.inputs import Inputs, parts_of
from fogline.envs.policies.memory import Memory
from fogline.envs.policies.models import ModelPolicy
from fogline.envs.scenario import load_scenario
from fogline.envs.support.columns import Array
from fogline.envs.tables.rules import rules_of


class Sb3Policy(ModelPolicy):
    """A Stable-Baselines3 model, or anything with its `predict`. It plays its likeliest action."""

    def __init__(self, model: Any, observation: Any, frame_stack: int | None, normalize: Any) -> None:
        # A `predict` of the user's own may prepare the observations in any way.
        stock = str(getattr(model.predict, "__module__", "")).startswith(("stable_baselines3.", "sb3_contrib."))
        space = model.observation_space if stock else None
        if observation is None and stock:
            observation = _observation_of(model)
        if normalize is None and hasattr(model, "get_vec_normalize_env"):
            normalize = model.get_vec_normalize_env()
        super().__init__(model, Inputs(observation, frame_stack, normalize, space))
        if stock and normalize is None and _trained_normalized(model, self.inputs.source is None):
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
        observations = self.inputs.rows(state)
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


def _observation_of(model: Any) -> Any:
    """That of the `sb3_vec_env` that the model still has, or else the built-in one with its space's keys, or None."""
    env = getattr(getattr(model, "env", None), "unwrapped", None)
    if task := getattr(getattr(env, "arena", None), "_task", None):
        return task.observer.source
    if not (keys := parts_of(model.observation_space).keys() - {None, "observation", "action_mask"}):
        return None
    rules = rules_of(load_scenario("duel-v0"))  # The keys are the same in every scenario.
    return next((name for name, kind in OBSERVATIONS.items() if set(kind().space(rules)) == keys), None)


def _trained_normalized(model: Any, is_slots: bool) -> bool:
    """Whether a VecNormalize changed the model's observations, by the last ones, which are saved with it."""
    if getattr(model, "_last_original_obs", None) is None:
        return False
    # Off-policy models keep an original in any case, and a VecNormalize may have been for the rewards alone.
    if model._last_obs is None:  # Loading it with an environment clears these.
        return not hasattr(model, "replay_buffer")
    last, original = (
        each if isinstance(each, dict) else {"observation": each}
        for each in (model._last_obs, model._last_original_obs)
    )
    if is_slots:
        return not np.isin(last["observation"][:, -NUM_OBSERVED:][:, LAYOUT["me.alive"]], (0, 1)).all()
    # Another observation has no flag that would tell, and only an off-policy model's original is of the same step.
    return not hasattr(model, "replay_buffer") or any(not np.array_equal(last[key], original[key]) for key in last)

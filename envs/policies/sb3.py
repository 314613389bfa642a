"""A Stable-Baselines3 model as a policy. The library is never imported here."""

import inspect
from typing import Any

import numpy as np
from gymnasium import spaces

from fogline.envs.actions import CAST
from fogline.envs.arena import TeamWorldState
from fogline.envs.arena.copies import copy_of
from fogline.envs.observations import OBSERVATIONS
from fogline.envs.observations.fields import ME
from fogline.envs.observations.layout import LAYOUT, NUM_OBSERVED
from fogline.envs.policies.choices import choice_counts, masks_of
from fogline.envs.policies.inputs import SLOTS_SPACE, Inputs
from fogline.envs.policies.memory import Memory
from fogline.envs.policies.models import ModelPolicy
from fogline.envs.policies.omissions import KEYS
from fogline.envs.policies.training_env import TrainingEnv, read_vec_env
from fogline.envs.policies.transforms import Parts, parts_of
from fogline.envs.scenario import load_scenario
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import InputError
from fogline.envs.tables.rules import Rules, rules_of

_FLAGS = ("me.alive", "me.guard", "me.blade", "me.archer", "me.mender")  # 0 or 1 in every built-in observation


class Sb3Policy(ModelPolicy):
    """A Stable-Baselines3 model, or anything with its `predict`. It plays its likeliest action."""

    def __init__(self, model: Any, observation: Any, frame_stack: int | None, normalize: Any, without: Any) -> None:
        # A `predict` of the user's own may prepare the observations in any way.
        stock = str(getattr(model.predict, "__module__", "")).startswith(("stable_baselines3.", "sb3_contrib."))
        space, env = None, TrainingEnv()
        if stock:
            space = model.observation_space
            env = env if getattr(model, "env", None) is None else read_vec_env(model.env)
            if observation is None and env.arena is None:
                observation = _built_in_with_keys_of(space)
        if normalize is None and hasattr(model, "get_vec_normalize_env"):
            normalize = model.get_vec_normalize_env()
        self.action_space = actions = model.action_space if stock else None
        choices = int(actions.n) if isinstance(actions, spaces.Discrete) and actions.start == 0 else 0
        super().__init__(model, Inputs(observation, frame_stack, normalize, without, space, env, choices))
        if stock and choices <= CAST:
            raise InputError(f"this {self.name} was trained with the actions {actions}, not Fogline's")
        if stock and normalize is not False:
            _check_nothing_is_lost(model, self.inputs, has_vec_normalize=hasattr(normalize, "norm_obs"))
        self.masked = "action_masks" in inspect.signature(model.predict).parameters
        layers, _, width = getattr(self._network(), "lstm_hidden_state_shape", (0, 0, 0))
        self.lstm = Memory(lstm=np.zeros((2, layers, width), np.float32)) if layers else None
        self.memories += [self.lstm] if self.lstm else []
        self._make_copyable()  # Already now, as gymnasium.make keeps the model itself in the environment's spec.

    def act(self, state: TeamWorldState) -> Array:
        choices = self._choices(state) if self.action_space is None else int(self.action_space.n)
        if choices not in choice_counts(state.rules):
            raise InputError(f"this {self.name} was trained with {_difference(choices, state.rules)}")
        observations = self.inputs.rows(state)
        options: dict[str, Any] = {"action_masks": np.concatenate(masks_of(state, choices))} if self.masked else {}
        if self.lstm is not None:
            kept = self.lstm.load(state)
            options["state"] = tuple(np.moveaxis(np.concatenate(kept.lstm), 0, 2).copy())  # each (layers, rows, width)
        predicted = self.model.predict(observations, deterministic=True, **options)
        actions, lstm = predicted if isinstance(predicted, tuple) else (predicted, None)
        if self.lstm is not None:
            kept.lstm = np.moveaxis(np.array(lstm), 2, 0).reshape(kept.lstm.shape)
            self.lstm.store(state, kept)
        return self._actions(actions, state)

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


def _difference(choices: int, rules: Rules) -> str:
    """Between a model's action space and a game's."""
    name, (blocks, rest) = rules.scenario.name, divmod(choices, rules.num_actions)
    if rest:
        return f"{choices} actions, but {name} has {rules.num_actions}: play it in its own scenario"
    symbols = " and ".join(map(str, sorted(set(rules.teams.symbols.tolist()) - {0}))) or "none"
    return (
        f"a radio of {blocks - 1} symbols, but {name} has {symbols}: play it with radio={{'symbols': {blocks - 1}}}, "
        "and add 'loss': 1 if nobody is to hear it"
    )


def _built_in_with_keys_of(space: spaces.Space[Any]) -> str | None:
    if not (keys := parts_of(space).keys() - {None, "observation", "action_mask", *KEYS.values()}):
        return None
    rules = rules_of(load_scenario("duel-v0"))  # The other keys are the same in every scenario.
    return next((name for name, kind in OBSERVATIONS.items() if set(kind().space(rules)) == keys), None)


def _check_nothing_is_lost(model: Any, inputs: Inputs, has_vec_normalize: bool) -> None:
    """A model's file holds none of its wrappers. Refuse it if what it does hold shows that some are missing."""
    name = type(model).__name__
    statistics = [moments for normalizer in inputs.normalizers for moments in normalizer.moments.values()]
    if getattr(model, "num_timesteps", 0) and any(moments.count < 1 for moments in statistics):
        raise InputError(
            f"this {name} is trained, but would be normalised by statistics that have seen no observation: "
            "pass those of its training as normalize="
        )
    if not has_vec_normalize and _had_vec_normalize(model, inputs):
        raise InputError(
            f"this {name} was trained under a VecNormalize, whose statistics are not saved with the model: use "
            "as_policy(model, normalize=VecNormalize.load(path, venv)), or normalize=False if it was only for rewards"
        )
    if inputs.wrappers:
        return
    if _has_other_bounds(model, inputs) or (not statistics and _saw_other_flags(model, inputs)):
        raise InputError(
            f"this {name} was trained under a wrapper that changed observation {inputs.name!r}, and wrappers are not "
            "saved with a model: load it with its wrapped environment as env=, or pass an environment with its "
            "NormalizeObservation as normalize=. With normalize=False it plays on the observation as it is"
        )


def _had_vec_normalize(model: Any, inputs: Inputs) -> bool:
    """Whether a VecNormalize may have changed the model's observations, by the last ones, which are saved with it."""
    if getattr(model, "_last_original_obs", None) is None:
        return False
    # Off-policy models keep an original in any case, and a VecNormalize may have been for the rewards alone.
    if model._last_obs is None:  # Loading it with an environment clears these.
        return not hasattr(model, "replay_buffer")
    if _is_built_in(inputs) and not inputs.wrappers:
        return _saw_other_flags(model, inputs)
    # The original may be of an earlier step. Some values stay from step to step, but none but 0 when normalised.
    last, original = parts_of(model._last_obs), parts_of(model._last_original_obs)
    for key, values in last.items():
        if values.shape != original[key].shape:  # Frames were stacked around it, so they cannot be compared.
            return True
        if not ((same := values == original[key]).all() or values[same].any()):
            return True
    return False


def _has_other_bounds(model: Any, inputs: Inputs) -> bool:
    """Whether its space shows that the observation was rescaled, clipped or normalised."""
    trained = [part for key, part in parts_of(model.observation_space).items() if key != "action_mask"]
    if _is_built_in(inputs):
        return _range(trained) != _range(_spaces_of(inputs).values())
    # The bounds of a user's own may depend on the scenario, but hardly whether it has any.
    return bool(np.isinf(_range(trained)).any() and np.isfinite(_range(_spaces_of(inputs).values())).all())


def _range(parts: Any) -> tuple[float, float]:
    boxes = [part for part in parts if isinstance(part, spaces.Box)]
    return min((box.low.min() for box in boxes), default=0), max((box.high.max() for box in boxes), default=0)


def _saw_other_flags(model: Any, inputs: Inputs) -> bool:
    """Whether its last observations have something else where a built-in observation has 0 or 1."""
    if getattr(model, "_last_obs", None) is None or not _is_built_in(inputs):
        return False
    last, layout = parts_of(model._last_obs), LAYOUT if inputs.source is None else inputs.source.layout
    key = None if inputs.source is None else "me"
    if (vectors := last.get(key or "observation", last.get(key))) is None:  # Other keys are refused later.
        return False
    # A frame's width depends on the scenario, so every way to cut the vectors into frames is tried.
    size, least = vectors[0].size, NUM_OBSERVED if key is None else ME.width
    for width in (width for width in range(least, size + 1) if size % width == 0):
        frames = np.reshape(vectors, (len(vectors), -1, width))
        is_padding = not frames[:, -1, :least].any(axis=1).all()  # which the latest frame never is
        if not is_padding and all(np.isin(frames[..., layout[name]], (0, 1)).all() for name in _FLAGS):
            return False
    return size >= least  # One that is too short is refused for its shape.


def _spaces_of(inputs: Inputs) -> Parts:
    """In `duel`. The bounds of a built-in observation are the same in every scenario."""
    source = inputs.source
    return parts_of(SLOTS_SPACE if source is None else copy_of(source).space(rules_of(load_scenario("duel-v0"))))


def _is_built_in(inputs: Inputs) -> bool:
    return inputs.source is None or type(inputs.source) in OBSERVATIONS.values()

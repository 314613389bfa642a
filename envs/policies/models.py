"""Functions and torch modules as policies. torch is never imported here: whoever has a module has imported it."""

import math
import os
import sys
from typing import Any

import numpy as np

from fogline.envs.arena import TeamWorldState
from fogline.envs.policies.choices import choice_counts, masks_of, silenced
from fogline.envs.policies.inputs import Inputs
from fogline.envs.policies.omissions import advice
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import InputError, described
from fogline.envs.tables.rules import Rules


def _use_one_torch_thread() -> None:
    if (torch := sys.modules.get("torch")) is not None:
        torch.set_num_threads(1)


# torch's threads do not survive a fork, and a child that calls on them waits for ever, as would the workers of
# Gymnasium's AsyncVectorEnv. They copy a module before any Fogline code runs, so this cannot wait until a policy acts.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_use_one_torch_thread)


class ModelPolicy:
    """A model that knows nothing of Fogline, and what it is shown."""

    def __init__(self, model: Any, inputs: Inputs) -> None:
        self.model, self.inputs = model, inputs
        self.name = getattr(model, "__name__", type(model).__name__)
        self.memories: list[Any] = [inputs]

    def snapshot(self) -> Any:
        return [memory.snapshot() for memory in self.memories]

    def restore(self, saved: Any) -> None:
        for memory, kept in zip(self.memories, saved, strict=True):
            memory.restore(kept)

    def _actions(self, predicted: Any, state: TeamWorldState) -> Array:
        """From an action for each row, or the best legal one by a score for each row and action."""
        predicted, rows, rules = np.asarray(predicted), math.prod(state.shape), state.rules
        if predicted.shape in ((rows,), (rows, 1)):
            chosen = predicted.reshape(state.shape)
            speaks = rules.has_radio and chosen.dtype.kind in "iu"
            return silenced(rules, chosen.astype(np.int64), state.team) if speaks else chosen
        scores = _score_shapes(rules, rows)
        if predicted.shape not in scores:
            raise InputError(
                f"{self.name} must predict actions of shape {(rows,)}, or scores of shape {_either(scores)}, "
                f"not {predicted.shape}"
            )
        masks = masks_of(state, predicted.shape[1])
        logits = np.where(masks, predicted.reshape(masks.shape), -np.inf)
        if np.isnan(logits).any():
            raise InputError(f"{self.name} returned logits that are NaN")
        return logits.argmax(axis=-1)

    def _choices(self, state: TeamWorldState) -> int:
        """The width of the masks for a model that does not tell its own."""
        return state.rules.num_actions if "radio" in self.inputs.without else state.rules.num_choices(state.team)


class FunctionPolicy(ModelPolicy):
    """A function of observations and masks."""

    def act(self, state: TeamWorldState) -> Array:
        return np.asarray(self.model(self.inputs(state), masks_of(state, self._choices(state))))


class PredictingPolicy(ModelPolicy):
    """An object with `predict(observations)`, as in d3rlpy and scikit-learn."""

    def act(self, state: TeamWorldState) -> Array:
        predicted = self.model.predict(self.inputs.rows(state))
        return self._actions(predicted[0] if isinstance(predicted, tuple) else predicted, state)


class TorchPolicy(ModelPolicy):
    """A torch module from observations (rows, features) to logits. It plays its likeliest legal action."""

    def act(self, state: TeamWorldState) -> Array:
        output = self._forward(self.inputs.rows(state), state.rules)
        return self._actions(self._logits(output, math.prod(state.shape), state.rules), state)

    def _forward(self, observations: Any, rules: Rules) -> Any:
        torch, module = sys.modules["torch"], self.model
        weights = (tensor for tensor in (*module.parameters(), *module.buffers()) if tensor.is_floating_point())
        like = next(weights, None)
        arrays = observations if isinstance(observations, dict) else {None: observations}
        given = {key: torch.from_numpy(array) for key, array in arrays.items()}
        if like is not None:  # Floats take the weights' dtype too. Integers may be indices, and stay as they are.
            given = {key: part.to(like if part.is_floating_point() else like.device) for key, part in given.items()}
        modes = [(part, part.training) for part in module.modules() if hasattr(part, "training")]
        try:
            with torch.no_grad():
                return module.eval()(given.get(None, given))
        except (RuntimeError, TypeError, LookupError) as error:
            shapes = {key: array.shape for key, array in arrays.items()}
            raise InputError(
                f"{self.name} failed on observations of shape {shapes.get(None, shapes)}: {described(error)}"
                + advice(rules, self.inputs.without)
            ) from error
        finally:
            for part, training in modes:  # It may be in the middle of its training, with some parts frozen.
                part.training = training

    def _logits(self, output: Any, rows: int, rules: Rules) -> Array:
        scores = _score_shapes(rules, rows)
        parts = [part for part in output if part is not None] if isinstance(output, tuple | list) else [output]
        shapes = [tuple(part.shape) if sys.modules["torch"].is_tensor(part) else type(part).__name__ for part in parts]
        # Anything but values after the logits may be a memory, without which the module would not play as trained.
        if not shapes or shapes[0] not in scores or shapes[1:] not in ([], [(rows,)], [(rows, 1)], [()]):
            raise InputError(
                f"{self.name} must return logits of shape {_either(scores)}, or those and a value for each row, "
                f"not {' and '.join(map(str, shapes)) or 'nothing'}"
            )
        return parts[0].detach().cpu().double().numpy()


def _score_shapes(rules: Rules, rows: int) -> list[tuple[int, int]]:
    return [(rows, choices) for choices in choice_counts(rules)]


def _either(shapes: list[tuple[int, int]]) -> str:
    return " or ".join(map(str, shapes))

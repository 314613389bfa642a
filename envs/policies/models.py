"""Functions and torch modules as policies. torch is never imported here: whoever has a module has imported it."""

import sys
from typing import Any

import numpy as np

from fogline.envs.actions import NUM_ACTIONS
from fogline.envs.arena import TeamWorldState
from fogline.envs.policies.inputs import Inputs
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import InputError, described


class ModelPolicy:
    """A model that knows nothing of Fogline, and what it is shown."""

    def __init__(self, model: Any, inputs: Inputs) -> None:
        self.model, self.inputs = model, inputs
        self.name = getattr(model, "__name__", type(model).__name__)
        self.memories = [inputs.memory]

    def snapshot(self) -> Any:
        return [memory.snapshot() for memory in self.memories]

    def restore(self, saved: Any) -> None:
        for memory, kept in zip(self.memories, saved, strict=True):
            memory.restore(kept)


class FunctionPolicy(ModelPolicy):
    """A function of observations and masks."""

    def act(self, state: TeamWorldState) -> Array:
        return np.asarray(self.model(self.inputs(state), state.masks.copy()))


class TorchPolicy(ModelPolicy):
    """A torch module from observations (rows, features) to logits. It plays its likeliest legal action."""

    def act(self, state: TeamWorldState) -> Array:
        observations = self.inputs(state).reshape(-1, *self.inputs.shape)
        logits = self._logits(self._forward(observations), len(observations)).reshape(*state.shape, NUM_ACTIONS)
        logits = np.where(state.masks, logits, -np.inf)
        if np.isnan(logits).any():
            raise InputError(f"{self.name} returned logits that are NaN")
        return logits.argmax(axis=-1)

    def _forward(self, observations: Array) -> Any:
        torch, module = sys.modules["torch"], self.model
        weights = (tensor for tensor in (*module.parameters(), *module.buffers()) if tensor.is_floating_point())
        given = torch.from_numpy(observations)
        given = given.to(next(weights, given))  # Takes the weights' device and dtype.
        modes = [(part, part.training) for part in module.modules() if hasattr(part, "training")]
        try:
            with torch.no_grad():
                return module.eval()(given)
        except RuntimeError as error:
            raise InputError(
                f"{self.name} failed on observations of shape {observations.shape}: {described(error)}"
            ) from error
        finally:
            for part, training in modes:  # It may be in the middle of its training, with some parts frozen.
                part.training = training

    def _logits(self, output: Any, rows: int) -> Array:
        parts = [part for part in output if part is not None] if isinstance(output, tuple | list) else [output]
        shapes = [tuple(part.shape) if sys.modules["torch"].is_tensor(part) else type(part).__name__ for part in parts]
        # Anything but values after the logits may be a memory, without which the module would not play as trained.
        if shapes[:1] != [(rows, NUM_ACTIONS)] or shapes[1:] not in ([], [(rows,)], [(rows, 1)], [()]):
            raise InputError(
                f"{self.name} must return logits of shape {rows, NUM_ACTIONS}, or those and a value for each row, "
                f"not {' and '.join(map(str, shapes)) or 'nothing'}"
            )
        return parts[0].detach().cpu().double().numpy()

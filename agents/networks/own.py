"""A user's torch module as a Network."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn

from fogline.agents.networks.base import Network, NetworkSpec, Outputs, Tensors
from fogline.agents.observation import Observation, blank_rows, shapes_of
from fogline.envs.actions import NUM_ACTIONS
from fogline.envs.policies.transforms import parts_of
from fogline.envs.support.errors import InputError, described

_TRIAL_ROWS = (5, 1)  # A stray squeeze() shows only with one row.
_NARROWEST_HIDDEN = 8
_TOLERANCE = 1e-3


class OtherNetworkError(InputError):
    """Weights fit the code that was given, but were trained with other code."""


class OwnNetwork(Network):
    """The module is always in evaluation mode, as PPO must see the same policy when it acts and when it learns."""

    def __init__(self, spec: NetworkSpec, observation: Observation, factory: Callable[..., Any]) -> None:
        super().__init__(spec, observation)
        try:
            self.module = factory(observation.space, spaces.Discrete(NUM_ACTIONS))
        except Exception as error:
            raise InputError(
                f"network {spec.code!r} cannot be made from (observation_space, action_space), where observation "
                f"{observation.name!r} has the shape {shapes_of(observation.space)}: {described(error)}"
            ) from error
        if not isinstance(self.module, nn.Module):
            raise InputError(f"network {spec.code!r} must be a torch.nn.Module, not {type(self.module).__name__}")
        if not any(weight.requires_grad for weight in self.parameters()):
            raise InputError(f"network {spec.code!r} has no parameters to train")
        self.eval()
        for rows in _TRIAL_ROWS:
            with torch.no_grad():
                self.decide(self.tensors(blank_rows(observation.space, rows)))

    @property
    def torch_module(self) -> nn.Module:
        return self.module

    def with_module(self, module: nn.Module) -> Network:
        if isinstance(module, Network):
            return module
        network = copy.copy(self)
        network._modules = {"module": module}
        return network

    def decide(self, features: Tensors, memory: Tensor | None = None, ended: Tensor | None = None) -> Outputs:
        given = {key: part.clone() for key, part in features.items()}  # The module may change them in place.
        rows = next(iter(given.values())).shape[0]
        try:
            outputs = self.module(given.get(None, given))
        except Exception as error:
            raise self._misfit(rows, f"raised {described(error)}") from error
        if _shapes(outputs) != ((rows, NUM_ACTIONS), (rows,)):
            raise self._misfit(rows, f"returned {_shapes(outputs)}")
        return Outputs(outputs[0].float(), outputs[1].float(), None, {})

    @torch.no_grad()
    def sample(self) -> list[float] | None:
        """Its logits for a fixed input, which tell it from other code with the same weights. None if they vary."""
        rows = blank_rows(self.observation.space, 2)
        for key, part in parts_of(self.observation.space).items():
            if rows[key].dtype.kind == "f":
                rows[key][:] = np.cos(np.arange(rows[key].size)).reshape(rows[key].shape).clip(part.low, part.high)
        network = copy.deepcopy(self).cpu()
        with torch.random.fork_rng(devices=[]):
            first, second = (network.decide(network.tensors(rows))[0].flatten() for _ in range(2))
        return first.tolist() if torch.equal(first, second) and first.isfinite().all() else None

    def check_sample(self, stored: list[float] | None) -> None:
        """Refuse unless it gives the logits of the network that its weights were saved from."""
        if stored is None:
            return
        found = self.sample()
        if found is None or not np.allclose(found, stored, rtol=0, atol=_TOLERANCE * max(1, *map(abs, stored))):
            raise OtherNetworkError(
                f"it was trained as the network {self.spec.code}, and with its weights the code given computes other "
                "logits: name one with the same code and arguments"
            )

    def hidden_matrices(self) -> list[Tensor]:
        layers = (layer for layer in self.modules() if isinstance(layer, nn.Linear))
        weights = {id(each.weight): each.weight for each in layers if isinstance(each.weight, nn.Parameter)}.values()
        return [w for w in weights if min(w.shape) >= _NARROWEST_HIDDEN and len(w) - NUM_ACTIONS not in (0, 1)]

    def _misfit(self, rows: int, problem: str) -> InputError:
        return InputError(
            f"network {self.spec.code!r} does not fit: given observation {self.observation.name!r} of shape "
            f"{shapes_of(self.observation.space, rows)}, it must return (logits, values) of shapes "
            f"{((rows, NUM_ACTIONS), (rows,))}, but it {problem}"
        )


def _shapes(outputs: Any) -> Any:
    if isinstance(outputs, tuple | list):
        return tuple(map(_shapes, outputs))
    return tuple(outputs.shape) if isinstance(outputs, Tensor) else type(outputs).__name__

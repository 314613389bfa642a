"""All that a run has learnt and counted, and how it is saved to its folder and restored."""

import copy
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from fogline.agents.checkpoint import POLICY_FILE, read_tensors, save_checkpoint, write_tensors
from fogline.agents.networks.base import Network
from fogline.envs.support.errors import InputError
from fogline.envs.support.files import write_atomically
from fogline.training.algorithms.base import Algorithm
from fogline.training.learning.muon import Muon
from fogline.training.learning.precision import precision_of
from fogline.training.rollouts.league import Pool
from fogline.training.runs.folder import PROGRESS, STATE, VERSION, Record, reading
from fogline.training.settings.checks import validated
from fogline.training.settings.schema import LEAGUE
from fogline.training.trainer.attributes import Attributes

_FORMAT = "fogline-training-state"


@dataclass(frozen=True)
class SavedState:
    """The content of a run's state.safetensors."""

    path: Path
    version: int
    record: Record
    attributes: dict[str, Any]  # the algorithm's
    tensors: dict[str, Tensor]

    @classmethod
    def read(cls, folder: Path) -> "SavedState":
        path = folder / STATE
        header, tensors = read_tensors(path, _FORMAT, VERSION)
        with reading(path):
            record = validated(Record, header, strict=True)
            weights = (tensor for key, tensor in tensors.items() if not key.startswith(("algorithm.", "attributes.")))
            if not all(tensor.isfinite().all() for tensor in weights):
                raise ValueError("some of its numbers are NaN or infinite")
        return cls(path, header["version"], record, header.get("attributes", {}), tensors)

    def part(self, name: str) -> dict[str, Tensor]:
        prefix = f"{name}."
        return {key.removeprefix(prefix): tensor for key, tensor in self.tensors.items() if key.startswith(prefix)}


class TrainingState:
    """Network, algorithm, optimiser, league and counters. `policy` is the network, or the moving average of it."""

    def __init__(self, network: Network, algorithm: Algorithm, opponents: list[str]) -> None:
        settings = algorithm.settings
        self.network, self.algorithm, self._attributes = network, algorithm, Attributes(algorithm)
        self.policy = copy.deepcopy(network) if settings.average else network
        self.progress = Record.blank()
        self.pool = Pool(
            opponents, network, settings.snapshots if settings.opponent == LEAGUE else 0, settings.self_play
        )
        self.precision = precision_of(settings, network.device, algorithm.tolerates_bfloat16)

        parameters = [weight for weight in nn.ModuleList([network, algorithm]).parameters() if weight.requires_grad]
        self.optimizer: torch.optim.Optimizer
        if settings.optimizer == "adam":
            self.optimizer = torch.optim.Adam(parameters, settings.learning_rate, eps=1e-5, fused=True)
        else:
            matrices = [
                each for each in (*network.hidden_matrices(), *algorithm.hidden_matrices()) if each.requires_grad
            ]
            others = [weight for weight in parameters if not any(weight is matrix for matrix in matrices)]
            self.optimizer = Muon(matrices, others, settings.learning_rate, self.precision)

    def advance(self, steps: int) -> None:
        """Count an update of so many agent-steps, and take it into the average."""
        self.progress.steps += steps
        self.progress.updates += 1
        if self.policy is self.network:
            return
        share = min(1.0, steps / (self.algorithm.settings.average * self.progress.steps))
        averaged, latest = self.policy.state_dict(keep_vars=True), self.network.state_dict()
        for name, weight in averaged.items():
            if isinstance(weight, nn.Parameter):  # Buffers, such as running means, are taken as they are.
                latest[name] = weight.detach().lerp(latest[name], share)
        self.policy.load_state_dict(latest)

    def is_finite(self) -> bool:
        """Also false for weights so large that the next pass would overflow."""
        weights = [weight.detach() for group in self.optimizer.param_groups for weight in group["params"]]
        return bool(torch.stack([weight.square().sum() for weight in weights]).isfinite().all())

    def save(self, folder: Path, origin: dict[str, Any]) -> None:
        """Each file is replaced whole. Resuming needs only the first, so a kill between two of them loses nothing."""
        tensors = dict(nn.ModuleDict(self._modules()).state_dict())
        for index, values in self.optimizer.state_dict()["state"].items():
            tensors |= {f"optimizer.{index}.{name}": value for name, value in values.items()}
        attributes, their_tensors = self._attributes.save()
        tensors |= {f"attributes.{number}": tensor for number, tensor in enumerate(their_tensors)}
        self.progress.league = self.pool.standings()
        self.progress.learning_rate_scale = self.algorithm.learning_rate_scale
        record = self.progress.model_dump(by_alias=True, exclude_unset=True)
        write_tensors(folder / STATE, _FORMAT, VERSION, record | {"attributes": attributes}, tensors)
        save_checkpoint(folder / POLICY_FILE, self.policy, origin)
        write_atomically(folder / PROGRESS, json.dumps(record))

    def restore(self, saved: SavedState) -> None:
        self.progress, self.algorithm.learning_rate_scale = saved.record, saved.record.learning_rate_scale
        try:
            self.pool.restore(saved.record.league)
            parts = {name: saved.part(name) for name in self._modules()}
            parts["policy"] = saved.part("policy") or saved.part("network")  # if it begins to average only now
            if saved.version < 5:  # The algorithm's weights were called the critic's.
                prefix = "critic." if self.algorithm.settings.algo == "ppo" else ""
                parts["algorithm"] = {prefix + name: tensor for name, tensor in saved.part("critic").items()}
            for name, module in self._modules().items():
                module.load_state_dict(parts[name])
            self.optimizer.load_state_dict({**self.optimizer.state_dict(), "state": self._moments(saved)})
            tensors = saved.part("attributes")
            self._attributes.restore(
                saved.attributes, [tensors[str(n)] for n in range(len(tensors))], self.network.device
            )
        except (AttributeError, LookupError, TypeError, ValueError, RuntimeError) as error:
            raise InputError(f"{saved.path} does not fit this run's configuration: {error}") from error

    def _moments(self, saved: SavedState) -> dict[int, dict[str, Tensor]]:
        weights = [weight for group in self.optimizer.param_groups for weight in group["params"]]
        moments: dict[int, dict[str, Tensor]] = {}
        for key, tensor in saved.part("optimizer").items():
            index, name = key.split(".")
            if tensor.shape != (() if name == "step" else weights[int(index)].shape):
                raise ValueError(f"optimizer.{key} has the shape of another network or optimiser")
            moments.setdefault(int(index), {})[name] = tensor
        return moments

    def _modules(self) -> dict[str, nn.Module]:
        modules = {"network": self.network, "algorithm": self.algorithm, "league": nn.ModuleDict(self.pool.networks)}
        return modules if self.policy is self.network else modules | {"policy": self.policy}

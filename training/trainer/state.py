"""All that a run has learnt and counted, and how it is saved to its folder and restored."""

import copy
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import nn

from fogline.agents.checkpoint import POLICY_FILE, read_tensors, save_checkpoint, write_tensors
from fogline.agents.networks.base import Network
from fogline.envs.support.errors import InputError
from fogline.envs.support.files import write_atomically
from fogline.training.algorithms.critic import Critic
from fogline.training.algorithms.muon import Muon
from fogline.training.algorithms.precision import precision_of
from fogline.training.config import LEAGUE, TrainConfig, validated
from fogline.training.league import Pool
from fogline.training.runs.folder import PROGRESS, STATE, VERSION, Record, reading

_FORMAT = "fogline-training-state"


@dataclass(frozen=True)
class SavedState:
    """The content of a run's state.safetensors."""

    path: Path
    record: Record
    tensors: dict[str, torch.Tensor]

    @classmethod
    def read(cls, folder: Path) -> "SavedState":
        path = folder / STATE
        header, tensors = read_tensors(path, _FORMAT, VERSION)
        with reading(path):
            record = validated(Record, header, strict=True)
            if not all(tensor.isfinite().all() for tensor in tensors.values()):
                raise ValueError("some of its numbers are NaN or infinite")
        return cls(path, record, tensors)

    def weights(self, module: str) -> dict[str, torch.Tensor]:
        prefix = f"{module}."
        return {name.removeprefix(prefix): tensor for name, tensor in self.tensors.items() if name.startswith(prefix)}


class TrainingState:
    """Network, critic, optimiser, league and counters. `policy` is the network, or the moving average of it."""

    def __init__(self, config: TrainConfig, network: Network, critic: Critic | None, fixed: list[str]) -> None:
        self.network, self.critic = network, critic
        self.policy = copy.deepcopy(network) if config.average else network
        self.progress, self._average = Record.blank(), config.average
        self.pool = Pool(fixed, network, config.snapshots if config.opponent == LEAGUE else 0, config.self_play)
        parameters = [*network.parameters(), *(critic.parameters() if critic else ())]
        parameters = [weight for weight in parameters if weight.requires_grad]
        self.optimizer: torch.optim.Optimizer
        if config.optimizer == "adam":
            self.optimizer = torch.optim.Adam(parameters, config.learning_rate, eps=1e-5, fused=True)
        else:
            matrices = [weight for weight in network.hidden_matrices() if weight.requires_grad]
            matrices += critic.hidden_matrices() if critic else []
            others = [weight for weight in parameters if not any(weight is matrix for matrix in matrices)]
            self.optimizer = Muon(matrices, others, config.learning_rate, precision_of(config, network.device))

    @torch.no_grad()
    def advance(self, steps: int) -> None:
        """Count an update of so many agent-steps, and take it into the average."""
        self.progress.steps += steps
        self.progress.updates += 1
        if self._average:
            share = min(1.0, steps / (self._average * self.progress.steps))
            for mean, weight in zip(self.policy.parameters(), self.network.parameters(), strict=True):
                mean.lerp_(weight, share)

    def is_finite(self) -> bool:
        """Also false for weights so large that the next pass would overflow."""
        weights = (weight.detach() for group in self.optimizer.param_groups for weight in group["params"])
        return all(weight.square().sum().isfinite() for weight in weights)

    def save(self, folder: Path, origin: dict[str, Any]) -> None:
        """Each file is replaced whole. Resuming needs only the first, so a kill between two of them loses nothing."""
        tensors = dict(self._modules().state_dict())
        for index, values in self.optimizer.state_dict()["state"].items():
            tensors |= {f"optimizer.{index}.{name}": value for name, value in values.items()}
        self.progress.league = self.pool.standings()
        record = self.progress.model_dump(by_alias=True, exclude_unset=True)
        write_tensors(folder / STATE, _FORMAT, VERSION, record, tensors)
        save_checkpoint(folder / POLICY_FILE, self.policy, origin)
        write_atomically(folder / PROGRESS, json.dumps(record))

    def restore(self, saved: SavedState) -> None:
        self.progress, tensors = saved.record, dict(saved.tensors)
        weights = [weight for group in self.optimizer.param_groups for weight in group["params"]]
        try:
            self.pool.restore(saved.record.league)
            moments: dict[int, dict[str, torch.Tensor]] = {}
            for key in [key for key in tensors if key.startswith("optimizer.")]:
                _, index, name = key.split(".")
                if tensors[key].shape != (() if name == "step" else weights[int(index)].shape):
                    raise ValueError(f"{key} has the shape of another network or optimiser")
                moments.setdefault(int(index), {})[name] = tensors.pop(key)
            tensors = {key: tensor for key, tensor in tensors.items() if not key.startswith("policy.")}
            self._modules(with_policy=False).load_state_dict(tensors)
            if self._average:
                self.policy.load_state_dict(saved.weights("policy") or saved.weights("network"))
            self.optimizer.load_state_dict({**self.optimizer.state_dict(), "state": moments})
        except (LookupError, TypeError, ValueError, RuntimeError) as error:
            raise InputError(f"{saved.path} does not fit this run's configuration: {error}") from error

    def _modules(self, with_policy: bool = True) -> nn.Module:
        modules = {"network": self.network, "league": nn.ModuleDict(self.pool.networks), "critic": self.critic}
        modules["policy"] = self.policy if self._average and with_policy else None
        return nn.ModuleDict({name: module for name, module in modules.items() if module is not None})

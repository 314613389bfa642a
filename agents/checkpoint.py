"""Checkpoints: one safetensors file, whose header holds JSON. Loading one runs no code from it."""

import json
import os
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fogline.agents.observation import OBSERVATIONS, SlotsObservation
from fogline.envs.actions import NUM_ACTIONS
from fogline.envs.support.errors import InputError, check_version, require_extra, unknown
from fogline.envs.support.files import user_path, write_atomically

if TYPE_CHECKING:
    from torch import Tensor

    from fogline.agents.network import Network
    from fogline.agents.neural import NeuralPolicy

FORMAT = "fogline-checkpoint"
VERSION = 2  # 1 has neither the observation's name nor its scales.
POLICY_FILE = "policy.safetensors"  # A run folder's latest checkpoint.
_HEADER = "fogline"


def load_policy(path: str | os.PathLike[str], seed: int = 0) -> "NeuralPolicy":
    """The policy in a checkpoint, or the latest one in a run folder."""
    network, _ = load_checkpoint(path)

    from fogline.agents.neural import NeuralPolicy

    return NeuralPolicy(network, seed=seed, name=os.fspath(path))


def save_checkpoint(path: str | os.PathLike[str], network: "Network", origin: Mapping[str, Any]) -> None:
    """Write `network`, the observation that it reads, and `origin`: how it was made."""
    header = {"network": asdict(network.spec), "actions": NUM_ACTIONS, "origin": dict(origin)}
    header |= network.observation.header()
    write_tensors(Path(path), FORMAT, VERSION, header, network.state_dict())


def load_checkpoint(path: str | os.PathLike[str]) -> tuple["Network", dict[str, Any]]:
    """The network in a checkpoint or run folder, and its origin."""
    file = user_path(path)
    if file.is_dir():
        file /= POLICY_FILE
        if not file.exists():
            raise InputError(f"{path} is not a training run with a checkpoint: it has no {POLICY_FILE}")
    header, tensors = read_tensors(file, FORMAT, VERSION)
    observation = _observation(file, header)

    import torch

    from fogline.agents.network import Network, NetworkSpec

    try:
        spec = NetworkSpec(**header["network"])
        # Checked against the weights first, so that a damaged header cannot ask for any amount of memory.
        widths = tensors["second.weight"].shape[0], tensors["recall.weight"].shape[1] if spec.memory else 0
        if spec.kind not in ("entity", "mlp") or (spec.hidden, spec.memory) != widths:
            raise ValueError(f"its weights are not those of {spec}")
        with torch.random.fork_rng(devices=[]):
            network = Network(spec, observation)
        network.load_state_dict(tensors)
    except (KeyError, IndexError, TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"the checkpoint {file} is damaged: {error}") from error
    if not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise InputError(f"the checkpoint {file} is damaged: some of its weights are NaN or infinite")
    return network, header.get("origin", {})


def write_tensors(
    path: Path, kind: str, version: int, header: Mapping[str, Any], tensors: Mapping[str, "Tensor"]
) -> None:
    """Replace `path` with these tensors and this JSON, or leave it as it was."""
    from safetensors.torch import save

    metadata = {_HEADER: json.dumps({"format": kind, "version": version, **header})}
    write_atomically(path, save({name: t.detach().cpu().contiguous() for name, t in tensors.items()}, metadata))


def read_tensors(path: Path, kind: str, version: int) -> tuple[dict[str, Any], dict[str, "Tensor"]]:
    """The JSON and the tensors in a file of this `kind`, and of this `version` or an older one."""
    require_extra("train", "torch", "safetensors")
    from safetensors import SafetensorError
    from safetensors.torch import load

    if not path.is_file():
        raise InputError(f"there is no checkpoint at {path}")
    content = path.read_bytes()  # Once, as a live run may replace the file at any moment.
    if content.startswith(b"PK\x03\x04"):
        raise InputError(
            f"{path} is a pickle in a zip, as Stable-Baselines3 and torch.save write, and loading it could run any "
            "code. If you trust it, load it yourself and pass the model, or name a module:factory that does"
        )
    try:
        tensors = load(content)
        header = json.loads(json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])["__metadata__"][_HEADER])
        found, found_version = header["format"], header["version"]
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a Fogline checkpoint, or is damaged ({error})") from error
    if found != kind:
        raise InputError(f"{path} is a {found} file, not a {kind} file")
    check_version(path, found_version, version)
    return header, {name: tensor.clone() for name, tensor in tensors.items()}


def _observation(file: Path, header: dict[str, Any]) -> SlotsObservation:
    """What the checkpoint reads. Every scenario has the same spaces, so it fits all of them or none."""
    try:
        if (name := header.get("observation", SlotsObservation.name)) not in OBSERVATIONS:
            raise unknown("observation", name, OBSERVATIONS)
        if header.get("actions") != NUM_ACTIONS:
            raise InputError(f"it has {header.get('actions')} actions, not {NUM_ACTIONS}")
        return OBSERVATIONS[name].from_header(header)
    except InputError as error:
        raise InputError(f"the checkpoint {file} does not fit these scenarios: {error}") from None
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"the checkpoint {file} is damaged: {error}") from error

"""A checkpoint is one safetensors file, which can be given wherever a policy is asked for.

JSON in its header holds the format's version, the network's shape, the observation's name, layout and scales, the
symbols and events that it knows, and its origin, which has the task that it was trained on. Nothing is unpickled, and
loading it runs no code from it. A checkpoint is refused, with the cause, if it has a newer format, another layout, or
an observation that this Fogline lacks.

**Scales.** The scales of the `slots` observation depend on the scenario: health, for one, is a share of the largest
kit's. A checkpoint builds its input by the scales that it was trained with, so 100 health looks the same to it in every
scenario.

- The position, the clock and the scores stay shares of the map and of the limits of the game at hand.
- A value beyond ±8 is clipped.
- Format 1 records no scales. Those of a built-in scenario, as for `champion-v0`, follow from its name. Any other such
  checkpoint plays only the scenario of its own name, by that one's scales. Resume its run to save it with them.
- A torch module, an SB3 model or a function that you give as a policy has no recorded scales. It gets `slots` as the
  scenario at hand gives it.

**Kits.** A network over `slots`, `entities` or `grid` knows a unit by its role, and a skill by its place in the kit. So
unless it was trained on generated kits, it refuses to play a kit that it would misread: one with other skills, or the
same in another order, or a game whose health and damage are both at least twice or at most half those that it learnt.
It does play retuned numbers, and against enemies with new kits. To teach it other kits, train with `init`. The default
`skill` network reads any kit.
"""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from pydantic import TypeAdapter

from fogline.agents.headers import blaming, observation_in
from fogline.agents.observation import ANY_ROWS, SlotsObservation
from fogline.agents.origin import task_in
from fogline.envs.policies.trained_on import TrainedOn
from fogline.envs.support.errors import InputError, check_version, require_extra
from fogline.envs.support.files import user_path, write_atomically

if TYPE_CHECKING:
    from torch import Tensor

    from fogline.agents.networks.base import Network, NetworkSpec
    from fogline.agents.networks.own import OwnNetwork

FORMAT = "fogline-checkpoint"
# Version 1 has neither the observation's name nor its scales, and 2 only `entity` and `mlp` over `slots`.
# Version 3 lacks the task in its origin, and the samples of a user's observation and network. 4 has no signals.
VERSION = 5
POLICY_FILE = "policy.safetensors"  # A run folder's latest checkpoint.
_HEADER = "fogline"


def load_policy(path: str | os.PathLike[str], seed: int = 0, *, code: Sequence[Any] = ()) -> Any:
    """The policy in a checkpoint or an ONNX file, or a run's latest. `code` is its network, observation and mods."""
    if Path(path).suffix.lower() == ".onnx" and not user_path(path).is_dir():
        from fogline.agents.onnx.playing import OnnxPolicy

        exported = OnnxPolicy(path, seed, code)
        with blaming(path):
            exported.trained_on = task_in(exported.origin, user_path(path), code)
        return exported
    network, origin = load_checkpoint(path, code)

    from fogline.agents.neural import NeuralPolicy

    policy = NeuralPolicy(network, seed=seed, name=os.fspath(path))
    with blaming(file := _checkpoint_file(path)):
        policy.trained_on = task_in(origin, file, code)
    return policy


def save_checkpoint(path: str | os.PathLike[str], network: "Network", origin: Mapping[str, Any]) -> None:
    """Write `network`, the observation that it reads, and `origin`: how it was made."""
    header = {"network": asdict(network.spec), "actions": network.observation.num_actions, "origin": dict(origin)}
    header |= network.observation.header()
    if network.spec.kind == "own":
        header["network_sample"] = cast("OwnNetwork", network).sample()
    write_tensors(Path(path), FORMAT, VERSION, header, network.state_dict())


def load_checkpoint(path: str | os.PathLike[str], code: Sequence[Any] = ()) -> tuple["Network", dict[str, Any]]:
    """The network in a checkpoint or run folder, and its origin."""
    file = _checkpoint_file(path)
    header, tensors = read_tensors(file, FORMAT, VERSION)

    import torch

    from fogline.agents.networks.base import NetworkSpec
    from fogline.agents.networks.making import make_network

    with blaming(file):
        spec = NetworkSpec(**header["network"])
        observation, factory = observation_in(header, path, spec.code, code, any_rows=spec.kind in ANY_ROWS)
        if spec.kind != "own":  # Checked first, so that a damaged header cannot ask for any amount of memory.
            signals, listened = observation.signals, tensors.get("listen.weight", torch.empty(0, 0)).shape[1]
            if signals.width > listened:
                raise ValueError(f"its weights are not those of {signals}")
            widths = tensors["second.weight"].shape[0], tensors["recall.weight"].shape[1] if spec.memory else 0
            if (spec.hidden, spec.memory) != widths:
                raise ValueError(f"its weights are not those of {spec}")
        with torch.random.fork_rng(devices=[]):
            network = make_network(spec, observation, factory)
        if spec.kind == "own":
            tensors = _own_tensors(cast("OwnNetwork", network), spec, tensors)
        if factory or ":" in observation.name:
            _check_weights(network, tensors)
        network.load_state_dict(tensors)
        finite = all(weight.isfinite().all() for weight in network.parameters())
        if not finite or any(buffer.isnan().any() for buffer in network.buffers()):  # A mask may well hold -inf.
            raise ValueError("some of its weights are NaN or infinite")
        if spec.kind == "own":
            cast("OwnNetwork", network).check_sample(header.get("network_sample"))
    return network, header.get("origin", {})


def checkpoint_summary(path: str | os.PathLike[str]) -> tuple["NetworkSpec", str, TrainedOn | None]:
    """Its network's specification, its observation's name and its task, for which no user's code is needed."""
    header, _ = read_tensors(file := _checkpoint_file(path), FORMAT, VERSION)

    from fogline.agents.networks.base import NetworkSpec

    with blaming(file):
        spec = TypeAdapter(NetworkSpec).validate_python(header["network"])
        return spec, str(header.get("observation", SlotsObservation.name)), task_in(header.get("origin", {}), file)


def _checkpoint_file(path: str | os.PathLike[str]) -> Path:
    """`path` itself, or a run folder's latest checkpoint."""
    file = user_path(path)
    if file.is_dir() and not (file := file / POLICY_FILE).exists():
        raise InputError(f"{path} is not a training run with a checkpoint: it has no {POLICY_FILE}")
    return file


def _own_tensors(network: "OwnNetwork", stored: "NetworkSpec", tensors: Mapping[str, "Tensor"]) -> dict[str, "Tensor"]:
    """Under the names of `network.state_dict()`, however either module was wrapped."""
    from fogline.agents.networks.wrappers import plain_name

    if stored.memory != network.spec.memory:
        raise InputError(f"its memory_size is {stored.memory}, but in the code given it is {network.spec.memory}")
    return {plain_name(network, name): tensor for name, tensor in network.make_room_for(tensors).items()}


def _check_weights(network: "Network", tensors: Mapping[str, "Tensor"]) -> None:
    """Refuse weights that were trained with other code."""
    ours, theirs = ({name: tuple(t.shape) for name, t in each.items()} for each in (network.state_dict(), tensors))
    for name in ours | theirs:
        if ours.get(name) != theirs.get(name):
            stored, needed = (each.get(name, "absent") for each in (theirs, ours))
            raise InputError(f"its {name.removeprefix('module.')} is {stored}, but in the code given it is {needed}")


def write_tensors(
    path: Path, kind: str, version: int, header: Mapping[str, Any], tensors: Mapping[str, "Tensor"]
) -> None:
    """Replace `path` with these tensors and this JSON, or leave it as it was."""
    from safetensors.torch import save

    metadata = {_HEADER: json.dumps({"format": kind, "version": version, **header})}
    apart = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}  # Some may be tied.
    write_atomically(path, save(apart, metadata))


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

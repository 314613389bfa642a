"""An algorithm's plain attributes, such as counters and running means, as JSON and tensors. Nothing is pickled."""

import random
from collections import deque
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from fogline.envs.arena.copies import contents
from fogline.envs.support.errors import InputError

_NOT_ITS_OWN = {*vars(nn.Module()), "network", "settings", "spent", "steps", "updates", "learning_rate_scale"}
_SEQUENCES: dict[str, type[Any]] = {kind.__name__: kind for kind in (list, tuple, set)}
_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random, torch.Generator)


class Attributes:
    """Only those that have changed since `__init__` are saved, so the others follow the settings on resuming."""

    def __init__(self, algorithm: nn.Module) -> None:
        self._algorithm = algorithm
        self._initial = {name: contents(value, algorithm) for name, value in self._own().items()}
        self._made_at_first = self._made()

    def save(self) -> tuple[dict[str, Any], list[Tensor]]:
        """Their values as JSON, which refers to the tensors by number."""
        if changed := self._made() ^ self._made_at_first:
            raise InputError(
                f"{type(self._algorithm).__name__}.{min(changed)[0]} is not as __init__ made it, so the run could not "
                "resume: make each layer, buffer and optimiser there, in the shape that it keeps"
            )
        tensors: list[Tensor] = []
        packed = {}
        for name, value in self._own().items():
            if any(_stateful_parts(value, name)) or contents(value, self._algorithm) != self._initial.get(name):
                packed[name] = _packed(value, tensors, f"{type(self._algorithm).__name__}.{name}")
        return packed, tensors

    def restore(self, packed: dict[str, Any], tensors: list[Tensor], device: torch.device) -> None:
        for name, value in packed.items():
            vars(self._algorithm)[name] = _unpacked(value, self._own().get(name), tensors, device)

    def _made(self) -> set[tuple[str, tuple[int, ...]]]:
        """The names and shapes of what a saved state is loaded into, and cannot itself make."""
        tensors = {(name, tuple(getattr(each, "shape", ()))) for name, each in self._algorithm.state_dict().items()}
        return tensors | {(path, ()) for name, value in self._own().items() for path in _stateful_parts(value, name)}

    def _own(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self._algorithm).items() if name not in _NOT_ITS_OWN}


def _stateful_parts(value: Any, path: str) -> Iterator[str]:
    """Where `value` has objects that change unseen, and that take their state back in place."""
    if hasattr(value, "state_dict") or isinstance(value, _GENERATORS):
        yield path
    elif isinstance(value, dict | list | tuple | deque):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _stateful_parts(part, f"{path}[{key!r}]")


def _packed(value: Any, tensors: list[Tensor], name: str) -> Any:
    """A plain value, or a pair of its kind and its content."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, bool | int | float | str | None):
        return value
    if isinstance(value, Tensor) or (isinstance(value, np.ndarray) and value.dtype.kind in "biuf"):
        tensors.append(value if isinstance(value, Tensor) else torch.from_numpy(value.copy()))
        return [
            "array" if isinstance(value, np.ndarray) else "tensor" if value.is_cpu else "on device",
            len(tensors) - 1,
        ]
    if isinstance(value, dict):
        return ["dict", [_packed(pair, tensors, name) for pair in value.items()]]
    if isinstance(value, np.random.Generator):
        return ["generator", _packed(value.bit_generator.state, tensors, name)]
    if isinstance(value, deque):
        return ["deque", _packed((list(value), value.maxlen), tensors, name)]
    if hasattr(value, "state_dict"):
        return ["state", _packed(value.state_dict(), tensors, name)]
    for kind, sequence in _SEQUENCES.items():
        if isinstance(value, sequence) and not hasattr(value, "_fields"):  # A named tuple would lose its names.
            return [kind, [_packed(item, tensors, name) for item in value]]
    raise InputError(
        f"{name} holds a {type(value).__name__}, which changes and cannot be saved for resuming: give that class "
        "state_dict() and load_state_dict(), or keep it outside the algorithm. For random numbers, use the global "
        "generators or a numpy.random.Generator"
    )


def _unpacked(packed: Any, present: Any, tensors: list[Tensor], device: torch.device) -> Any:
    """`present` is what `__init__` has put in its place. An object that only it can make takes the saved state."""
    if not isinstance(packed, list):
        return packed
    kind, content = packed
    if kind in ("array", "tensor", "on device"):
        tensor = tensors[content].to(device if kind == "on device" else "cpu")
        if isinstance(present, Tensor) and present.requires_grad:  # An optimiser may hold this very one.
            present.detach().copy_(tensor)
            return present
        return tensor.numpy() if kind == "array" else tensor
    if kind == "generator":
        present.bit_generator.state = _unpacked(content, None, tensors, device)
        return present
    if kind == "deque":
        return deque(*_unpacked(content, ([*(present or ())], None), tensors, device))
    if kind == "state":
        present.load_state_dict(_unpacked(content, None, tensors, device))
        return present
    if kind == "dict":
        restored = present if isinstance(present, dict) else {}  # It may be a Counter or a defaultdict.
        before = dict(restored)
        restored.clear()
        for _, (packed_key, value) in content:
            key = _unpacked(packed_key, None, tensors, device)
            restored[key] = _unpacked(value, before.get(key), tensors, device)
        return restored
    in_place = dict(enumerate(present)) if isinstance(present, list | tuple) else {}
    items = [_unpacked(item, in_place.get(place), tensors, device) for place, item in enumerate(content)]
    return _SEQUENCES[kind](items)

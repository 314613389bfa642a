"""The state that a user's module keeps in buffers, such as the running mean of a BatchNorm."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn
from torch.nn.parameter import is_lazy

_LOCKS: WeakKeyDictionary[nn.Module, threading.RLock] = (
    WeakKeyDictionary()
)  # A module that held one could not be copied.


def persistent_buffer_names(module: nn.Module) -> list[str]:
    """Also of those that are still None."""
    return [
        f"{path}.{name}".removeprefix(".")
        for path, layer in module.named_modules()
        for name in layer._buffers
        if name not in layer._non_persistent_buffers_set
    ]


@contextmanager
def buffers_kept(module: nn.Module) -> Iterator[None]:
    """Let `module` work on copies of its buffers, which are then dropped. If it has any, threads take turns."""
    layers = [layer for layer in module.modules() if layer._buffers]
    if not layers:
        yield
        return
    with _LOCKS.setdefault(module, threading.RLock()):
        originals = [dict(layer._buffers) for layer in layers]
        try:
            _replace_buffers(module, torch.clone)
            yield
        finally:
            for layer, buffers in zip(layers, originals, strict=True):
                layer._buffers.update(buffers)


def changes_buffers(module: nn.Module, call: Callable[[], object]) -> bool:
    """Whether `call` would change any. They stay as they are."""
    before = dict(module.named_buffers())
    with buffers_kept(module):
        call()
        after = dict(module.named_buffers())
    return before.keys() != after.keys() or not all(torch.equal(before[name], after[name]) for name in before)


def detach_buffers(module: nn.Module) -> None:
    """One that was computed from the weights holds their graph, which can be neither copied nor used again."""
    _replace_buffers(module, lambda buffer: buffer if buffer.grad_fn is None else buffer.detach())


def resize_buffers(module: nn.Module, stored: Mapping[str, Tensor], device: torch.device) -> None:
    """Make room for the `stored` ones, as a `forward` that assigns a buffer may give it another shape or type."""
    for full_name in stored.keys() & persistent_buffer_names(module):
        path, _, name = full_name.rpartition(".")
        buffers, new = module.get_submodule(path)._buffers, stored[full_name]
        if (old := buffers[name]) is None or (old.shape, old.dtype) != (new.shape, new.dtype):
            buffers[name] = torch.zeros_like(new, device=device)


def _replace_buffers(module: nn.Module, replacement: Callable[[Tensor], Tensor]) -> None:
    replaced: dict[Tensor, Tensor] = {}  # Layers that share a buffer go on sharing one.
    for layer in module.modules():
        for name, buffer in layer._buffers.items():
            if buffer is not None and not is_lazy(buffer):
                layer._buffers[name] = replaced.setdefault(buffer, replacement(buffer))

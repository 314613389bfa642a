"""Copies of a user's object, so that what it remembers for one team cannot reach another."""

import inspect
import io
import pickle
import random
import sys
from collections.abc import Callable, Hashable
from copy import deepcopy
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

_PLAIN_DATA = {type(None), bool, int, float, str, bytes, tuple, list, set, dict, np.ndarray}
_NEVER_COPIED = (type, ModuleType, random.Random, np.random.Generator, np.random.RandomState)


@dataclass(frozen=True)
class SavedCopies:
    code: Any
    by_key: dict[Hashable, Any]
    settings: dict[str, bytes]


class Copies:
    """Copies of `original` by key. An attribute that the user changes on the original later is changed on them too.

    An `envs.Memory` keeps teams apart by itself, so with `share_memories` all copies use the original's.
    """

    def __init__(self, original: Any, share_memories: bool = False) -> None:
        self.original = original
        self.by_key: dict[Hashable, Any] = {}
        self._share_memories = share_memories
        self._settings: dict[str, bytes] | None = None  # the original's attributes, as last looked at

    def __getitem__(self, key: Hashable) -> Any:
        if key not in self.by_key:
            self.by_key[key] = copy_of(self.original, self._share_memories)
        return self.by_key[key]

    def update(self) -> None:
        """Pass on what has changed in the original since it was last looked at."""
        before, now = self._settings, self.look()
        if before is None or before == now:
            return
        original = _owner(self.original)
        for name in [name for name, value in now.items() if before.get(name) != value]:
            for copy in map(_owner, self.by_key.values()):
                vars(copy)[name] = copy_of(vars(original)[name], self._share_memories, {id(original): copy})

    def look(self) -> dict[str, bytes]:
        """Take note of the original as it is now, and pass nothing on."""
        original = _owner(self.original)
        attributes = {} if is_shared(original) else getattr(original, "__dict__", {})
        self._settings = {name: contents(value, original) for name, value in attributes.items()}
        return self._settings

    def snapshot(self) -> SavedCopies | None:
        """None if the original is never copied, and so has nothing to save."""
        if is_shared(_owner(self.original)):
            return None
        return SavedCopies(_code_of(self.original), copy_of(self.by_key), self._settings or self.look())

    def restore(self, saved: SavedCopies | None) -> bool:
        """Go back to a snapshot, or else start anew if it is of other code. True if the settings are the same too."""
        if saved is None or saved.code != _code_of(self.original):
            self.by_key = {}
            return False
        self.by_key, self._settings = copy_of(saved.by_key), saved.settings
        self.update()
        return self._settings == saved.settings

    def __getstate__(self) -> dict[str, Any]:
        if self._settings is not None:
            self.update()
        return vars(self) | {"_settings": None}  # They hold addresses, which mean nothing to a copy.


def is_shared(thing: Any) -> bool:
    """Whether a copy uses this very object: it holds no memory of a game, or it cannot be copied.

    Those are code, Fogline's own objects, trained models and their weights, and random generators, whose copies would
    all draw the same numbers.
    """
    kind = type(thing)
    if kind in _PLAIN_DATA or inspect.ismethod(thing):
        return False
    if inspect.isroutine(thing) or isinstance(thing, _NEVER_COPIED):
        return True
    if kind.__module__.startswith("fogline."):
        return True
    if hasattr(kind, "predict") and any(base.__module__.startswith("stable_baselines3.") for base in kind.__mro__):
        return True
    if (torch := sys.modules.get("torch")) and isinstance(thing, torch.nn.Parameter | torch.Generator):
        return True
    try:
        return isinstance(thing.__reduce_ex__(pickle.DEFAULT_PROTOCOL), str)
    except Exception:  # as for a lock or an open file
        return True


def copy_of(thing: Any, share_memories: bool = False, replacing: dict[int, Any] | None = None) -> Any:
    """A deep copy, but for what `is_shared`. `replacing` has objects to put in place of those with these ids."""
    shared, alive = dict(replacing or {}), []

    def reference(part: Any) -> int | None:
        if id(part) in shared:
            return id(part)
        if is_shared(part) and (share_memories or not _is_memory(part)):
            shared[id(part)] = part
        elif hasattr(type(part), "__deepcopy__") and not hasattr(type(part), "__array__"):  # It knows what to share.
            shared[id(part)] = deepcopy(part)
        else:
            return None
        alive.append(part)  # so that its id stays its own
        return id(part)

    class Unpickler(pickle.Unpickler):
        persistent_load = staticmethod(shared.__getitem__)

    return Unpickler(io.BytesIO(_pickled(thing, reference))).load()


def contents(thing: Any, owner: Any = ...) -> bytes:
    """Bytes that change with `thing`. What `is_shared` counts by its identity, a Memory and `owner` not at all."""

    def reference(part: Any) -> int | None:
        if part is owner or _is_memory(part):
            return 0
        return id(part) if is_shared(part) else None

    return _pickled(thing, reference)


def _is_memory(thing: Any) -> bool:
    """Memory is in a higher layer, and can't be imported."""
    return any(kind.__module__ == "fogline.envs.policies.memory" for kind in type(thing).__mro__)


def _pickled(thing: Any, reference: Callable[[Any], int | None]) -> bytes:
    pickler = _Pickler(stream := io.BytesIO())
    pickler.reference = reference
    pickler.dump(thing)
    return stream.getvalue()


class _Pickler(pickle.Pickler):
    reference: Callable[[Any], int | None]

    def persistent_id(self, obj: Any) -> int | None:
        return self.reference(obj)

    def reducer_override(self, obj: Any) -> Any:
        """A wrapper whose `__getattr__` asks an inner object would recurse if asked for `__setstate__` while empty."""
        if not hasattr(type(obj), "__getattr__") or hasattr(type(obj), "__setstate__"):
            return NotImplemented
        make, arguments, state, items, pairs = (*obj.__reduce_ex__(pickle.DEFAULT_PROTOCOL), None, None, None)[:5]
        return make, arguments, state, items, pairs, _set_attributes


def _set_attributes(thing: Any, attributes: dict[str, Any]) -> None:
    vars(thing).update(attributes)


def _code_of(original: Any) -> Any:
    return original.__func__ if inspect.ismethod(original) else type(original)


def _owner(code: Any) -> Any:
    """The object whose attributes `code` keeps its state in."""
    return code.__self__ if inspect.ismethod(code) else code

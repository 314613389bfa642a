"""A digest of an object's whole state, and of the user's code that it can reach."""

import copyreg
import dis
import hashlib
import importlib.util
import io
import os
import sys
import threading
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

import numpy as np

from fogline.baselines.common.bot import Bot
from fogline.baselines.goap.planner import Planner
from fogline.baselines.goap.squads import Commander
from fogline.envs.arena.cohorts import Cohorts
from fogline.envs.policies.memory import Memory

_PLAIN = (type(None), bool, int, float, complex, str, bytes, type(Ellipsis))
_LIBRARIES = {"fogline", "numpy", "torch", *sys.stdlib_module_names}
# The attributes in which Fogline's own objects keep what they remember of past games, which changes no later one.
_TRANSIENT = {
    Memory: ["_teams"],
    Cohorts: ["copies", "_knowers"],
    Bot: ["minds", "_reasons"],
    Commander: ["_plans"],
    Planner: ["_plans"],
}
_STATELESS = (io.IOBase, type(threading.Lock()), type(threading.RLock()))


def fingerprint(*things: Any, files: bool = False) -> str | None:
    """Equal for things with the same state and code, in any process; None if some of their state cannot be read.

    A user's functions and classes count by their bytecode, with the variables and the other code that they name. So
    comments, and unrelated code in the same file, do not count. Libraries, and Fogline itself, count by name.

    Args:
        files: also count the content of each file whose path is among their values.
    """
    try:
        return _Walk(things, files).digest(things).hex()
    except Exception:  # As with pickle, an object may refuse with any exception.
        return None


def file_digest(path: str | os.PathLike[str]) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class _Walk:
    def __init__(self, roots: Iterable[Any], files: bool) -> None:
        self._files = files
        # The things themselves are the user's, even if they come from an installed package.
        self._own_packages = {str(getattr(root, "__module__", "")).partition(".")[0] for root in roots}
        self._seen: dict[int, tuple[Any, bytes]] = {}  # Each object is held, so that its id is not used again.

    def digest(self, thing: Any) -> bytes:
        if type(thing) in _PLAIN:
            content = file_digest(thing) if self._files and isinstance(thing, str) and os.path.isfile(thing) else ""
            return hashlib.sha256(repr(thing).encode() + content.encode()).digest()
        if id(thing) not in self._seen:
            self._seen[id(thing)] = thing, b"a cycle"
            whole = hashlib.sha256(type(thing).__name__.encode())
            for part in self._parts(thing):
                whole.update(self.digest(part))
            self._seen[id(thing)] = thing, whole.digest()
        return self._seen[id(thing)][1]

    def _parts(self, thing: Any) -> Iterable[Any]:
        if type(thing) in (list, tuple):
            return thing
        if type(thing) in (dict, MappingProxyType):
            return list(thing.items())
        if type(thing) in (set, frozenset):
            return sorted(map(self.digest, thing))
        if isinstance(thing, _STATELESS):
            return ()
        if transient := [name for kind, names in _TRANSIENT.items() if isinstance(thing, kind) for name in names]:
            return type(thing), {name: value for name, value in vars(thing).items() if name not in transient}
        if isinstance(thing, Path):
            return [str(thing)]
        if isinstance(thing, np.ndarray) and not thing.dtype.hasobject:
            return str(thing.dtype), thing.shape, hashlib.sha256(thing.tobytes()).digest()
        if (torch := sys.modules.get("torch")) and isinstance(thing, torch.Tensor):
            return str(thing.dtype), tuple(thing.shape), thing.detach().cpu().flatten().view(torch.uint8).numpy()
        return self._code_parts(thing) or _pickled_parts(thing)

    def _code_parts(self, thing: Any) -> list[Any] | None:
        """None for what is no code."""
        if isinstance(thing, FunctionType):
            cells = [cell.cell_contents for cell in thing.__closure__ or ()]
            held = [cells, thing.__defaults__, thing.__kwdefaults__, vars(thing)]
            if self._is_own(module := thing.__globals__.get("__name__", "")):
                return [*held, thing.__code__, self._named(thing.__globals__, set(_names_in(thing.__code__)))]
            return [*held, module, thing.__qualname__]
        if isinstance(thing, CodeType):
            parameters = thing.co_varnames[: thing.co_argcount + thing.co_kwonlyargcount]
            return [thing.co_code, thing.co_consts, thing.co_names, parameters, list(self._imported_files(thing))]
        if isinstance(thing, type):
            if self._is_own(thing.__module__):
                return [thing.__bases__, {key: value for key, value in vars(thing).items() if _is_authored(key, value)}]
            return [thing.__module__, thing.__qualname__]
        if isinstance(thing, ModuleType):
            names = {name for name in vars(thing) if not name.startswith("__")}
            return [self._named(vars(thing), names) if self._is_own(thing.__name__) else thing.__name__]
        if isinstance(thing, MethodType):
            return [thing.__func__, thing.__self__]
        if isinstance(thing, property):
            return [thing.fget, thing.fset]
        if isinstance(thing, cached_property):
            return [thing.func]
        # As by staticmethod, functools.cache or numba.njit.
        if not self._is_own(type(thing).__module__) and isinstance(getattr(thing, "__wrapped__", None), FunctionType):
            return [thing.__wrapped__]
        return None

    def _named(self, variables: dict[str, Any], names: set[str], inside: tuple[Any, ...] = ()) -> dict[str, Any]:
        """Those of a module's variables that have these names, and likewise of the user's modules among them."""
        found = {name: variables[name] for name in sorted(names & variables.keys())}
        for name, value in found.items():
            if isinstance(value, ModuleType) and self._is_own(value.__name__):
                found[name] = None if value in inside else self._named(vars(value), names, (*inside, value))
        return found

    def _imported_files(self, code: CodeType) -> Iterator[str]:
        """The digests of the user's source files that a function imports only once it runs."""
        for instruction in dis.get_instructions(code):
            package = str(instruction.argval).partition(".")[0] if instruction.opname == "IMPORT_NAME" else None
            if package and self._is_own(package) and (spec := importlib.util.find_spec(package)):
                folders = map(Path, spec.submodule_search_locations or ())
                sources = sorted(file for folder in folders for file in folder.rglob("*.py"))
                yield from map(file_digest, sources or [Path(str(spec.origin))])

    def _is_own(self, module: str) -> bool:
        package = module.partition(".")[0]
        if package in _LIBRARIES:
            return False
        if package == "__main__" or package in self._own_packages:
            return True
        loaded = sys.modules.get(package)
        spec = getattr(loaded, "__spec__", None) if loaded or not package else importlib.util.find_spec(package)
        places = [spec.origin or "", *(spec.submodule_search_locations or ())] if spec else []
        return not any({"site-packages", "dist-packages"} & set(Path(place).parts) for place in places)


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _is_authored(name: str, value: Any) -> bool:
    """Whether a class's attribute is from its body, and not Python's own bookkeeping."""
    return name != "_abc_impl" and (isinstance(value, FunctionType) or not name.startswith("__"))


def _pickled_parts(thing: Any) -> list[Any]:
    """What pickle would store."""
    reducer = copyreg.dispatch_table.get(type(thing))
    reduced = reducer(thing) if reducer else thing.__reduce_ex__(4)
    if isinstance(reduced, str):
        return [getattr(thing, "__module__", None), reduced]
    return [list(part) if isinstance(part, Iterator) else part for part in reduced]

"""A digest of an object's whole state, and of the user's code that it can reach."""

import copyreg
import dis
import hashlib
import importlib.util
import io
import os
import random
import sys
import threading
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

import numpy as np

_PLAIN = (type(None), bool, int, float, complex, str, bytes, type(Ellipsis))
_LIBRARIES = {"fogline", "numpy", "torch", *sys.stdlib_module_names}
# A generator's state only decides the luck.
_STATELESS = (io.IOBase, type(threading.Lock()), type(threading.RLock()), random.Random, np.random.Generator)
_MOST_FILES = 1000  # in a folder that counts


def fingerprint(*things: Any, files: bool = False, code: bool = True) -> str | None:
    """Equal for things with the same state and code, in any process; None if some of their state cannot be read.

    A user's functions and classes count by their bytecode, with the variables and the other code that they name. So
    comments, docstrings and unrelated code in the same file do not count. Libraries and Fogline count by name.

    Args:
        files: also count each file or folder whose path is among their values.
        code: with False, a user's functions and classes too count only by name.
    """
    try:
        return _Walk(things, files, code).digest(things).hex()
    except Exception:  # As with pickle, an object may refuse with any exception.
        return None


def file_digest(path: str | os.PathLike[str]) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class _Walk:
    def __init__(self, roots: Iterable[Any], files: bool, code: bool) -> None:
        self._files, self._code = files, code
        # The things themselves are the user's, even if they come from an installed package.
        self._own_packages = {str(getattr(root, "__module__", "")).partition(".")[0] for root in roots}
        self._seen: dict[int, tuple[Any, bytes]] = {}  # Each object is held, so that its id is not used again.

    def digest(self, thing: Any) -> bytes:
        if type(thing) in _PLAIN:
            content = _content_at(thing) if self._files and isinstance(thing, str) else ""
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
        if isinstance(thing, Path):
            return [str(thing)]
        if isinstance(thing, np.ndarray) and not thing.dtype.hasobject:
            return str(thing.dtype), thing.shape, hashlib.sha256(thing.tobytes()).digest()
        if (torch := sys.modules.get("torch")) and isinstance(thing, torch.Tensor):
            return str(thing.dtype), tuple(thing.shape), thing.detach().cpu().flatten().view(torch.uint8).numpy()
        return self._code_parts(thing) or _pickled_parts(thing)

    def _code_parts(self, thing: Any) -> list[Any] | None:
        """None for what is no code."""
        if not self._code and isinstance(thing, FunctionType | type | ModuleType):
            return [thing.__name__]
        if isinstance(thing, FunctionType):
            cells = [cell.cell_contents for cell in thing.__closure__ or ()]
            held = [cells, thing.__defaults__, thing.__kwdefaults__, vars(thing)]
            if self._is_own(module := thing.__globals__.get("__name__", "")):
                steps = list(_instructions(thing.__code__))
                names = {step.argval for step in steps if step.opcode in dis.hasname}
                used = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
                variables = {name: value for name, value in thing.__globals__.items() if name in used}
                return [*held, thing.__code__, self._named(variables, names)]
            return [*held, module, thing.__qualname__]
        if isinstance(thing, CodeType):
            parameters = thing.co_varnames[: thing.co_argcount + thing.co_kwonlyargcount]
            # Each step with the value that it loads and not that value's place, which a docstring would shift.
            program = [(step.opname, _operand(thing, step)) for step in dis.get_instructions(thing)]
            return [program, parameters, list(self._imported_files(thing))]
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


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    """With those of its inner functions."""
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _operand(code: CodeType, step: dis.Instruction) -> Any:
    return code.co_consts[step.arg] if step.opcode in dis.hasconst and step.arg is not None else step.argval


def _content_at(text: str) -> str:
    """Of the file or the folder of data at this path, if there is one."""
    if os.path.isfile(text):
        return file_digest(text)
    if not os.path.isdir(text) or Path.cwd().is_relative_to(folder := Path(text).resolve()) or any(folder.glob("*.py")):
        return ""  # The folder of a whole project changes with every result.
    files = list(islice((path for path in folder.rglob("*") if path.is_file()), _MOST_FILES + 1))
    if len(files) > _MOST_FILES:
        raise OverflowError(f"{folder} has too many files to tell")
    return repr(sorted((str(path.relative_to(folder)), path.stat().st_size, path.stat().st_mtime_ns) for path in files))


def _is_authored(name: str, value: Any) -> bool:
    """Whether a class's attribute is from its body, and not Python's own bookkeeping."""
    return name != "_abc_impl" and (isinstance(value, FunctionType) or not name.startswith("__"))


def _pickled_parts(thing: Any) -> list[Any]:
    """What pickle would store, but for the attributes that its classes list as `_not_in_fingerprint`.

    Those are caches, and memories of games that are over, which change no later game.
    """
    reducer = copyreg.dispatch_table.get(type(thing))
    reduced = reducer(thing) if reducer else thing.__reduce_ex__(4)
    if isinstance(reduced, str):
        return [getattr(thing, "__module__", None), reduced]
    parts: list[Any] = [list(part) if isinstance(part, Iterator) else part for part in reduced]
    if transient := {name for kind in type(thing).__mro__ for name in vars(kind).get("_not_in_fingerprint", ())}:
        parts[2] = {name: value for name, value in parts[2].items() if name not in transient}
    return parts

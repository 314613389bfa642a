"""The disk cache of machine code, with one file for each entry point.

Code is cached in the first of these that can be written: `NUMBA_CACHE_DIR`, the package's folder, and the user's cache
folder. Read-only folders before it are still read. So a cache that was filled while an image was built serves its
containers, on the same model of CPU.

A file has a checksum over itself and every source file that its module imports. A damaged or outdated file is compiled
again.
"""

import hashlib
import pickle
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.serialize import dumps

from fogline.envs.support.errors import InputError
from fogline.envs.support.files import write_atomically

_IMPORT = re.compile(rb"^ *from fogline\.([\w.]+) import (\([^)]*|.*)", re.MULTILINE)
_CHECKSUM = hashlib.sha256().digest_size
# Numba's locators of a cache folder, in the order that it tries them. It takes the first that it can write to.
_LOCATORS = CompileResultCacheImpl._locator_classes
_CHOSEN_BY_USER, _BESIDE_SOURCE, _IN_HOME = _LOCATORS[:3]


def source_digest(module: str, root: Path = Path(__file__).parents[2]) -> bytes:
    """A digest of a module and all of Fogline that it imports. Numba watches only an entry point's own file."""
    sources: dict[Path, bytes] = {}
    waiting = [root.joinpath(*module.split(".")[1:])]
    while waiting:
        stem = waiting.pop()
        file = stem / "__init__.py" if stem.is_dir() else stem.with_suffix(".py")
        if file not in sources and file.is_file():
            sources[file] = file.read_bytes()
            for origin, names in _IMPORT.findall(sources[file]):
                imported = root.joinpath(*origin.decode().split("."))
                waiting += [imported, *(imported / name for name in re.findall(r"\w+", names.decode()))]
    return hashlib.sha256(b"".join(source for _, source in sorted(sources.items()))).digest()


_digest_once = cache(source_digest)


class _CheckedFiles:
    """In place of Numba's index and data files, which a crash or a full disk can leave at odds with each other."""

    def __init__(self, folders: list[str], function: Callable[..., Any]) -> None:
        """All `folders` are read, and the first is written."""
        self.folders, self.name = folders, function.__qualname__
        self.origin = _digest_once(function.__module__) + numba.__version__.encode()

    def load(self, key: Any) -> Any:
        for folder in self.folders:
            try:
                content = Path(folder, self._file_name(key)).read_bytes()
            except OSError:
                continue
            checksum, code = content[:_CHECKSUM], content[_CHECKSUM:]
            if checksum == self._checksum(code):
                return pickle.loads(code)
        return None

    def save(self, key: Any, data: Any) -> None:
        code = dumps(data)
        write_atomically(Path(self.folders[0], self._file_name(key)), self._checksum(code) + code)

    def _checksum(self, code: bytes) -> bytes:
        return hashlib.sha256(self.origin + code).digest()

    def _file_name(self, key: Any) -> str:
        """By signature, processor and bytecode, so that machines and Pythons can share a folder."""
        return f"{self.name}.{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}.nbc"


class _ReadOnlyLocator(_BESIDE_SOURCE):  # type: ignore[misc, valid-type]
    """The last resort, without which Numba would have no cache at all where it can write nowhere."""

    def ensure_cache_path(self) -> None:
        pass


class _CacheImpl(CompileResultCacheImpl):
    _locator_classes = (*_LOCATORS, _ReadOnlyLocator)


class Cache(FunctionCache):
    """Also reads the folders that Numba passes over as read-only, such as those filled when an image was built."""

    _impl_class = _CacheImpl

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        chosen = type(self._impl.locator)
        self.writable = chosen is not _ReadOnlyLocator
        tried = [_CHOSEN_BY_USER, _BESIDE_SOURCE, _IN_HOME] if numba.config.CACHE_DIR else [_BESIDE_SOURCE, _IN_HOME]
        passed_over = takewhile(lambda locator: locator is not chosen, tried)
        read_only = [locator(function, function.__code__.co_filename).get_cache_path() for locator in passed_over]
        self._cache_file = _CheckedFiles([self.cache_path, *read_only], function)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError, InputError):  # With a full or read-only disk, the next process compiles again.
            super().save_overload(signature, compiled)

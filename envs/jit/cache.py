"""The disk cache of machine code: one checked file per entry point, which is either whole and current or unused."""

import hashlib
import pickle
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps

from fogline.envs.support.files import write_atomically

_IMPORT = re.compile(rb"^ *from fogline\.([\w.]+) import (\([^)]*|.*)", re.MULTILINE)
_CHECKSUM = hashlib.sha256().digest_size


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

    def __init__(self, folder: str, function: Callable[..., Any]) -> None:
        self.folder, self.name = Path(folder), function.__qualname__
        self.origin = _digest_once(function.__module__) + numba.__version__.encode()

    def load(self, key: Any) -> Any:
        try:
            content = self._path(key).read_bytes()
        except OSError:
            return None
        checksum, code = content[:_CHECKSUM], content[_CHECKSUM:]
        return pickle.loads(code) if checksum == self._checksum(code) else None

    def save(self, key: Any, data: Any) -> None:
        code = dumps(data)
        write_atomically(self._path(key), self._checksum(code) + code)

    def _checksum(self, code: bytes) -> bytes:
        return hashlib.sha256(self.origin + code).digest()

    def _path(self, key: Any) -> Path:
        """By signature, processor and bytecode, so that machines and Pythons can share a folder."""
        return self.folder / f"{self.name}.{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}.nbc"


class Cache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _CheckedFiles(self.cache_path, function)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # With a full disk, the next process compiles again.
            super().save_overload(signature, compiled)

"""Files of plain arrays with a JSON header, as compressed NumPy archives. Nothing in them is pickled."""

import io
import json
import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from fogline.envs.support.columns import Array
from fogline.envs.support.errors import InputError, check_version
from fogline.envs.support.files import atomic_file, user_path

_ZIP_SIGNATURE = b"PK\x03\x04"


@dataclass(frozen=True)
class ArchiveFormat:
    """One kind of file. Its header has `format` and `version`, and errors call it a `noun`."""

    noun: str
    format: str
    version: int

    def write(self, path: str | os.PathLike[str], header: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
        whole = {"format": self.format, "version": self.version, **header}
        text = json.dumps(whole, separators=(",", ":"), allow_nan=False)
        members: dict[str, Any] = {"header": np.frombuffer(text.encode(), np.uint8), **arrays}
        with atomic_file(path) as file:
            np.savez_compressed(file, **members)

    @contextmanager
    def read(self, path: str | os.PathLike[str]) -> Iterator[tuple[dict[str, Any], dict[str, Array]]]:
        """The header and the arrays. What a broken file makes the block raise becomes an error that names the file."""
        what, foreign = f"the {self.noun} {path}", InputError(f"{path} is not a Fogline {self.noun}")
        try:
            with user_path(path).open("rb") as file:
                if not _ZIP_SIGNATURE.startswith(signature := file.read(4)):
                    raise foreign
                content = io.BytesIO(signature + file.read())
        except OSError as error:
            raise InputError(f"cannot read {what}: {error.strerror}") from None
        try:
            with zipfile.ZipFile(content) as archive:
                if "header.npy" not in archive.namelist():
                    raise foreign
                header = json.loads(_member(archive, "header.npy").tobytes(), parse_constant=_no_constant)
                if header.get("format") != self.format:
                    raise foreign
                check_version(what, header["version"], self.version)
                arrays = {name.removesuffix(".npy"): _member(archive, name) for name in archive.namelist()}
            try:
                yield header, arrays
            except InputError as error:
                raise InputError(f"{what} cannot be opened: {error}") from None
        except InputError:
            raise
        except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, MemoryError) as error:
            raise InputError(f"{what} is cut off or damaged ({error})") from None
        except Exception as error:
            raise InputError(f"{what} is damaged ({type(error).__name__}: {error})") from None


def _member(archive: zipfile.ZipFile, name: str) -> Array:
    # Read whole first, so that the checksum is compared before NumPy parses anything.
    return np.lib.format.read_array(io.BytesIO(archive.read(name)), allow_pickle=False)


def _no_constant(name: str) -> NoReturn:
    raise ValueError(f"its header holds {name}")

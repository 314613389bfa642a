"""The replay file: a compressed NumPy archive of plain arrays, one of which holds JSON. Nothing in it is pickled."""

import io
import json
import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from fogline.envs.errors import InputError, check_version
from fogline.envs.files import atomic_file
from fogline.envs.table import Array

FORMAT = "fogline-replay"
VERSION = 1
_ZIP_SIGNATURE = b"PK\x03\x04"


def write_archive(path: str | os.PathLike[str], header: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
    text = json.dumps({"format": FORMAT, "version": VERSION, **header}, separators=(",", ":"), allow_nan=False)
    members: dict[str, Any] = {"header": np.frombuffer(text.encode(), np.uint8), **arrays}
    with atomic_file(path) as file:
        np.savez_compressed(file, **members)


def read_archive(path: str | os.PathLike[str]) -> tuple[dict[str, Any], dict[str, Array]]:
    """The header and the arrays."""
    try:
        with open(os.path.expanduser(path), "rb") as file:
            if not _ZIP_SIGNATURE.startswith(file.read(4)):
                raise InputError(f"{path} is not a Fogline replay")
            file.seek(0)
            with damage_reported(path), zipfile.ZipFile(file) as archive:
                if "header.npy" not in archive.namelist():
                    raise InputError(f"{path} is not a Fogline replay")
                header = json.loads(_member(archive, "header.npy").tobytes())
                _check_format(path, header)
                return header, {name.removesuffix(".npy"): _member(archive, name) for name in archive.namelist()}
    except OSError as error:
        raise InputError(f"cannot read the replay {path}: {error.strerror}") from None


@contextmanager
def damage_reported(path: str | os.PathLike[str]) -> Iterator[None]:
    """Turn whatever a broken file makes its reader raise into an error that names the file."""
    try:
        yield
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, MemoryError) as error:
        raise InputError(f"the replay {path} is cut off or damaged ({error})") from None
    except (LookupError, ValueError, TypeError, AttributeError) as error:
        raise InputError(f"the replay {path} is damaged ({type(error).__name__}: {error})") from None


def _member(archive: zipfile.ZipFile, name: str) -> Array:
    # Read whole first, so that the checksum is compared before NumPy parses anything.
    return np.lib.format.read_array(io.BytesIO(archive.read(name)), allow_pickle=False)


def _check_format(path: str | os.PathLike[str], header: dict[str, Any]) -> None:
    if header.get("format") != FORMAT:
        raise InputError(f"{path} is not a Fogline replay")
    check_version(f"the replay {path}", header["version"], VERSION)

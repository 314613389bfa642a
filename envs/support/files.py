"""Users' paths, folder listings and atomic file writes."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from fogline.envs.support.errors import InputError


def user_path(path: str | os.PathLike[str]) -> Path:
    """The path that a user means: `~` is the home folder, which a shell leaves unexpanded in `--out=~/runs`."""
    return Path(os.path.expanduser(path))  # Path.expanduser raises on a name like "~draft".


def files_under(folder: str | os.PathLike[str], pattern: str) -> list[Path]:
    """The files at any depth that match, sorted, without hidden ones such as macOS's `._name`, or hidden folders."""
    root = user_path(folder)
    shown = (path for path in root.rglob(pattern) if not any(part[0] == "." for part in path.relative_to(root).parts))
    return sorted(path for path in shown if not path.is_dir())


@contextmanager
def atomic_file(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A binary file that replaces `path` only once it is written whole. Missing folders are made."""
    target = Path(os.path.realpath(user_path(path)))
    if target.exists() and not target.is_file():
        raise InputError(f"cannot write {path}: it is {'a folder' if target.is_dir() else 'not a plain file'}")
    if not (above := next(folder for folder in target.parents if folder.exists())).is_dir():
        raise InputError(f"cannot write {path}: {above} is a file, not a folder")
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.{uuid.uuid4().hex[:8]}.tmp")
    try:
        with draft.open("wb") as file:
            with suppress(OSError):  # There is no old file, or this file system has no permissions.
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        if error.errno is not None and error.filename in (None, str(draft)):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from error  # The user never named the draft.
        raise
    finally:
        with suppress(OSError):
            draft.unlink()


def write_atomically(path: str | os.PathLike[str], content: bytes | str) -> None:
    """Replace `path` with `content` (text as UTF-8), or leave it as it was."""
    with atomic_file(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)

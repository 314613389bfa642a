"""Users' paths, folder listings, and atomic writes of a file, a set of files or a folder."""

import os
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import BinaryIO

from fogline.envs.support.errors import InputError
from fogline.envs.support.signals import uninterrupted

# Seconds between tries to rename a file that another program has open: about ten in all.
_PAUSES = [0.01 * 2**doubling for doubling in range(10)]
# Inside `written_together`: the finished drafts, each with the file that it will replace.
_waiting: ContextVar[dict[Path, Path]] = ContextVar("waiting")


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
    _make_parents(target, path)
    draft = _temporary_name(target)
    try:
        with _blaming(path, draft):
            with draft.open("wb") as file:
                with suppress(OSError):  # There is no old file, or this file system has no permissions.
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            if (waiting := _waiting.get(None)) is None:
                _rename(draft, target)
            else:
                waiting[draft] = target
    except BaseException:
        _discard(draft)
        raise


def write_atomically(path: str | os.PathLike[str], content: bytes | str) -> None:
    """Replace `path` with `content` (text as UTF-8), or leave it as it was."""
    with atomic_file(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


@contextmanager
def written_together() -> Iterator[None]:
    """The atomic writes in this block take effect at its end: all of them, or after an error none."""
    drafts: dict[Path, Path] = {}
    token = _waiting.set(drafts)
    try:
        yield
        with uninterrupted():
            _replace_all(drafts)
    finally:
        _waiting.reset(token)
        for draft in drafts:
            _discard(draft)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """A hidden folder to fill, which then becomes `path`. That must be missing or empty, and have no other writer."""
    from filelock import FileLock, Timeout

    target = path.resolve()
    _refuse_used(target, path)
    draft, lock = (target.with_name(f".{target.name}.{ending}") for ending in ("tmp", "lock"))
    with ExitStack() as cleanup, _blaming(path, draft):
        cleanup.callback(_remove_empty, _make_parents(target, path))
        try:
            cleanup.enter_context(FileLock(lock).acquire(timeout=0))
        except Timeout:
            raise InputError(f"another process is writing {path}: choose another folder") from None
        cleanup.callback(_discard, lock)
        _refuse_used(target, path)  # The last holder of the lock may just have finished.
        shutil.rmtree(draft, ignore_errors=True)  # A writer that was killed leaves it.
        cleanup.callback(shutil.rmtree, draft, ignore_errors=True)
        draft.mkdir()
        yield draft
        if not target.exists():
            _rename(draft, target)
        else:  # It stays, as it may be someone's working folder, and Windows replaces no folder.
            for entry in draft.iterdir():
                _rename(entry, target / entry.name)


def _replace_all(drafts: dict[Path, Path]) -> None:
    """The old files all go before the first new one comes, so that even a kill leaves no mix of the two."""
    aside = {target: _temporary_name(target) for target in drafts.values() if target.exists()}
    with ExitStack() as undo:
        for source, destination in (aside | drafts).items():
            with _blaming(drafts.get(source, source), source):
                _rename(source, destination)
            undo.callback(_rename, destination, source)
        undo.pop_all()
    for old in aside.values():
        _discard(old)


def _rename(source: Path, destination: Path) -> None:
    """Windows refuses while another program, such as a reader or a virus scanner, has either open. Wait for it."""
    for pause in _PAUSES:
        with suppress(PermissionError):
            return os.replace(source, destination)
        time.sleep(pause)
    os.replace(source, destination)


@contextmanager
def _blaming(path: str | os.PathLike[str], draft: Path) -> Iterator[None]:
    """An error of the system names `path`, and not its draft, which the user never named."""
    try:
        yield
    except OSError as error:
        if error.errno is not None and str(error.filename or draft).startswith(str(draft)):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from error
        raise


def _make_parents(target: Path, path: str | os.PathLike[str]) -> list[Path]:
    """Make the missing folders above `target`, and list them from the innermost."""
    missing = [folder for folder in target.parents if not folder.exists()]
    if not (above := target.parents[len(missing)]).is_dir():
        raise InputError(f"cannot write {path}: {above} is a file, not a folder")
    target.parent.mkdir(parents=True, exist_ok=True)
    return missing


def _refuse_used(folder: Path, path: Path) -> None:
    if folder.exists() and (not folder.is_dir() or os.path.ismount(folder) or any(folder.iterdir())):
        raise InputError(f"{path} exists already: choose a new folder")


def _temporary_name(target: Path) -> Path:
    return target.with_name(f".{target.name}.{uuid.uuid4().hex[:8]}.tmp")


def _discard(file: Path) -> None:
    with suppress(OSError):
        file.unlink()


def _remove_empty(folders: list[Path]) -> None:
    with suppress(OSError):
        for folder in folders:
            folder.rmdir()

"""Paths, listings and atomic writes."""

import errno
import os
import time
from collections import Counter
from pathlib import Path

import pytest

from fogline.envs.support.errors import InputError
from fogline.envs.support.files import atomic_file, atomic_folder, files_under, write_atomically, written_together


def test_a_failed_write_names_the_file_and_leaves_the_old_one(tmp_path):
    path = tmp_path / "kept.txt"
    path.write_text("old")
    with pytest.raises(OSError, match=r"No space left: '.*/kept\.txt'"), atomic_file(path):
        raise OSError(errno.ENOSPC, "No space left")
    assert (os.listdir(tmp_path), path.read_text()) == (["kept.txt"], "old")


def test_a_private_file_stays_private(tmp_path):
    path = tmp_path / "private.txt"
    path.touch(mode=0o600)
    write_atomically(path, "new")
    assert (path.stat().st_mode & 0o777, path.read_text()) == (0o600, "new")


@pytest.mark.parametrize(
    ("name", "cause"), [("folder", "it is a folder"), ("pipe", "not a plain file"), ("file/a/b", "file is a file")]
)
def test_only_a_plain_file_is_replaced(tmp_path, name, cause):
    (tmp_path / "folder").mkdir()
    (tmp_path / "file").touch()
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match=cause):
        write_atomically(tmp_path / name, "new")


def test_a_tilde_is_the_home_folder_unless_it_begins_a_plain_name(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    for name in ("~/a.txt", "~draft.txt"):
        write_atomically(name, "new")
    assert files_under(tmp_path, "*.txt") == [tmp_path / "home" / "a.txt", tmp_path / "~draft.txt"]


def test_a_listing_skips_what_is_hidden_below_its_folder(tmp_path):
    folder = tmp_path / ".games"
    for name in ("b.txt", "._b.txt", "a.txt/c.txt", ".ipynb_checkpoints/b.txt", "d.png"):
        write_atomically(folder / name, "")
    assert files_under(folder, "*.txt") == [folder / "a.txt" / "c.txt", folder / "b.txt"]


@pytest.fixture
def held(monkeypatch):
    """Renames fail as on Windows: onto a folder, and for a file in `held`, for as many pauses as it says there."""
    held, replace = Counter(), os.replace

    def as_on_windows(source, destination):
        if held[source] > 0 or held[destination] > 0 or destination.is_dir():
            raise PermissionError(errno.EACCES, "Access is denied", str(source), None, str(destination))
        replace(source, destination)

    monkeypatch.setattr(os, "replace", as_on_windows)
    monkeypatch.setattr(time, "sleep", lambda seconds: held.subtract(list(held)))
    return held


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def write_all(folder, names, text):
    with written_together():
        for name in names:
            write_atomically(folder / name, text)


def test_a_write_waits_for_a_reader_on_windows_but_not_for_ever(tmp_path, held):
    write_atomically(path := tmp_path / "a", "old")
    held[path] = 5
    write_atomically(path, "new")
    held[path] = 1000
    with pytest.raises(PermissionError, match=r"denied: '[^']*/a'$"):
        write_atomically(path, "newer")
    assert contents(tmp_path) == {"a": "new"}


@pytest.mark.parametrize("stuck", "abc")
def test_files_that_belong_together_are_all_old_or_all_new(tmp_path, held, stuck):
    write_all(tmp_path, "ac", "old")
    held[tmp_path / stuck] = 1000
    with pytest.raises(PermissionError, match=rf"denied: '[^']*/{stuck}'$"):
        write_all(tmp_path, "abc", "new")
    assert contents(tmp_path) == dict.fromkeys("ac", "old")
    held[tmp_path / stuck] = 5
    write_all(tmp_path, "abc", "new")
    assert contents(tmp_path) == dict.fromkeys("abc", "new")


def test_an_empty_folder_is_filled_on_windows_and_stays_the_working_folder(tmp_path, held, monkeypatch):
    (tmp_path / "out").mkdir()
    monkeypatch.chdir(tmp_path / "out")
    with atomic_folder(Path()) as draft:
        (draft / "a").write_text("new")
    assert (contents(Path()), os.listdir(tmp_path)) == ({"a": "new"}, ["out"])


def test_a_folder_has_one_writer_who_clears_what_a_killed_one_left(tmp_path):
    write_atomically(tmp_path / ".out.tmp" / "half", "")
    with atomic_folder(tmp_path / "out") as draft:
        (draft / "a").write_text("new")
        for _ in range(2):  # The first refusal leaves the lock in force.
            with pytest.raises(InputError, match="another process is writing"), atomic_folder(tmp_path / "out"):
                pass
        assert not (tmp_path / "out").exists()
    assert (contents(tmp_path / "out"), os.listdir(tmp_path)) == ({"a": "new"}, ["out"])

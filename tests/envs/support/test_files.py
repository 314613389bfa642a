"""Paths, listings and atomic writes."""

import errno
import os

import pytest

from fogline.envs.support.errors import InputError
from fogline.envs.support.files import atomic_file, files_under, write_atomically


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

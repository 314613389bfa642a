"""Atomic writes."""

import errno
import os

import pytest

from fogline.envs.errors import InputError
from fogline.envs.files import atomic_file, write_atomically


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

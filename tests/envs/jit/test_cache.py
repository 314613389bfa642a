"""The disk cache of machine code."""

import errno
import shutil
from pathlib import Path

import numba
import numpy as np
import pytest

from fogline import envs
from fogline.envs.jit import cache
from fogline.envs.jit.compiler import cached

KERNEL = "fogline.envs.engine.numba.kernel"


def add_one(numbers):
    numbers[0] += 1


def compiles():
    """Whether a process that meets the cache as it is has to compile. Either way it must compute rightly."""
    function, numbers = cached(add_one), np.zeros(1)
    function(numbers)
    assert numbers[0] == 1
    return not function.stats.cache_hits


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    assert compiles()
    assert not compiles()
    return tmp_path


@pytest.mark.parametrize(
    "damage", [lambda code: code[: len(code) // 2], lambda _: b"", lambda code: code[:-9] + b"?" * 9]
)
def test_a_damaged_file_is_compiled_again(folder, damage):
    [file] = folder.rglob("*.nb?")
    file.write_bytes(damage(file.read_bytes()))
    assert compiles()
    assert not compiles()


@pytest.mark.usefixtures("folder")
def test_a_full_disk_leaves_no_stale_code_in_use(monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(cache, "_digest_once", lambda _: b"other sources")
    monkeypatch.setattr(cache, "write_atomically", full)
    assert compiles()
    assert compiles()


@pytest.mark.parametrize(
    ("changed", "matters"),
    [
        ("engine/numba/phases.py", True),
        ("observations/layout.py", True),
        ("support/rng.py", True),
        ("engine/numba/modes/raid.py", True),
        ("engine/numba/modes/__init__.py", True),
        ("viewer/page.py", False),
    ],
)
def test_the_digest_follows_the_kernels_imports(tmp_path, changed, matters):
    copy = shutil.copytree(envs.__path__[0], tmp_path / "envs", ignore=shutil.ignore_patterns("__pycache__"))
    assert cache.source_digest(KERNEL, tmp_path) == cache.source_digest(KERNEL)
    with Path(copy, changed).open("a") as file:
        file.write("\n")
    assert (cache.source_digest(KERNEL, tmp_path) != cache.source_digest(KERNEL)) == matters

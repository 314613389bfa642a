"""The disk cache of machine code."""

import errno
import shutil
import sys
import tempfile
from pathlib import Path
from types import ModuleType

import numba
import numpy as np
import pytest

from fogline import envs
from fogline.envs.jit import cache, compiler
from fogline.envs.jit.compiler import cached, entry_point

KERNEL = "fogline.envs.engine.numba.kernel"


def add_one(numbers):
    numbers[0] += 1


def compiles(source=add_one):
    """Whether a process that meets the cache as it is has to compile. Either way it must compute rightly."""
    function, numbers = cached(source), np.zeros(1)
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


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """A function in a package of its own, and a way to make folders read-only, which chmod is not for root."""
    (tmp_path / "package").mkdir()
    (source := tmp_path / "package" / "adding.py").write_text("def add_one(numbers):\n    numbers[0] += 1\n")
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    for variable in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    read_only = []

    def guarded(write, place):
        def call(*arguments, **options):
            if any(Path(place(*arguments, **options)).is_relative_to(tmp_path / name) for name in read_only):
                raise OSError(errno.EROFS, "Read-only file system")
            return write(*arguments, **options)

        return call

    monkeypatch.setattr(tempfile, "TemporaryFile", guarded(tempfile.TemporaryFile, lambda dir: dir))
    monkeypatch.setattr(cache, "write_atomically", guarded(cache.write_atomically, lambda path, _: path))
    adding = ModuleType("adding")
    vars(adding).update(__file__=str(source))
    monkeypatch.setitem(sys.modules, "adding", adding)  # Numba looks for it there when it loads the code.
    exec(compile(source.read_text(), source, "exec"), vars(adding))
    return adding.add_one, read_only


@pytest.mark.parametrize(
    ("when_filled", "later"),
    [([], ["package", "home"]), ([], ["package"]), (["package"], ["package", "home"])],
    ids=["all read-only", "another user", "filled in the home"],
)
def test_a_filled_cache_is_read_where_it_cannot_be_written(installed, when_filled, later):
    function, read_only = installed
    read_only[:] = when_filled
    assert compiles(function)
    read_only[:] = later
    assert not compiles(function)


def test_the_notice_says_once_only_if_the_code_can_be_kept(installed, capsys, monkeypatch):
    function, read_only = installed
    monkeypatch.setattr(compiler._Notice, "shown", set())
    read_only[:] = ["package", "home"]
    entry_point(function, (np.zeros(1),))
    assert "in every process: no cache folder can be written" in capsys.readouterr().err
    read_only[:] = ["package"]
    entry_point(function, (np.zeros(1),))
    assert capsys.readouterr().err.endswith(", once\n")


@pytest.mark.parametrize(
    ("changed", "matters"),
    [
        ("engine/numba/phases.py", True),
        ("knowledge/events.py", True),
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

"""What an arena takes the machine to have, inside a container too."""

import builtins
import io
import os
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from fogline import envs
from fogline.envs.arena import checks


@pytest.mark.skipif(sys.platform != "linux", reason="needs cgroups")
@pytest.mark.parametrize(("quota", "threads"), [("100000 100000", 1), ("max 100000", 64)])
def test_the_default_threads_are_within_a_containers_quota(quota, threads, monkeypatch):
    path, real_exists, real_open = "/sys/fs/cgroup/cpu.max", os.path.exists, open
    monkeypatch.delenv("LOKY_MAX_CPU_COUNT", raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)))
    monkeypatch.setattr(os.path, "exists", lambda name: name == path or real_exists(name))
    monkeypatch.setattr(
        builtins, "open", lambda name, *a, **k: io.StringIO(quota) if name == path else real_open(name, *a, **k)
    )
    assert envs.Arena(backend="numpy").threads == threads


@pytest.mark.skipif(sys.platform != "linux", reason="needs cgroups")
def test_a_batch_is_refused_by_a_containers_memory(tmp_path, monkeypatch):
    (tmp_path / "unlimited").write_text("max\n")
    (tmp_path / "limited").write_text("100000000\n")
    monkeypatch.setattr(checks, "_MEMORY_LIMITS", [tmp_path / name for name in ("absent", "unlimited", "limited")])
    with pytest.raises(envs.InputError, match=r"there is 0\.1 GB"):
        envs.Arena("battle", 2000)


def test_no_numba_is_installed_that_is_newer_than_the_tested_one():
    project = tomllib.loads((Path(__file__).parents[3] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    [allowed] = [each.specifier for each in map(Requirement, project["dependencies"]) if each.name == "numba"]
    constraints = (Path(__file__).parents[3] / "constraints.txt").read_text().splitlines()
    [tested] = [line.removeprefix("numba==") for line in constraints if line.startswith("numba==")]
    major, minor, *_ = map(int, tested.split("."))
    assert tested in allowed
    assert f"{major}.{minor + 1}.0" not in allowed

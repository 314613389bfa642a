"""Compiling ahead, in a second process."""

import os
import signal
import subprocess
import sys
import time

import loky
import pytest
from filelock import FileLock

from fogline import envs
from fogline.baselines.utility import UtilityPolicy
from fogline.envs.jit import ahead

_JOBS = """
import pathlib, time
def note(): pathlib.Path(__file__).with_name("done").touch()
def fail(): raise RuntimeError
def linger(): note(), time.sleep(60)
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """With a module of jobs in it, on a machine with two cores."""
    ahead.finish()
    (tmp_path / "jobs.py").write_text(_JOBS)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(loky, "cpu_count", lambda: 2)
    monkeypatch.setattr(ahead, "_ever_planned", set())
    yield tmp_path
    ahead.finish()


def is_done(folder, *jobs):
    for job in jobs:
        ahead.plan(f"jobs:{job}")
    ahead.start(str(folder))
    ahead.finish()
    return (folder / "done").exists()


def test_a_job_runs_in_a_second_process_whose_failure_does_no_harm(folder, capfd):
    assert is_done(folder, "note", "fail")
    assert "jobs" not in sys.modules
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("owner", "name", "value"),
    [(loky, "cpu_count", lambda: 1), (sys, "frozen", True), (sys, "executable", "/no/such/python")],
)
def test_no_process_starts_without_a_core_and_a_python_for_it(folder, monkeypatch, owner, name, value):
    monkeypatch.setattr(owner, name, value, raising=False)
    assert not is_done(folder, "note")


@pytest.mark.slow
def test_one_process_at_a_time_compiles_ahead_for_a_cache(folder):
    with FileLock(folder / "ahead.lock"):
        assert not is_done(folder, "note")


@pytest.mark.usefixtures("folder")
def test_a_users_bot_plans_only_the_shipped_one_that_it_derives_from():
    type("Mine", (UtilityPolicy,), {})()
    assert ahead._jobs == ["fogline.baselines.utility.policy:UtilityPolicy._compile"]


@pytest.mark.usefixtures("folder")
def test_nothing_starts_when_nothing_is_compiled():
    envs.Arena("duel").reset()
    envs.make_policy("rush")
    envs.Arena("control").reset()
    assert not ahead._processes


@pytest.mark.slow
@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_the_second_process_ends_with_the_first(folder, ending):
    program = (
        "import loky, time; from fogline.envs.jit import ahead; loky.cpu_count = lambda: 2;"
        "ahead.plan('jobs:linger'); ahead.start('.'); time.sleep(60)"
    )
    with subprocess.Popen([sys.executable, "-c", program], cwd=folder, stderr=subprocess.DEVNULL) as first:
        while not (folder / "done").exists() and first.poll() is None:
            time.sleep(0.05)
        first.send_signal(ending)
    with FileLock(folder / "ahead.lock", timeout=20):  # The second holds it for as long as it lives.
        assert (folder / "done").exists()


@pytest.mark.slow
def test_with_a_cold_cache_the_bots_are_compiled_beside_the_step(tmp_path):
    program = (
        "import loky; loky.cpu_count = lambda: 2; from fogline import training;"
        "training.evaluate('goap', 'utility', 'control', games=2)"
    )
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    told = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True, check=True)
    assert "compiling the world step" in told.stderr
    assert "compiling the scripted policies" not in told.stderr
    assert not list(tmp_path.rglob("write_slots*"))

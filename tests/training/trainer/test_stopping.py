import errno
import itertools
import multiprocessing
import os
import random
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from ray_harness import die_once, run_isolated, two_node_cluster
from tiny_training import UPDATE, tiny_arguments, tiny_run

from fogline import envs
from fogline.cli.main import main
from fogline.envs.support.errors import PolicyError
from fogline.training import Run, TrainingError, train
from fogline.training.runs.folder import CONFIG
from fogline.training.trainer.learner import RolloutLearner

FOR_EVER = 10**9


def resume_briefly(folder, **settings):
    steps = Run(folder).steps + 3 * UPDATE
    assert 0 <= train("duel", out=folder, resume=True, progress=False, steps=steps, **settings).steps - steps <= UPDATE


def idle_until(tick, deed):
    ticks = iter(range(FOR_EVER))

    def opponent(observations, masks):
        if next(ticks) == tick:
            deed()
        return np.zeros(masks.shape[:2], int)

    return opponent


@pytest.mark.parametrize(("number", "raised"), [(signal.SIGINT, KeyboardInterrupt), (signal.SIGTERM, SystemExit)])
@pytest.mark.parametrize("algo", ["ppo", "sb3"])
def test_a_signal_saves_every_finished_update(tmp_path, algo, number, raised):
    opponent, handler = idle_until(20, lambda: signal.raise_signal(number)), signal.getsignal(number)
    with pytest.raises(raised):
        tiny_run(tmp_path, algo=algo, opponent=opponent, steps=FOR_EVER, save_seconds=FOR_EVER)
    assert Run(tmp_path).steps == 2 * UPDATE
    assert signal.getsignal(number) == handler
    resume_briefly(tmp_path, opponent=opponent)


def test_an_opponent_that_raises_loses_no_finished_update(tmp_path):
    with pytest.raises(PolicyError, match="ZeroDivisionError"):
        tiny_run(tmp_path, opponent=idle_until(20, lambda: 1 / 0), steps=FOR_EVER, save_seconds=FOR_EVER)
    assert Run(tmp_path).steps == 2 * UPDATE


def test_a_failure_of_ray_loses_no_finished_update(tmp_path, monkeypatch):
    collect, updates = RolloutLearner.collect, itertools.count()

    def failing(self, weights):
        if next(updates) == 2:
            raise ChildProcessError("its node ran out of memory")
        return collect(self, weights)

    monkeypatch.setattr(RolloutLearner, "collect", failing)
    with pytest.raises(ChildProcessError):
        tiny_run(tmp_path, steps=FOR_EVER, save_seconds=FOR_EVER)
    assert Run(tmp_path).steps == 2 * UPDATE


@pytest.mark.parametrize("algo", ["ppo", "sb3"])
def test_a_nan_loss_stops_and_leaves_the_last_good_save(tmp_path, algo):
    tiny_run(tmp_path, algo=algo)
    good = (tmp_path / "policy.safetensors").read_bytes()
    with pytest.raises(TrainingError, match=r"NaN.*last good save"):
        train("duel", out=tmp_path, resume=True, progress=False, steps=FOR_EVER, learning_rate=1e30, save_seconds=0)
    assert (tmp_path / "policy.safetensors").read_bytes() == good
    resume_briefly(tmp_path, learning_rate=1e-3)


@pytest.mark.parametrize("writes", [4, 5, 6])
def test_a_full_disk_stops_and_leaves_the_last_good_save(tmp_path, monkeypatch, writes):
    left = iter(range(writes))

    def fsync(descriptor):
        if next(left, None) is None:
            os.ftruncate(descriptor, 10)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        with pytest.raises(OSError, match=r"disk.*is full.*--resume"):
            tiny_run(tmp_path, steps=FOR_EVER, save_seconds=0)
    envs.make_policy(tmp_path)
    resume_briefly(tmp_path)


def forked(function, *args, **kwargs):
    process = multiprocessing.get_context("fork").Process(target=function, args=args, kwargs=kwargs)
    process.start()
    return process, process.is_alive, process.join


def kill_repeatedly(folder, times, start, longest_wait):
    """`start()` resumes the run in a new process. Each one must get further than the last before it is killed."""
    rng = random.Random(0)
    for _ in range(times):
        before, deadline = Run(folder).steps, time.monotonic() + 300
        process, running, wait = start()
        try:
            while Run(folder).steps <= before:
                assert running()
                assert time.monotonic() < deadline
                time.sleep(0.02)
            time.sleep(rng.uniform(0, longest_wait))
            assert running()
        finally:
            process.kill()
            wait()
        envs.make_policy(folder)
    resume_briefly(folder)
    sizes = np.diff(Run(folder).history.steps, prepend=0)
    assert ((sizes > 0) & (sizes <= 2 * UPDATE)).all()  # In self-play both seats learn.
    assert not list(folder.rglob("*.tmp"))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_killed_run_resumes(tmp_path):
    tiny_run(tmp_path, opponent="league", baselines=("rush",), snapshot_every=2, save_seconds=0)

    options = {"out": tmp_path, "resume": True, "progress": False, "steps": FOR_EVER}
    kill_repeatedly(tmp_path, 3, lambda: forked(train, "duel", **options), 0.1)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*fork")
def test_the_command_resumes_after_each_of_twenty_kills(tmp_path):
    tiny_run(tmp_path / "warm")  # So that a fork has nothing left to import or compile.
    folder, starts = tmp_path / "run", itertools.count()
    command = ["train", "duel", "--out", str(folder)]
    command += tiny_arguments(opponent="league", baselines="rush", snapshot_every=2, save_seconds=0, steps=FOR_EVER)

    def start():
        words = command + ["--resume"] * (folder / CONFIG).exists()
        if next(starts) % 10 != 9:
            return forked(main, words)
        process = subprocess.Popen([sys.executable, "-m", "fogline.cli.main", *words])
        return process, lambda: process.poll() is None, process.wait

    kill_repeatedly(folder, 20, start, 0.5)


def check_training_on_ray(folder):
    marker = folder / "killed"

    class Mortal:
        ticks = 0

        def act(self, state):
            self.ticks += 1
            if self.ticks == 12:
                die_once(marker)
            return np.zeros(state.shape, int)

    with two_node_cluster() as nodes:
        run = tiny_run(folder / "run", updates=4, opponent=Mortal(), max_cycles=4, ray=nodes.address, workers=2)
    assert marker.exists()
    assert run.steps == 4 * UPDATE
    assert list(run.history.games) == [UPDATE // 4] * 4  # None lost, and none counted twice.
    assert run.history.kl.max() > 0


@pytest.mark.slow
def test_training_on_ray_survives_a_killed_worker(tmp_path):
    run_isolated(check_training_on_ray, tmp_path)

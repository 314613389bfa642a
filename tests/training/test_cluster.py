import logging
import os
import socket
import threading
import time
from logging.handlers import BufferingHandler
from unittest.mock import Mock

import numpy as np
import pytest
import ray_harness
from ray_harness import assert_isolated, die_once, run_isolated, two_node_cluster

from fogline.envs.support.errors import InputError
from fogline.training.cluster import connect


def results(function, jobs):
    from fogline.training.cluster.jobs import as_completed

    return [result for _, result in as_completed(function, jobs)]


def check_lost_workers(folder):
    from fogline.training.cluster.jobs import Workers, as_completed, cpus

    def square(number):
        if number == 3:
            die_once(folder / "task")
        return number * number

    def refuse(number):
        raise InputError(f"no {number}")

    class Counter:
        def __init__(self, job):
            self.count = self.start = job[0]

        def add(self, amount):
            if self.start == 100 and amount == 2:
                die_once(folder / "actor")
            self.count += amount
            return self.count

    with two_node_cluster() as nodes, connect(nodes.address):
        assert cpus() == 2
        assert sorted(as_completed(square, range(6))) == [(n, n * n) for n in range(6)]
        assert (folder / "task").exists()
        with pytest.raises(InputError, match=r"^no 7$"):
            results(refuse, [7])

        jobs = [(start, bytes(2**20)) for start in (0, 100)]  # too large to go inline
        workers = Workers(Counter, jobs, overdue=lambda: False)
        assert workers.call("add", 1) == [1, 101]
        assert workers.call("add", 2) == [3, 102]  # the second was rebuilt, and called once more
        workers.close()


@pytest.mark.slow
def test_lost_workers_are_replaced_and_every_result_comes_once(tmp_path):
    run_isolated(check_lost_workers, tmp_path)


def check_local(folder):
    assert_isolated()
    del os.environ["RAY_USAGE_STATS_ENABLED"]
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(InputError, match="no Ray cluster answers"), connect(address):
            pass
    for address in ("lcoal", "127.0.0.1:", "127.0.0.1:99999"):
        with pytest.raises(InputError, match="HOST:PORT"), connect(address):
            pass
    with connect("local"):
        assert results(os.getenv, ["RAY_USAGE_STATS_ENABLED"]) == ["0"]
        with pytest.raises(ChildProcessError, match="lost its Ray worker"):
            results(os._exit, [1])


@pytest.mark.slow
def test_local_ray_reports_no_usage_and_bad_addresses_and_jobs_are_refused(tmp_path):
    run_isolated(check_local, tmp_path)


def check_training_against_planners(folder):
    from tiny_training import UPDATE, tiny_run

    def raised(array):
        array += 1
        return array

    with two_node_cluster() as nodes, connect(nodes.address):
        (array,) = results(raised, [np.zeros(2**17)])
        assert (raised(array) == 2).all()
        league = {"opponent": "league", "snapshot_every": 1, "critic": "state", "imitate": "goap", "memory": 4}
        league |= {"baselines": ("goap",), "self_play": 0.5}
        for name, settings in (("goap", {"opponent": "goap"}), ("league", league)):
            run = tiny_run(folder / name, updates=8, max_cycles=4, ray=nodes.address, **settings)
            assert 8 * UPDATE <= run.steps < 8.5 * UPDATE
            assert run.league.set_index("name").games["goap-v1"] > 0
        assert run.league.set_index("name").games["self"] > 0


@pytest.mark.slow
def test_arrays_arrive_writable_so_goap_and_the_league_train_on_ray(tmp_path):
    run_isolated(check_training_against_planners, tmp_path)


def check_busy_cluster(folder):
    import ray
    from tiny_training import UPDATE, tiny_run

    from fogline.training import TrainingError, load_run, train

    class Notices(BufferingHandler):
        """Lets go of the CPUs, once it is told that someone waits for them."""

        held = None

        def emit(self, record):
            super().emit(record)
            ray.util.remove_placement_group(self.held)

    def hold(cpus):
        notices.held = ray.util.placement_group([{"CPU": 1}] * cpus)
        assert notices.held.wait(120)
        while ray.available_resources().get("CPU", 0) > 2 - cpus:
            threading.Event().wait(0.1)

    notices = Notices(100)
    logging.getLogger("fogline").addHandler(notices)
    with two_node_cluster() as nodes, connect(nodes.address):
        hold(2)
        assert results(abs, [-1]) == [1]
        assert "none of Ray's 2 CPUs is free" in notices.buffer.pop().getMessage()

        hold(1)
        with pytest.raises(TrainingError, match=r"time ran out while waiting.*2 workers: Ray has 2 CPUs, 1 of them"):
            tiny_run(folder / "run", ray=nodes.address, steps=None, minutes=0.01)
        assert load_run(folder / "run").seconds == 0
        assert train("duel", out=folder / "run", resume=True, progress=False, steps=UPDATE).steps == UPDATE
        assert "waiting for a CPU for each of 2 workers" in notices.buffer.pop().getMessage()


@pytest.mark.slow
def test_on_a_busy_cluster_it_says_what_it_waits_for_and_keeps_to_the_budget(tmp_path):
    run_isolated(check_busy_cluster, tmp_path)


def check_lost_node(folder):
    from fogline.training.cluster.jobs import Workers

    overdue = threading.Event()
    with two_node_cluster() as nodes, connect(nodes.address):
        workers = Workers(str, ["a", "b"], overdue.is_set)
        assert workers.call("upper") == ["A", "B"]
        nodes.remove_node(next(iter(nodes.worker_nodes)))
        overdue.set()
        with pytest.raises(TimeoutError, match="each of 2 workers"):
            workers.call("upper")
        overdue.clear()
        nodes.add_node(num_cpus=1, object_store_memory=100 * 2**20)
        assert workers.call("upper") == ["A", "B"]


@pytest.mark.slow
def test_workers_wait_for_a_lost_node_only_while_there_is_time_and_move_to_a_new_one(tmp_path):
    run_isolated(check_lost_node, tmp_path)


def check_out_of_memory(folder):
    from fogline.training.cluster.jobs import Workers

    os.environ["RAY_memory_usage_threshold"] = "0.001"  # Every job is then too large.  # noqa: SIM112
    with two_node_cluster() as nodes, connect(nodes.address):
        with pytest.raises(ChildProcessError, match="out of memory"):
            results(time.sleep, [600])
        with pytest.raises(ChildProcessError, match="out of memory"):
            Workers(lambda job: time, [None], overdue=lambda: False).call("sleep", 600)


@pytest.mark.slow
def test_a_job_that_fits_in_no_memory_is_an_error(tmp_path):
    run_isolated(check_out_of_memory, tmp_path)


@pytest.mark.parametrize("long_lived", [False, True])
def test_a_job_that_is_killed_for_memory_is_tried_again_by_fogline_alone_and_not_for_ever(monkeypatch, long_lived):
    ray = pytest.importorskip("ray")
    from fogline.training.cluster import jobs

    fake = Mock(exceptions=ray.exceptions, wait=lambda references, timeout: (references[:1], []))  # Ray never starts.
    fake.available_resources.return_value = {"CPU": 1}
    fake.get.side_effect = ray.exceptions.OutOfMemoryError("killed")
    monkeypatch.setattr(jobs, "ray", fake)
    with pytest.raises(ChildProcessError, match="out of memory"):
        jobs.Workers(str, ["a"], overdue=lambda: False).call("upper") if long_lived else results(abs, [1])
    assert fake.get.call_count == jobs.RETRIES + 1
    assert fake.remote.call_args.kwargs["max_task_retries" if long_lived else "max_retries"] == 0


@pytest.mark.parametrize(
    ("name", "cause"),
    [("NodeDiedError", "NodeDiedError.*gone"), ("OutOfMemoryError", "out of memory"), ("RaySystemError", "gone")],
)
def test_rays_own_failures_are_errors_that_name_the_cause(monkeypatch, name, cause):
    ray = pytest.importorskip("ray")
    from fogline.training.cluster.jobs import _fetch

    def get(reference):
        raise getattr(ray.exceptions, name)("gone")

    monkeypatch.setattr(ray, "get", get)  # So Ray never starts.
    with pytest.raises(ChildProcessError, match=cause):
        _fetch(None)


@pytest.mark.parametrize(("ci", "outcome"), [("", pytest.skip.Exception), ("true", pytest.fail.Exception)])
def test_without_a_namespace_ray_tests_skip_but_fail_in_ci(monkeypatch, ci, outcome):
    monkeypatch.setenv("CI", ci)
    monkeypatch.setattr(ray_harness, "namespace_command", lambda: (None, "not permitted"))
    with pytest.raises(outcome, match="not permitted"):
        ray_harness.run_command(["true"])

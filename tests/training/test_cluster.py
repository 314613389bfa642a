import os
import socket

import pytest
import ray_harness
from ray_harness import assert_isolated, die_once, run_isolated, two_node_cluster

from fogline.envs.errors import InputError
from fogline.training.cluster import connect


def check_lost_workers(folder):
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

    with two_node_cluster() as nodes, connect(nodes.address) as cluster:
        assert cluster.cpus == 2
        assert sorted(cluster.as_completed(square, range(6))) == [(n, n * n) for n in range(6)]
        assert (folder / "task").exists()
        with pytest.raises(InputError, match=r"^no 7$"):
            cluster.map(refuse, [7])

        workers = cluster.workers(Counter, [(start, bytes(2**20)) for start in (0, 100)])  # too large to go inline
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
    with connect("local") as cluster:
        assert cluster.map(os.getenv, ["RAY_USAGE_STATS_ENABLED"]) == ["0"]
        with pytest.raises(ChildProcessError, match="lost its Ray worker"):
            cluster.map(os._exit, [1])


@pytest.mark.slow
def test_local_ray_reports_no_usage_and_bad_addresses_and_jobs_are_refused(tmp_path):
    run_isolated(check_local, tmp_path)


@pytest.mark.parametrize(("ci", "outcome"), [("", pytest.skip.Exception), ("true", pytest.fail.Exception)])
def test_without_a_namespace_ray_tests_skip_but_fail_in_ci(monkeypatch, ci, outcome):
    monkeypatch.setenv("CI", ci)
    monkeypatch.setattr(ray_harness, "namespace_command", lambda: (None, "not permitted"))
    with pytest.raises(outcome, match="not permitted"):
        ray_harness.run_command(["true"])

"""Runs Ray for tests, and only ever inside a network namespace that has nothing but loopback.

    def check_something(folder):             # a module-level function; it runs in the namespace
        with two_node_cluster() as cluster:  # cluster.address, cluster.worker_nodes, cluster.remove_node(...)
            ...

    def test_something(tmp_path):
        run_isolated(check_something, tmp_path)

A command runs there too: `python tests/ray_harness.py python examples/rllib_masked.py`.
"""

import functools
import importlib.util
import inspect
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

# A process namespace too, so that nothing Ray started outlives the test.
NAMESPACES = ["--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
RAISE_LOOPBACK = ["sh", "-c", 'ip link set lo up && "$@"', "sh"]
CALL = "import pathlib, runpy, sys; runpy.run_path(sys.argv[1])[sys.argv[2]](pathlib.Path(sys.argv[3]))"


def run_isolated(function, folder, timeout=600):
    """Run `function(folder)` in a new process in the namespace, with `folder` as its working folder."""
    if importlib.util.find_spec("ray") is None:
        unavailable("Ray is not installed")
    command = [sys.executable, "-c", CALL, inspect.getfile(function), function.__name__, str(folder)]
    done = run_command(
        command, cwd=folder, timeout=timeout, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


def run_command(command, **options):
    prefix, reason = namespace_command()
    if prefix is None:
        unavailable(f"no network namespace can be made here: {reason}")
    # A short path: Ray's sockets lie under it.
    with tempfile.TemporaryDirectory(prefix="ray") as home:
        # Without this file Ray asks cloud metadata addresses where it runs, even with usage reporting off.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}\n")
        environment = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")} | {
            "HOME": home,
            "RAY_TMPDIR": home,
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "OMP_NUM_THREADS": "1",
            "PYTHONPATH": os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(Path(__file__).parent)])),
        }
        return subprocess.run([*prefix, *command], env=environment, check=False, **options)


@functools.cache
def namespace_command():
    """The prefix that runs a command in the namespace, or None and the reason."""
    for user in ([], ["--map-root-user"]):
        prefix = ["unshare", *user, *NAMESPACES, *RAISE_LOOPBACK]
        try:
            trial = subprocess.run([*prefix, "true"], capture_output=True, text=True, check=False)
        except OSError as error:
            return None, str(error)
        if trial.returncode == 0:
            return prefix, ""
    return None, trial.stderr.strip()


def unavailable(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def assert_isolated():
    """Call before anything that starts Ray."""
    up = subprocess.run(["ip", "-brief", "link", "show", "up"], capture_output=True, text=True, check=True).stdout
    interfaces = [line.split()[0] for line in up.splitlines()]
    assert interfaces == ["lo"], f"Ray may start only where there is nothing but loopback, not {interfaces}"


@contextmanager
def two_node_cluster():
    """A head and a second node, with one CPU each."""
    assert_isolated()
    from ray.cluster_utils import Cluster

    node = {"num_cpus": 1, "object_store_memory": 100 * 2**20}
    cluster = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
    try:
        cluster.add_node(**node)
        cluster.wait_for_nodes()
        yield cluster
    finally:
        cluster.shutdown()


def die_once(marker):
    """SIGKILL the calling process, if it is the first to call with this marker file."""
    try:
        Path(marker).touch(exist_ok=False)
    except FileExistsError:
        return
    os.kill(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    sys.exit(run_command(sys.argv[1:]).returncode)

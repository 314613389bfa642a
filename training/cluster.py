"""Spread work over Ray workers. Ray's own retries replace a lost worker."""

import os
import socket
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from fogline.envs.errors import InputError, require_extra

Job = TypeVar("Job")
Result = TypeVar("Result")

# Bounded, so that a job which itself kills its worker ends in an error.
RETRIES = 8
CONNECT_SECONDS = 10


class Cluster:
    """A connection to Ray. Each job takes one CPU."""

    @property
    def cpus(self) -> int:
        """How many jobs can run at once."""
        import ray

        return max(1, int(ray.cluster_resources().get("CPU", 1)))

    def map(self, function: Callable[[Job], Result], jobs: Iterable[Job]) -> list[Result]:
        """`function(job)` for every job, in the jobs' order."""
        results = dict(self.as_completed(function, jobs))
        return [results[index] for index in range(len(results))]

    def as_completed(self, function: Callable[[Job], Result], jobs: Iterable[Job]) -> Iterator[tuple[int, Result]]:
        """Each job's index and result, exactly once, as they finish.

        A job whose worker is lost runs again elsewhere, so it must not depend on having run only once.
        An exception that a job raises is raised here. Arrays in results may be read-only.
        """
        import ray

        task = ray.remote(num_cpus=1, max_retries=RETRIES)(_call)
        pending = {task.remote(function, job): index for index, job in enumerate(jobs)}
        try:
            while pending:
                (ready,), _ = ray.wait(list(pending))
                yield pending.pop(ready), _fetch([ready])[0]
        finally:
            if ray.is_initialized():
                for unfinished in pending:
                    ray.cancel(unfinished)

    def workers(self, build: Callable[[Job], Any], jobs: Iterable[Job]) -> "Workers":
        """One long-lived object per job, made by `build(job)`, each holding a CPU until closed."""
        return Workers(build, list(jobs))


class Workers:
    """Objects that live on Ray workers and keep state between calls. A lost one is built afresh, and called again."""

    def __init__(self, build: Callable[[Job], Any], jobs: Sequence[Job]) -> None:
        import ray

        host = ray.remote(num_cpus=1, max_restarts=-1, max_task_retries=RETRIES)(_Host)
        self._actors = [host.remote() for _ in jobs]
        # Held here, since Ray would let a large constructor argument expire before a restart needs it.
        self._recipes = [ray.put((build, job)) for job in jobs]

    def call(self, method: str, *args: Any) -> list[Any]:
        """Call `method(*args)` on every object; one result each, in order. The arguments are sent once."""
        import ray

        shared = ray.put(args)
        # A reference inside a list is fetched only by a host that has yet to build its object.
        hosts = zip(self._actors, self._recipes, strict=True)
        return _fetch([actor.call.remote([recipe], method, shared) for actor, recipe in hosts])

    def close(self) -> None:
        """Free the workers."""
        import ray

        while self._actors and ray.is_initialized():
            ray.kill(self._actors.pop())


@contextmanager
def connect(address: str) -> Iterator[Cluster]:
    """Ray on this machine ("local") or at a cluster's address, with usage reporting off.

    A connection that the caller already made with `ray.init` is used as it is, and left open.
    """
    require_extra("ray", "ray")
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if address == "local":
        # Read when Ray is imported: listen on loopback, not on the machine's outward-facing address.
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    elif address != "auto":
        _check_reachable(address)
    import ray

    if ray.is_initialized():
        yield Cluster()
        return
    options = {"include_dashboard": False} if address == "local" else {}
    try:
        ray.init(address=address, logging_level="ERROR", log_to_driver=False, **options)
    except (ConnectionError, RuntimeError, ValueError) as error:
        raise InputError(f"cannot connect to Ray at {address!r}: {error}") from error
    try:
        yield Cluster()
    finally:
        ray.shutdown()


def _check_reachable(address: str) -> None:
    """Refuse a wrong address at once: Ray itself retries one for minutes."""
    host, _, port = str(address).removeprefix("ray://").rpartition(":")
    if not host or not port.isdecimal() or not 0 < int(port) < 65536:
        raise InputError(f"a Ray address is 'local', 'auto', HOST:PORT or ray://HOST:PORT, not {address!r}")
    try:
        socket.create_connection((host.strip("[]"), int(port)), timeout=CONNECT_SECONDS).close()
    except OSError as error:
        raise InputError(f"no Ray cluster answers at {address!r}: {error}") from error


def _fetch(references: list[Any]) -> list[Any]:
    import ray

    try:
        return ray.get(references)
    except ray.exceptions.RayTaskError as error:
        raise error.cause from error
    except (ray.exceptions.WorkerCrashedError, ray.exceptions.RayActorError) as error:
        raise ChildProcessError(f"a job lost its Ray worker {RETRIES + 1} times; does it crash the process?") from error


def _call(function: Callable[[Job], Result], job: Job) -> Result:
    return function(job)


class _Host:
    """Holds one object of `Workers`. It is built on the first call, so that a failure reaches the caller as it is."""

    _guest: Any = None

    def call(self, recipe: list[Any], method: str, args: tuple[Any, ...]) -> Any:
        if self._guest is None:
            import ray

            build, job = ray.get(recipe[0])
            self._guest = build(job)
        return getattr(self._guest, method)(*args)

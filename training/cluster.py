"""Spread work over Ray workers. Ray's own retries replace a lost worker."""

import logging
import os
import pickle
import socket
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from fogline.envs.support.errors import InputError, require_extra

Job = TypeVar("Job")
Result = TypeVar("Result")

# Bounded, so that a job which itself kills its worker ends in an error.
RETRIES = 8
CONNECT_SECONDS = 10
PATIENCE_SECONDS = 3  # Before a lack of CPUs is reported.
LONG_JOB_SECONDS = 60  # The same, where our own jobs may be what holds them.


class NoFreeCpuError(TimeoutError):
    """The caller's time ran out while Ray had no CPUs for it."""


class Cluster:
    """A connection to Ray. Each job takes one CPU."""

    @property
    def cpus(self) -> int:
        """How many jobs can run at once."""
        import ray

        return int(ray.cluster_resources().get("CPU", 0))

    def as_completed(self, function: Callable[[Job], Result], jobs: Iterable[Job]) -> Iterator[tuple[int, Result]]:
        """Each job's index and result, exactly once, as they finish.

        A job whose worker is lost runs again elsewhere, so it must not depend on having run only once.
        An exception that a job raises is raised here.
        """
        import ray

        def shortage() -> str | None:
            if ray.available_resources().get("CPU", 0) >= 1:
                return None
            return f"waiting for a job to finish or a CPU to come free: none of Ray's {self.cpus} CPUs is free"

        patience = PATIENCE_SECONDS if shortage() else LONG_JOB_SECONDS
        task = ray.remote(num_cpus=1, max_retries=RETRIES)(_call)
        pending = {task.remote(pickled((function, job))): index for index, job in enumerate(jobs)}
        try:
            while pending:
                ready = _next_ready(list(pending), shortage, patience)
                patience = LONG_JOB_SECONDS
                yield pending.pop(ready), _fetch(ready)
        finally:
            if ray.is_initialized():
                for unfinished in pending:
                    ray.cancel(unfinished)

    def workers(
        self, build: Callable[[Job], Any], jobs: Iterable[Job], overdue: Callable[[], bool] = lambda: False
    ) -> "Workers":
        """One long-lived object per job, made by `build(job)`, each holding a CPU until closed.

        A call that lacks CPUs waits for them until `overdue()`, and then raises NoFreeCpuError.
        """
        return Workers(build, list(jobs), overdue)


class Workers:
    """Objects that live on Ray workers and keep state between calls. A lost one is built afresh, and called again."""

    def __init__(self, build: Callable[[Job], Any], jobs: Sequence[Job], overdue: Callable[[], bool]) -> None:
        import ray
        from ray.util.scheduling_strategies import PlacementGroupSchedulingStrategy

        self._overdue = overdue
        # Held here, since Ray would let a large constructor argument expire before a restart needs it.
        self._recipes = [ray.put(pickled((build, job))) for job in jobs]
        # All CPUs or none, so that two runs never wait for each other's.
        self._cpus = ray.util.placement_group([{"CPU": 1} for _ in jobs])
        place = PlacementGroupSchedulingStrategy(self._cpus)
        host = ray.remote(num_cpus=1, max_restarts=-1, max_task_retries=RETRIES, scheduling_strategy=place)(_Host)
        self._actors = [host.remote() for _ in jobs]

    def call(self, method: str, *args: Any) -> list[Any]:
        """Call `method(*args)` on every object; one result each, in order. The arguments are sent once."""
        import ray

        shared = ray.put(pickled(args))
        # A reference inside a list is fetched only by a host that has yet to build its object.
        hosts = zip(self._actors, self._recipes, strict=True)
        calls = [actor.call.remote([recipe], method, shared) for actor, recipe in hosts]
        return [_fetch(_next_ready([call], self._shortage, PATIENCE_SECONDS, self._overdue)) for call in calls]

    def close(self) -> None:
        """Free the workers."""
        import ray

        if ray.is_initialized():
            while self._actors:
                ray.kill(self._actors.pop())
            ray.util.remove_placement_group(self._cpus)

    def _shortage(self) -> str | None:
        import ray

        if ray.util.placement_group_table(self._cpus)["state"] == "CREATED":
            return None
        free, cpus = (int(count.get("CPU", 0)) for count in (ray.available_resources(), ray.cluster_resources()))
        return f"waiting for a CPU for each of {len(self._actors)} workers: Ray has {cpus} CPUs, {free} of them free"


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


def _next_ready(
    references: list[Any],
    shortage: Callable[[], str | None],
    patience: float,
    overdue: Callable[[], bool] = lambda: False,
) -> Any:
    """The first of `references` to be done. After `patience` seconds, it says once what `shortage()` finds."""
    import ray

    start, told = time.monotonic(), False
    while not (ready := ray.wait(references, timeout=1)[0]):
        if time.monotonic() - start >= patience and (cause := shortage()):
            if overdue():
                raise NoFreeCpuError(cause)
            if not told:
                logging.getLogger(__name__).warning("fogline: %s", cause)
                told = True
    return ready[0]


def pickled(value: object, what: str = "this") -> bytes:
    """All that travels does so as bytes. Given arrays, Ray would hand back read-only views of its own store."""
    from ray import cloudpickle

    try:
        return bytes(cloudpickle.dumps(value))
    except (TypeError, AttributeError, pickle.PicklingError) as error:
        raise InputError(f"{what} cannot be sent to or from Ray workers: {error}") from error


def _fetch(reference: Any) -> Any:
    import ray

    try:
        return pickle.loads(ray.get(reference))
    except ray.exceptions.RayTaskError as error:
        raise error.cause from error
    except (ray.exceptions.WorkerCrashedError, ray.exceptions.RayActorError) as error:
        raise ChildProcessError(f"a job lost its Ray worker {RETRIES + 1} times; does it crash the process?") from error
    except ray.exceptions.OutOfMemoryError as error:
        raise ChildProcessError("Ray stopped a job, as its node ran out of memory: use fewer worlds at once") from error
    except ray.exceptions.RayError as error:
        cause = str(error).strip().partition("\n")[0]
        raise ChildProcessError(f"Ray could not finish a job ({type(error).__name__}): {cause}") from error


def _call(packed: bytes) -> bytes:
    function, job = pickle.loads(packed)
    return pickled(function(job))


class _Host:
    """Holds one object of `Workers`. It is built on the first call, so that a failure reaches the caller as it is."""

    _guest: Any = None

    def call(self, recipe: list[Any], method: str, args: bytes) -> bytes:
        if self._guest is None:
            import ray

            build, job = pickle.loads(ray.get(recipe[0]))
            self._guest = build(job)
        return pickled(getattr(self._guest, method)(*pickle.loads(args)))

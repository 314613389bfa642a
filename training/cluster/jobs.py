"""Spread work over Ray workers, inside a `connect` block. A job that loses its worker is tried again.

Ray's own retries are off: with any, it retries a job that it killed for memory without limit.
"""

import logging
import pickle
import time
from collections.abc import Callable, Generator, Iterable, Sequence
from typing import Any, TypeVar

import ray
from ray.util.scheduling_strategies import PlacementGroupSchedulingStrategy

from fogline.training.cluster import NoFreeCpuError, pickled

Job = TypeVar("Job")

# Bounded, so that a job which itself kills its worker, or fits in no node's memory, ends in an error.
RETRIES = 8
PATIENCE_SECONDS = 3  # Before a lack of CPUs is reported.
LONG_JOB_SECONDS = 60  # The same, where our own jobs may be what holds them.


class LostJobError(ChildProcessError):
    """Ray could not finish a job, though the job raised nothing."""


def cpus() -> int:
    """How many jobs can run at once. Each takes one CPU."""
    return int(ray.cluster_resources().get("CPU", 0))


def as_completed(
    function: Callable[[Job], Any], jobs: Iterable[Job], survive: bool = False
) -> Generator[tuple[int, Any], None, None]:
    """Each job's index and result, exactly once, as they finish.

    A job whose worker is lost runs again elsewhere, so it must not depend on having run only once.
    An exception that a job raises is raised here. With `survive`, the ChildProcessError of a job that was lost too
    often is its result.
    """

    def shortage() -> str | None:
        if ray.available_resources().get("CPU", 0) >= 1:
            return None
        return f"waiting for a job to finish or a CPU to come free: none of Ray's {cpus()} CPUs is free"

    patience = PATIENCE_SECONDS if shortage() else LONG_JOB_SECONDS
    task = ray.remote(num_cpus=1, max_retries=0)(_call)
    packed = [pickled((function, job)) for job in jobs]
    pending = {task.remote(job): index for index, job in enumerate(packed)}
    losses = [0] * len(packed)
    try:
        while pending:
            index = pending.pop(ready := _next_ready(list(pending), shortage, patience))
            patience = LONG_JOB_SECONDS
            try:
                result = _fetch(ready)
            except LostJobError as error:
                losses[index] += 1
                if losses[index] <= RETRIES:
                    pending[task.remote(packed[index])] = index
                    continue
                if not survive:
                    raise
                result = error
            yield index, result
    finally:
        if ray.is_initialized():
            for unfinished in pending:
                ray.cancel(unfinished)


class Workers:
    """One long-lived object per job, made by `build(job)` on a Ray worker, each holding a CPU until closed.

    A lost one is built afresh, and called again. A call that lacks CPUs waits for them until `overdue()`, and then
    raises NoFreeCpuError.
    """

    def __init__(self, build: Callable[[Job], Any], jobs: Sequence[Job], overdue: Callable[[], bool]) -> None:
        self._overdue = overdue
        self._recipes = [ray.put(pickled((build, job))) for job in jobs]
        # All CPUs or none, so that two runs never wait for each other's.
        self._cpus = ray.util.placement_group([{"CPU": 1} for _ in jobs])
        place = PlacementGroupSchedulingStrategy(self._cpus)
        self._host = ray.remote(num_cpus=1, max_restarts=0, max_task_retries=0, scheduling_strategy=place)(_Host)
        self._actors = [self._host.remote() for _ in jobs]

    def call(self, method: str, *args: Any) -> list[Any]:
        """Call `method(*args)` on every object; one result each, in order. The arguments are sent once."""
        shared = ray.put(pickled(args))

        def send(index: int) -> Any:
            # A reference inside a list is fetched only by a host that has yet to build its object.
            return self._actors[index].call.remote([self._recipes[index]], method, shared)

        pending = {send(index): index for index in range(len(self._actors))}
        results, losses = [None] * len(pending), [0] * len(pending)
        while pending:
            index = pending.pop(ready := _next_ready(list(pending), self._shortage, PATIENCE_SECONDS, self._overdue))
            try:
                results[index] = _fetch(ready)
            except LostJobError:
                losses[index] += 1
                if losses[index] > RETRIES:
                    raise
                ray.kill(self._actors[index])  # It may be only out of reach, and still hold its CPU.
                self._actors[index] = self._host.remote()
                pending[send(index)] = index
        return results

    def close(self) -> None:
        """Free the workers."""
        if ray.is_initialized():
            while self._actors:
                ray.kill(self._actors.pop())
            ray.util.remove_placement_group(self._cpus)

    def _shortage(self) -> str | None:
        if ray.util.placement_group_table(self._cpus)["state"] == "CREATED":
            return None
        free = int(ray.available_resources().get("CPU", 0))
        return f"waiting for a CPU for each of {len(self._actors)} workers: Ray has {cpus()} CPUs, {free} of them free"


def _next_ready(
    references: list[Any],
    shortage: Callable[[], str | None],
    patience: float,
    overdue: Callable[[], bool] = lambda: False,
) -> Any:
    """The first of `references` to be done. After `patience` seconds, it says once what `shortage()` finds."""
    start, told = time.monotonic(), False
    while not (ready := ray.wait(references, timeout=1)[0]):
        if time.monotonic() - start >= patience and (cause := shortage()):
            if overdue():
                raise NoFreeCpuError(cause)
            if not told:
                logging.getLogger(__name__).warning("fogline: %s", cause)
                told = True
    return ready[0]


def _fetch(reference: Any) -> Any:
    try:
        return pickle.loads(ray.get(reference))
    except ray.exceptions.RayTaskError as error:
        raise error.cause from error
    except (ray.exceptions.WorkerCrashedError, ray.exceptions.RayActorError) as error:
        raise LostJobError(f"a job lost its Ray worker {RETRIES + 1} times; does it crash the process?") from error
    except ray.exceptions.OutOfMemoryError as error:
        raise LostJobError("Ray stopped a job, as its node ran out of memory: use fewer worlds at once") from error
    except ray.exceptions.RayError as error:
        cause = str(error).strip().partition("\n")[0]
        raise LostJobError(f"Ray could not finish a job ({type(error).__name__}): {cause}") from error


def _call(packed: bytes) -> bytes:
    function, job = pickle.loads(packed)
    return pickled(function(job))


class _Host:
    """Holds one object of `Workers`. It is built on the first call, so that a failure reaches the caller as it is."""

    _guest: Any = None

    def call(self, recipe: list[Any], method: str, args: bytes) -> bytes:
        if self._guest is None:
            build, job = pickle.loads(ray.get(recipe[0]))
            self._guest = build(job)
        return pickled(getattr(self._guest, method)(*pickle.loads(args)))

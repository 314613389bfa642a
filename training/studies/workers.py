"""Run jobs in other processes, here or on Ray. A job that takes its process down harms no other."""

import operator
import os
import signal
import threading
import warnings
from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing, suppress
from multiprocessing.connection import Connection, Pipe
from typing import Any

from loky import ProcessPoolExecutor

from fogline.training.cluster import connect
from fogline.training.studies.jobs import Job

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


def outcomes(jobs: Sequence[Job], processes: int, ray: str | None) -> Generator[Any, None, None]:
    """What each job returns, as they finish."""
    if ray is None:
        yield from _here(deque(jobs), processes)
    elif jobs:
        with connect(ray):
            from fogline.training.cluster.jobs import as_completed

            with closing(as_completed(operator.call, jobs, survive=True)) as finished:
                for index, found in finished:
                    yield jobs[index].failures(str(found)) if isinstance(found, ChildProcessError) else found


def _here(waiting: deque[Job], processes: int) -> Generator[Any, None, None]:
    """A pool for each process, as a pool that loses a worker fails all its jobs."""
    # Between jobs, loky replaces a worker that has grown, as it does with each scenario's maps. Nothing is lost.
    warnings.filterwarnings("ignore", "A worker was restarted", UserWarning, "loky")
    idle: list[ProcessPoolExecutor] = []
    busy: dict[Future[Any], tuple[Job, ProcessPoolExecutor]] = {}
    reader, writer = Pipe(duplex=False)
    options = {"initializer": _follow_parent, "initargs": (reader,), "env": _ONE_THREAD}
    try:
        while waiting or busy:
            while waiting and len(busy) < processes:
                pool = idle.pop() if idle else ProcessPoolExecutor(1, **options)
                job = waiting.popleft()
                busy[pool.submit(job)] = job, pool
            for future in wait(busy, return_when=FIRST_COMPLETED).done:
                job, pool = busy.pop(future)
                if (error := future.exception()) is None:
                    idle.append(pool)
                    yield future.result()
                else:
                    pool.shutdown(kill_workers=True)
                    yield job.failures(_cause(error))
    finally:
        for pool in (*idle, *(pool for _, pool in busy.values())):
            pool.shutdown(kill_workers=True)
        writer.close()
        reader.close()


def _cause(error: BaseException) -> str:
    """With the last line of the worker's traceback, if it sent one."""
    remote = str(error.__cause__ or "").strip('"\n').rpartition("\n")[2]
    return " ".join(f"{error} {remote}".split())


def _follow_parent(pipe: Connection) -> None:
    """Leave Ctrl-C to the study, and end with it even if it is killed: an orphan would hold its run's lock.

    Only the study can write to `pipe`, and it never does. Every system closes the pipe when that process ends.
    """

    def watch() -> None:
        with suppress(EOFError, OSError):
            pipe.recv_bytes()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()

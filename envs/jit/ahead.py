"""Compiling ahead: while this process compiles the world step, a second one compiles the bots that are about to play.

Numba compiles one function at a time in a process. The second process only fills the disk cache, so whatever it fails
to do is compiled here when it is needed. It starts only if there is a core for it and the cache can be written, and it
ends with this one.
"""

import atexit
import gc
import json
import os
import pkgutil
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import numba

_PATIENCE = 300  # seconds
# It finds its modules where this process does, and never runs the user's script.
_PROGRAM = f"import sys; sys.path[:] = sys.argv[3:]; from {__name__} import serve; serve(*sys.argv[1:3])"

_jobs: list[str] = []
_ever_planned: set[str] = set()
_processes: dict[int, subprocess.Popen[bytes]] = {}  # by the process that started it, which a forked child is not
_serving = threading.Event()


def plan(job: str) -> None:
    """Note that the code which `job` compiles will be needed. It names one of Fogline's functions, as `module:name`."""
    if job not in _ever_planned:
        _ever_planned.add(job)
        _jobs.append(job)


def start(folder: str) -> None:
    """Hand the planned jobs to a second process, if there is a core for it. `folder` is in the disk cache."""
    if not _jobs or _serving.is_set() or os.getpid() in _processes or not _can_start():
        return
    jobs = json.dumps(_jobs)
    _jobs.clear()
    with suppress(OSError, ValueError):
        _processes[os.getpid()] = subprocess.Popen(
            [sys.executable, "-c", _PROGRAM, folder, jobs, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"NUMBA_CACHE_DIR": numba.config.CACHE_DIR},
        )


def finish() -> None:
    """Wait for the jobs that were handed over, and drop the others: their code is needed now."""
    _jobs.clear()
    if process := _processes.get(os.getpid()):
        with suppress(subprocess.TimeoutExpired):
            process.wait(_PATIENCE)
        _stop()


@atexit.register
def _stop() -> None:
    if process := _processes.pop(os.getpid(), None):
        with process:
            process.kill()


def _can_start() -> bool:
    """In a frozen or an embedded Python, `sys.executable` is the application."""
    import loky

    is_python = Path(sys.executable or "").name.lower().startswith("python") and not getattr(sys, "frozen", False)
    return is_python and loky.cpu_count() > 1


def serve(folder: str, jobs: str) -> None:
    """The second process. Of several for one cache, as when many workers start at once, all but one give up."""
    from filelock import FileLock

    _serving.set()
    gc.disable()  # It is soon over.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with FileLock(Path(folder, "ahead.lock"), timeout=0):
        for job in json.loads(jobs):
            pkgutil.resolve_name(job)()
    os._exit(0)  # Taking Numba's objects apart would keep the parent waiting.


def _end_with_parent() -> None:
    """The parent writes nothing, so this read returns when the parent is gone, however it ended."""
    os.read(0, 1)
    os._exit(1)

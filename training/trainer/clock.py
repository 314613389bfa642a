"""A run's clock. It stands still while Numba compiles, so that a first run learns as much as a later one."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from fogline.envs.arena.checks import numba_compiles
from fogline.training.runs.folder import Record


class Clock:
    @contextmanager
    def running(self) -> Iterator[None]:
        self._compiling, watch = None, nullcontext()
        if numba_compiles():
            from numba.core import event

            self._compiling = event.TimingListener()
            watch = event.install_listener("numba:compiler_lock", self._compiling)
        self._charged = self._now()
        with watch:
            yield

    def elapsed(self) -> float:
        """Seconds that are not yet charged."""
        return self._now()[0] - self._charged[0]

    def charge(self, progress: Record) -> None:
        """Add the time since the last call."""
        before, self._charged = self._charged, self._now()
        progress.seconds += max(self._charged[0] - before[0], 1e-6)
        progress.cpu_seconds += max(self._charged[1] - before[1], 0)

    def _now(self) -> tuple[float, float]:
        spared = self._compiling.duration if self._compiling and self._compiling.done else 0.0
        return time.perf_counter() - spared, time.process_time() - spared

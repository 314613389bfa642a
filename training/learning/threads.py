"""Threads that each do a whole share of the work. The arena, the kernels and torch all release the GIL."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, TypeVar

import numpy as np
import torch

Result = TypeVar("Result")


class ThreadPool:
    """The caller's thread is one of them. Results come in order, so no sum depends on which thread was faster."""

    def __init__(self, size: int = 1) -> None:
        self.size = size
        # Once it has freed a block this large, glibc keeps smaller ones for reuse, and spares every tensor new pages.
        np.empty(30 * 2**20, np.uint8)
        self._others = ThreadPoolExecutor(
            max(1, size - 1), "fogline", torch.set_num_threads, (torch.get_num_threads(),)
        )

    def map(self, function: Callable[..., Result], *arguments: Iterable[Any]) -> list[Result]:
        """As `map` does. No call is still running when this returns or raises."""
        jobs = list(zip(*arguments, strict=True))
        share = -(-len(jobs) // self.size)
        futures = [self._others.submit(function, *job) for job in jobs[share:]]
        try:
            own = [function(*job) for job in jobs[:share]]
        finally:
            wait(futures)
        return own + [future.result() for future in futures]

    def close(self) -> None:
        self._others.shutdown()

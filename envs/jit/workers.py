"""Threads that help with a call to compiled code.

They are plain daemon threads that sleep on a queue between calls, while compiled code releases the GIL. Unlike an
OpenMP pool they survive `fork`, and never spin against torch's. Unlike `concurrent.futures` they work while the
interpreter shuts down, and use only primitives that Ctrl-C cannot leave half changed.
"""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Any


class Offer:
    """A call that a worker makes if it gets to it before it is withdrawn."""

    def __init__(self, function: Callable[..., None], arguments: tuple[Any, ...]) -> None:
        self.function = function
        self.arguments: tuple[Any, ...] | None = arguments
        self.running = threading.Lock()

    def take(self) -> None:
        with self.running:
            if (arguments := self.arguments) is not None:
                self.function(*arguments)

    def withdraw(self) -> None:
        """Once this has returned, the call is over or will never begin."""
        self.arguments = None
        with self.running:
            pass


# By process, since a forked child has none of its parent's threads.
_pools: dict[int, tuple[SimpleQueue[Offer], list[threading.Thread]]] = {}


def post(offers: list[Offer]) -> None:
    """Wake a worker for each offer. An offer may never be taken, so the caller's own call must finish what is left."""
    queue, workers = _pools.get(os.getpid()) or _pools.setdefault(os.getpid(), (SimpleQueue(), []))
    if len(workers) < len(offers):
        with suppress(RuntimeError):  # The interpreter is shutting down, or the system has no more threads.
            for _ in offers[len(workers) :]:
                worker = threading.Thread(target=_serve, args=(queue,), name="fogline", daemon=True)
                worker.start()
                workers.append(worker)
    for offer in offers[: len(workers)]:
        queue.put(offer)


def _serve(queue: SimpleQueue[Offer]) -> None:
    while True:
        queue.get().take()

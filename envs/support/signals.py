"""Turns Ctrl-C and SIGTERM into an orderly exit, and holds them back during a save."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Ctrl-C and SIGTERM take effect only once the block is over."""
    caught: list[int] = []
    try:
        with _handling([signal.SIGINT, signal.SIGTERM], lambda number, _: caught.append(number)):
            yield
    finally:
        if caught:
            signal.raise_signal(caught[0])


@contextmanager
def exit_on_sigterm() -> Iterator[None]:
    """SIGTERM raises SystemExit, so that `finally` blocks run, unless the program has a handler of its own."""

    def leave(number: int, _: FrameType | None) -> None:
        raise SystemExit(128 + number)

    with _handling([signal.SIGTERM] if signal.getsignal(signal.SIGTERM) == signal.SIG_DFL else [], leave):
        yield


@contextmanager
def _handling(numbers: list[signal.Signals], handler: Callable[[int, FrameType | None], None]) -> Iterator[None]:
    # Python runs handlers in the main thread only, and cannot put back one that was installed from C.
    in_main = threading.current_thread() is threading.main_thread()
    before = {number: signal.getsignal(number) for number in numbers if in_main}
    before = {number: old for number, old in before.items() if old is not None}
    try:
        for number in before:
            signal.signal(number, handler)
        yield
    finally:
        for number, old in before.items():
            signal.signal(number, old)

"""How the twin is compiled, and its integer helpers."""

import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, ClassVar, TypeVar

import numba
import numpy as np
from numba.core import event
from numba.cpython.unsafe.numbers import trailing_zeros

from fogline.envs.jit.cache import Cache
from fogline.envs.support import rng

signed: Any = np.int64  # Numba keeps unsigned values unsigned, and makes floats when they meet signed ones.
flag: Any = np.bool_  # For a constant argument, which Numba would compile a function anew for.
F = TypeVar("F", bound=Callable[..., Any])

# Nothing compiled allocates, so reference counting, which would cost more than the game itself, is off.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def inline(function: F) -> F:
    """Compile a function into its callers."""
    return numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)


def view(function: F) -> F:
    """As `inline`, for a function that returns a view of an array, which Numba otherwise wants to count."""
    return numba.njit(inline="always", **_OPTIONS)(function)


def shared(function: F) -> F:
    """Compile a function once, for several callers."""
    return numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function)


class _Notice(event.Listener):
    shown: ClassVar[set[str]] = set()

    def __init__(self, what: str) -> None:
        self.what = what

    def on_start(self, _: object) -> None:
        if self.what not in self.shown:
            print(f"fogline: compiling {self.what}, which takes about half a minute, once", file=sys.stderr)
        self.shown.add(self.what)

    def on_end(self, _: object) -> None:
        pass


def announced(function: Callable[..., Any]) -> Any:
    """A context in which the first real compiling of each part of Fogline is told."""
    what = "the world step" if function.__module__.startswith("fogline.envs.") else "the scripted policies"
    return event.install_listener("numba:compile", _Notice(what))


def cached(function: Callable[..., Any], **options: Any) -> Any:
    """Compile a function by itself, and keep it on disk if possible."""
    dispatcher = numba.njit(**_OPTIONS, **options)(function)
    with suppress(RuntimeError):  # Neither the package's folder nor the user's cache folder can be written.
        dispatcher._cache = Cache(function)
    return dispatcher


def kernel(function: F) -> F:
    """As `cached`, for arithmetic on floats that has no twin to match bit for bit, so its sums may be vectorised."""
    return cached(function, fastmath={"reassoc", "contract", "nsz", "arcp"})


def entry_point(function: Callable[..., None], arguments: tuple[Any, ...]) -> Callable[..., None]:
    """Machine code for arguments of exactly these types, from the disk cache if possible. It checks none of them."""
    with announced(function):
        return cached(function).compile(tuple(map(numba.typeof, arguments)))


_draw = inline(rng.draw)
lowest_bit = trailing_zeros


@inline
def at(index: int) -> int:
    """An index known not to be negative, which spares the test for counting from the end."""
    return np.uintp(index)  # type: ignore[return-value]


@inline
def draw(seed: Any, purpose: Any, index: int) -> Any:
    return _draw(seed, np.uint64(purpose) + np.uint64(index))

"""How the twin is compiled, and its integer helpers."""

import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, ClassVar, TypeVar

import numba
import numpy as np
from numba.core import event
from numba.core.compiler import Compiler
from numba.cpython.unsafe.numbers import trailing_zeros

from fogline.envs.jit import ahead
from fogline.envs.jit.cache import Cache
from fogline.envs.jit.pipeline import EntryCompiler, HelperCompiler
from fogline.envs.support import rng

signed: Any = np.int64  # Numba keeps unsigned values unsigned, and makes floats when they meet signed ones.
flag: Any = np.bool_  # For a constant argument, which Numba would compile a function anew for.
at: Any = np.uintp  # For an index known not to be negative, which spares the test for counting from the end.
F = TypeVar("F", bound=Callable[..., Any])

# Nothing compiled allocates, so reference counting, which would cost more than the game itself, is off.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def inline(function: F) -> F:
    """Compile a function into its callers."""
    return numba.njit(forceinline=True, no_cpython_wrapper=True, pipeline_class=HelperCompiler, **_OPTIONS)(function)


def view(function: F) -> F:
    """As `inline`, for a function that returns a view of an array, which Numba otherwise wants to count."""
    return numba.njit(inline="always", **_OPTIONS)(function)


def shared(function: F) -> F:
    """Compile a function once, for several callers."""
    return numba.njit(no_cpython_wrapper=True, pipeline_class=HelperCompiler, **_OPTIONS)(function)


class _Notice(event.Listener):
    shown: ClassVar[set[str]] = set()

    def __init__(self, dispatcher: Any) -> None:
        self.is_step = dispatcher.py_func.__module__.startswith("fogline.envs.")
        self.cache = dispatcher._cache

    def on_start(self, _: object) -> None:
        kept = isinstance(self.cache, Cache) and self.cache.writable
        what = "the world step" if self.is_step else "the scripted policies"
        when = "once" if kept else "in every process: no cache folder can be written, so set NUMBA_CACHE_DIR to one"
        text = f"fogline: compiling {what}, which takes up to half a minute, {when}"
        if text not in self.shown:
            print(text, file=sys.stderr)
        self.shown.add(text)
        if self.is_step and kept:
            ahead.start(self.cache.cache_path)

    def on_end(self, _: object) -> None:
        pass


def announced(dispatcher: Any) -> Any:
    """A context that tells the user if this `cached` function is really compiled, once for each part of Fogline.

    While the world step is, the bots that have been made are compiled `ahead`.
    """
    return event.install_listener("numba:compile", _Notice(dispatcher))


def cached(function: Callable[..., Any], **options: Any) -> Any:
    """Compile a function by itself, and keep it on disk if possible."""
    dispatcher = numba.njit(**_OPTIONS | {"pipeline_class": EntryCompiler} | options)(function)
    with suppress(RuntimeError):  # The function has no source file.
        dispatcher._cache = Cache(function)
    return dispatcher


def kernel(function: F) -> F:
    """As `cached`, for arithmetic on floats that has no twin to match bit for bit, so its sums may be vectorised.

    Its loops are long, so it gets all of Numba's own passes.
    """
    return cached(function, pipeline_class=Compiler, fastmath={"reassoc", "contract", "nsz", "arcp"})


def entry_point(function: Callable[..., Any], arguments: tuple[Any, ...], **options: Any) -> Callable[..., Any]:
    """Machine code for arguments of exactly these types, from the disk cache if possible. It checks none of them."""
    dispatcher = cached(function, **options)
    with announced(dispatcher):
        return dispatcher.compile(tuple(map(numba.typeof, arguments)))


_draw = inline(rng.draw)
lowest_bit = trailing_zeros


@inline
def draw(seed: Any, purpose: Any, index: int) -> Any:
    return _draw(seed, np.uint64(purpose) + np.uint64(index))

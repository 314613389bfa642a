"""How the bots' thinking is compiled. Without Numba, or with NUMBA_DISABLE_JIT, the same source runs as Python."""

import threading
from collections.abc import Callable
from functools import cache
from types import SimpleNamespace
from typing import Any

import numpy as np

from fogline.envs.jit.workers import Offer, post
from fogline.envs.support.columns import Array

f32: Any = np.float32  # Every float is made one explicitly, so that compiled and interpreted code round alike.
signed: Any = np.int64
ZERO, ONE = f32(0), f32(1)

try:
    import numba

    COMPILED = not numba.config.DISABLE_JIT
except ImportError:
    COMPILED = False

if COMPILED:
    from fogline.envs.jit.boxing import address_of, boxed, call
    from fogline.envs.jit.compiler import at, entry_point, inline, shared
    from fogline.envs.jit.intrinsics import fetch_add, prefetch
else:

    def inline(function: Any) -> Any:  # type: ignore[misc]
        return function

    def boxed(content: Any) -> Any:
        return SimpleNamespace(**content._asdict())

    def call(function: Any, settings: Any, data: Array, box: Any) -> Any:
        return function(settings, data, box)

    def fetch_add(counter: Array, amount: int) -> Any:
        counter[0] += amount
        return counter[0] - amount

    def prefetch(array: Array, byte: int) -> None:
        pass

    shared, at = inline, int  # type: ignore[assignment]

__all__ = ["at", "boxed", "call", "f32", "fetch_add", "inline", "prefetch", "routine", "run", "shared", "signed"]

_compiling = threading.RLock()
_compiled: dict[Callable[..., Any], Any] = {}


def run(kernel: Callable[..., None], shares: list[tuple[Any, ...]]) -> None:
    """Call `kernel` with each of these tuples of arguments, on a thread each. Their types must never change."""
    mine, *others = shares
    if not COMPILED:
        with np.errstate(over="ignore"):  # Random draws wrap round.
            return kernel(*map(_interpretable, mine))
    if kernel not in _compiled:
        with _compiling:
            _compiled[kernel] = _compiled.get(kernel) or entry_point(kernel, mine)
    offers = [Offer(_compiled[kernel], other) for other in others]
    try:
        if offers:
            post(offers)
        _compiled[kernel](*mine)
    finally:
        for offer in offers:
            offer.withdraw()


def routine(function: Callable[..., float], settings: Any, data: Any, example: Any) -> Any:
    """What `call` takes for `function(settings, data, box)`, given the dtypes of two records and a box's content."""
    if not COMPILED:
        return lambda record, values, box: f32(function(record, values.view(data).view(np.recarray)[0], box))
    with _compiling:
        if function not in _compiled:
            _compiled[function] = address_of(function, settings, data, example)
    return _compiled[function][0]


def routines(rows: list[list[Any]]) -> Array:
    """A table of `routine`s, 0 for none, and of settings: arrays of one record, which the caller keeps alive."""

    def entry(value: Any) -> Any:
        if not isinstance(value, np.ndarray):
            return value
        return value.ctypes.data if COMPILED else value.view(np.recarray)[0]

    table = np.zeros((len(rows), len(rows[0])), np.intp if COMPILED else object)
    for place in np.ndindex(table.shape):
        table[place] = entry(rows[place[0]][place[1]])
    return table


def _interpretable(value: Any) -> Any:
    """Records get attributes. Those that are only read get wide integers, which compiled code computes in."""
    if isinstance(value, tuple):
        return type(value)(*map(_interpretable, value))
    if isinstance(value, np.void):
        return np.array([value]).astype(_wide(value.dtype)).view(np.recarray)[0]
    if isinstance(value, np.ndarray) and value.dtype.names:
        return (value if value.flags.writeable else value.astype(_wide(value.dtype))).view(np.recarray)
    return value


@cache
def _wide(dtype: np.dtype[Any]) -> np.dtype[Any]:
    fields = [(name, dtype[name].base, dtype[name].shape) for name in dtype.names or ()]
    return np.dtype([(name, np.int64 if kind.kind in "iu" else kind, shape) for name, kind, shape in fields])

"""How the bots' thinking is compiled. Without Numba, or with NUMBA_DISABLE_JIT, the same source runs as Python."""

import threading
from collections.abc import Callable
from functools import cache
from types import SimpleNamespace
from typing import Any, TypeVar

import numpy as np

from fogline.envs.arena.checks import numba_compiles
from fogline.envs.jit.workers import Offer, post
from fogline.envs.support.columns import Array

f32: Any = np.float32  # Every float is made one explicitly, so that compiled and interpreted code round alike.
signed: Any = np.int64
ZERO, ONE = f32(0), f32(1)
F = TypeVar("F", bound=Callable[..., Any])

COMPILED = numba_compiles()


def inline(function: F) -> F:
    """Lets compiled code call the function, which is compiled into each caller. Python can still call it."""
    return _with_twin(function, compiler.inline(function)) if COMPILED else function


def shared(function: F) -> F:
    """As `inline`, but the function is compiled once for all its callers."""
    return _with_twin(function, compiler.shared(function)) if COMPILED else function


def _with_twin(function: F, twin: Any) -> F:
    """Where compiled code names `function`, it gets `twin`."""
    vars(function).update(_twin=twin, _numba_type_=numba.typeof(twin))  # The type holds its twin only weakly.
    return function


def at(index: int) -> int:
    """An index known not to be negative."""
    return int(index)


def lowest_bit(bits: int) -> int:
    """Return the number of the lowest bit that is set in `bits`, which must not be 0."""
    return (int(bits) & -int(bits)).bit_length() - 1


def fetch_add(counter: Array, amount: int) -> Any:
    """Adds to `counter[0]`, which threads share, and returns what it was."""
    counter[0] += amount
    return counter[0] - amount


def prefetch(array: Array, byte: int) -> None:
    """Asks for the cache line at that offset into an array."""


def namespace(parts: Any) -> Any:
    """What `boxed` is to compiled code: the fields of one named tuple, as changed by another. They can be set."""
    usual, changes = parts
    return SimpleNamespace(**usual._asdict() | changes._asdict())


if COMPILED:
    import numba

    from fogline.envs.jit import ahead, compiler, intrinsics
    from fogline.envs.jit.binding import Binding, compiled
    from fogline.envs.jit.boxing import Box, address_of, boxed, call

    _with_twin(at, compiler.at)
    _with_twin(lowest_bit, compiler.inline(lambda bits: compiler.lowest_bit(bits)))
    _with_twin(fetch_add, compiler.inline(lambda counter, amount: intrinsics.fetch_add(counter, amount)))
    _with_twin(prefetch, compiler.inline(lambda array, byte: intrinsics.prefetch(array, byte)))
else:
    boxed = namespace

    class Binding:  # type: ignore[no-redef]
        def __init__(self, content: Any) -> None:
            self.content = content

    def call(function: Any, settings: Any, data: Array, box: Any) -> Any:
        return function(settings, data, box)


_compiling = threading.RLock()
_compiled: dict[Callable[..., Any], Any] = {}


def run(kernel: Callable[..., None], shares: list[tuple[Any, ...]]) -> None:
    """Call `kernel` with each of these tuples of arguments, on a thread each. Their types must never change."""
    mine, *others = shares
    if not COMPILED:
        return interpret(kernel, mine)
    function = compiled(kernel, mine)
    offers = [Offer(function, other) for other in others]
    try:
        if offers:
            post(offers)
        function(*mine)
    finally:
        for offer in offers:
            offer.withdraw()


def expect(job: str) -> None:
    """Have what the function of that name compiles be compiled ahead, if the world step has to be compiled first."""
    if COMPILED:
        ahead.plan(job)


def catch_up() -> None:
    """Wait for what is being compiled ahead."""
    if COMPILED:
        ahead.finish()


def interpret(kernel: Callable[..., None], arguments: tuple[Any, ...]) -> None:
    """Run `kernel` as Python."""
    with np.errstate(over="ignore"):  # Random draws wrap round.
        kernel(*map(_interpretable, arguments))


def routine(function: Callable[..., float], settings: Any, data: Any, example: Any) -> Any:
    """What `call` takes for `function(settings, data, box)`, given the dtypes of two records and a box's content."""
    if not COMPILED:
        return lambda record, values, box: f32(function(record, values.view(data).view(np.recarray)[0], box))
    with _compiling:
        if function not in _compiled:
            _compiled[function] = address_of(function, settings, data, example)
    return _compiled[function][0]


def guarded_routine(function: Callable[..., float], settings: Any, data: Any, example: Any) -> tuple[int, Any]:
    """As `routine`, for a user's function. Keep the second result alive for as long as the first is used.

    Its indices are checked, and where it raises, the result is NaN. It is not kept on disk, since the cache there
    follows only Fogline's own source.
    """
    options: Any = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    checked = numba.njit(boundscheck=True, **options)(function)

    def guarded(settings: Any, data: Any, box: Any) -> float:
        try:
            return f32(checked(settings, data, box))
        except Exception:
            return f32(np.nan)

    arguments = (numba.from_dtype(settings), numba.from_dtype(data), Box(numba.typeof(example)))
    dispatcher: Any = numba.njit(**options)(guarded)
    dispatcher.compile(numba.float32(*arguments))
    compiled = dispatcher.overloads[arguments]
    return compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name), dispatcher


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
    if isinstance(value, Binding):
        value = value.content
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

"""How compiled observations are written.

A built-in observation is compiled apart from the step, and only when it is used. It is a function for one world, which
the step calls by its address, or `write_worlds` does outside a step. With a radio or a mod's events, all observations
but `slots` are written after the step.

A row is finished in registers and stored once. A batch of more than `CACHED_BYTES` is written past the CPU's cache.
"""

import weakref
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from fogline.envs.jit.binding import Binding, Call, call_each, compiled, table_of
from fogline.envs.jit.compiler import at, inline, signed
from fogline.envs.jit.intrinsics import LINE, beginning_at, fetch_add, scale
from fogline.envs.jit.workers import Offer, post
from fogline.envs.knowledge.records import Knowledge
from fogline.envs.support.columns import Array
from fogline.envs.tables.records import Packed

CACHED_BYTES = 6 << 20  # More observations than this would not stay in the cache, so they bypass it.
_WORLDS_AT_ONCE = 8  # that a thread claims
_UNITS_PER_THREAD = 512  # With less work than this, waking a thread costs more than it saves.
_ZEROS, _ONES = np.zeros(LINE, np.int16), np.ones(LINE, np.float32)
_sources: weakref.WeakKeyDictionary[Knowledge, Binding] = weakref.WeakKeyDictionary()


class Source(NamedTuple):
    """All that an observation is made from: the rules, and the records of the knowledge."""

    rules: Packed
    situation: Any
    roster: Any
    statuses: Any
    pickups: Any
    events: Any
    heard: Any
    felt: Any
    slots: Any


def writer_of(function: Callable[..., None], knowledge: Knowledge, target: Any) -> Call:
    """`function(source, target, world, row)` writes one world's observations into that row of the target's arrays."""
    if knowledge not in _sources:
        tables = (getattr(knowledge, name).records for name in Source._fields[1:])
        _sources[knowledge] = Binding(Source(knowledge.rules._compiled, *tables))
    return Call(function, _sources[knowledge], Binding(target))


def should_stream(arrays: Sequence[Array]) -> bool:
    """Whether to write these observations past the cache, which needs them to begin on cache lines."""
    size = 0
    for array in arrays:
        assert array.flags.c_contiguous
        assert array.dtype == np.float32
        size += array.nbytes
    return size > CACHED_BYTES and not any(array.ctypes.data % (4 * LINE) for array in arrays)


def write_worlds(writers: Sequence[Call], worlds: Array, units: int, threads: int) -> None:
    """Run the writers outside a step. The nth of `worlds` goes into the nth row."""
    arguments = (table_of(writers), np.array(worlds, np.intp), np.zeros(1, np.int64))
    write = compiled(_write_worlds, arguments)
    offers = [Offer(write, arguments) for _ in range(1, min(threads, len(worlds) * units // _UNITS_PER_THREAD))]
    try:
        if offers:
            post(offers)
        write(*arguments)
    finally:
        for offer in offers:
            offer.withdraw()


def _write_worlds(writers: Array, worlds: Array, claimed: Array) -> None:
    while claimed[0] < len(worlds):
        first = fetch_add(claimed, _WORLDS_AT_ONCE)
        for row in range(first, min(first + _WORLDS_AT_ONCE, len(worlds))):
            call_each(writers, worlds[row], row)


@inline
def emit(target: Array, integers: Array, scales: Array, stream: bool) -> None:
    """`target[:] = integers * scales`, for any length. Only the whole cache lines within it can `stream`."""
    first = min(-signed(target.ctypes.data) >> 2 & LINE - 1, len(target)) if stream else 0
    last = first + (len(target) - first & -LINE)
    for value in range(first):
        target[at(value)] = np.float32(integers[at(value)]) * scales[at(value)]
    for value in range(first, last, LINE):
        scale(target, value, beginning_at(integers, value), beginning_at(scales, value), LINE, stream)
    for value in range(last, len(target)):
        target[at(value)] = np.float32(integers[at(value)]) * scales[at(value)]


@inline
def emit_zeros(target: Array, start: int, stop: int, stream: bool) -> None:
    """From `start` to `stop` in the flat `target`, both on cache lines."""
    while start < stop:
        scale(target, start, _ZEROS, _ONES, LINE, stream)
        start += LINE


@inline
def blank(values: Array) -> None:
    for value in range(len(values)):
        values[at(value)] = 0

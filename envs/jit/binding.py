"""Hands arrays to compiled code once, as taking fifty apart on every call would cost more than a small step."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core.registry import cpu_target
from numba.extending import intrinsic

from fogline.envs.jit.compiler import entry_point
from fogline.envs.support.columns import Array


class Binder:
    """Calls `function(kind, buffer, *rest)`, which begins with `bound(kind, buffer)`. It checks no argument's type."""

    def __init__(self, function: Callable[..., None], example: tuple[Any, ...], rest: tuple[Any, ...]) -> None:
        kind, buffer, context = numba.typeof(example), np.zeros(0, np.intp), cpu_target.target_context
        self.words = -(-context.get_abi_sizeof(context.get_value_type(kind)) // buffer.itemsize)
        self.call = entry_point(function, (kind, buffer, *rest))
        self.store = entry_point(_store, (buffer, example))

    def bind(self, arguments: tuple[Any, ...]) -> tuple[Any, Array]:
        """The first two arguments of a call. One keeps `arguments` alive, and the other points into them."""
        buffer = np.zeros(self.words, np.intp)
        self.store(buffer, arguments)
        return arguments, buffer


@intrinsic
def bound(_: Any, kind: Any, buffer: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(buffer)(context, builder, arguments[1]).data
        return builder.load(builder.bitcast(data, context.get_value_type(kind.instance_type).as_pointer()))

    return kind.instance_type(kind, buffer), build


@intrinsic
def _write(_: Any, buffer: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(buffer)(context, builder, arguments[0]).data
        builder.store(arguments[1], builder.bitcast(data, arguments[1].type.as_pointer()))
        return context.get_dummy_value()

    return types.none(buffer, value), build


def _store(buffer: Array, value: Any) -> None:
    _write(buffer, value)

"""What the hot loops need, and Numba has no word for."""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


@intrinsic
def choose(_: Any, condition: Any, yes: Any, no: Any) -> Any:
    """`yes if condition else no`, as integers and without a branch. A branch on the state of a game is a coin toss."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        chosen = builder.select(*arguments)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return types.int64(types.boolean, types.int64, types.int64), build


@intrinsic(prefer_literal=True)
def copy(_: Any, target: Any, to: Any, source: Any, start: Any, count: Any) -> Any:
    """`target[to : to + count] = source[start : start + count]` as a few vector moves, for a constant `count`.

    Each side is a contiguous array, both of one item size, or a record taken as a row of int16.
    """
    if not isinstance(count, types.IntegerLiteral):
        return None

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        size = context.get_abi_sizeof(context.get_data_type(target.dtype)) if isinstance(target, types.Array) else 2

        def address(kind: Any, value: Any, index: Any) -> Any:
            data = context.make_array(kind)(context, builder, value).data if isinstance(kind, types.Array) else value
            return builder.gep(builder.bitcast(data, cgutils.voidptr_t), [builder.mul(index, cgutils.intp_t(size))])

        ends = address(target, *arguments[:2]), address(source, *arguments[2:4])
        cgutils.raw_memcpy(builder, *ends, cgutils.intp_t(count.literal_value), size)
        return context.get_dummy_value()

    return types.none(target, types.intp, source, types.intp, count), build


@intrinsic
def fetch_add(_: Any, counter: Any, amount: Any) -> Any:
    """Add to `counter[0]`, an int64 that threads share, and return what it was."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(counter)(context, builder, arguments[0]).data
        return builder.atomic_rmw("add", data, arguments[1], "monotonic")

    return types.int64(counter, types.int64), build

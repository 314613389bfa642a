"""What the hot loops need, and Numba has no word for."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LINE = 16  # the float32 in a cache line


@intrinsic
def choose(_: Any, condition: Any, yes: Any, no: Any) -> Any:
    """`yes if condition else no`, as integers and without a branch. A branch on the state of a game is a coin toss."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        chosen = builder.select(*arguments)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return types.int64(types.boolean, types.int64, types.int64), build


@intrinsic
def rarely(_: Any, condition: Any) -> Any:
    """The condition, with a hint that it is false: what it guards then takes no registers from the code around it."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(cgutils.bool_t, [cgutils.bool_t] * 2)
        expect = cgutils.get_or_insert_function(builder.module, kind, "llvm.expect.i1")
        return builder.call(expect, [arguments[0], cgutils.false_bit])

    return types.boolean(types.boolean), build


@intrinsic
def copy(_: Any, target: Any, to: Any, source: Any, start: Any, count: Any) -> Any:
    """`target[to : to + count] = source[start : start + count]`. For a constant `count`, it is a few vector moves.

    Each side is a contiguous array, both of one item size, or a record taken as a row of int16.
    """

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        size = context.get_abi_sizeof(context.get_data_type(target.dtype)) if isinstance(target, types.Array) else 2

        def address(kind: Any, value: Any, index: Any) -> Any:
            data = context.make_array(kind)(context, builder, value).data if isinstance(kind, types.Array) else value
            return builder.gep(builder.bitcast(data, cgutils.voidptr_t), [builder.mul(index, cgutils.intp_t(size))])

        ends = address(target, *arguments[:2]), address(source, *arguments[2:4])
        cgutils.raw_memcpy(builder, *ends, arguments[4], size)
        return context.get_dummy_value()

    return types.none(target, types.intp, source, types.intp, types.intp), build


@intrinsic(prefer_literal=True)
def widen(_: Any, target: Any, to: Any, source: Any, count: Any) -> Any:
    """`target[to : to + count] = source[:count]` as one vector move, from int8 to int16, for a constant `count`."""
    if not isinstance(count, types.IntegerLiteral):
        return None

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        narrow, wide = (ir.VectorType(ir.IntType(bits), count.literal_value) for bits in (8, 16))
        start = builder.bitcast(context.make_array(source)(context, builder, arguments[2]).data, narrow.as_pointer())
        end = builder.gep(context.make_array(target)(context, builder, arguments[0]).data, [arguments[1]])
        values = builder.sext(builder.load(start, align=1), wide)
        builder.store(values, builder.bitcast(end, wide.as_pointer()), align=2)
        return context.get_dummy_value()

    return types.none(target, types.intp, source, count), build


@intrinsic(prefer_literal=True)
def on_stack(_: Any, dtype: Any, count: Any) -> Any:
    """An array of `count` items with any values, which lasts until the calling function returns.

    No other thread shares it, and the compiler knows that no other array overlaps it. If `count` and all indices are
    constants, it is even kept in vector registers. With any other `count`, never call this in a loop.
    """
    kind = types.Array(dtype.dtype, 1, "C")

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        item, array = context.get_data_type(kind.dtype), context.make_array(kind)(context, builder)
        if isinstance(count, types.IntegerLiteral):
            shape = [cgutils.intp_t(count.literal_value)]
            with builder.goto_entry_block():
                data = builder.alloca(item, *shape)
        else:
            shape = [context.cast(builder, arguments[1], count, types.intp)]
            data = builder.alloca(item, *shape)
        data.align, size = 64, cgutils.intp_t(context.get_abi_sizeof(item))
        context.populate_array(array, data=data, shape=shape, strides=[size], itemsize=size, meminfo=None)
        return array._getvalue()

    return kind(dtype, count), build


@intrinsic
def count_down_row(_: Any, record: Any, steps: Any) -> Any:
    """Lower the first 32 int16 of a record by `steps`, as one vector. A value that is lowered stops at 0."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.VectorType(ir.IntType(16), 32)
        row = builder.bitcast(arguments[0], kind.as_pointer())
        by = builder.bitcast(context.make_array(steps)(context, builder, arguments[1]).data, kind.as_pointer())
        lower = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(kind, [kind] * 2), "llvm.usub.sat.v32i16"
        )
        builder.store(builder.call(lower, [builder.load(row, align=2), builder.load(by, align=2)]), row, align=2)
        return context.get_dummy_value()

    return types.none(record, steps), build


@intrinsic
def prefetch(_: Any, array: Any, byte: Any) -> Any:
    """Ask for the cache line at that offset into an array. Past its end, nothing happens."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = builder.bitcast(context.make_array(array)(context, builder, arguments[0]).data, cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        hints = map(cgutils.int32_t, (0, 2, 1))  # to read, into the second-level cache, as data
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [builder.gep(data, [arguments[1]]), *hints])
        return context.get_dummy_value()

    return types.none(array, types.intp), build


@intrinsic
def beginning_at(_: Any, array: Any, start: Any) -> Any:
    """`array[start:]` for a function that reads no length. A slice's checks would cost as much as one vector's work."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rest = context.make_array(array)(context, builder, arguments[0])
        rest.data = builder.gep(rest.data, [arguments[1]])
        return rest._getvalue()

    return array(array, types.intp), build


@intrinsic(prefer_literal=True)
def scale(_: Any, target: Any, to: Any, integers: Any, factors: Any, count: Any, stream: Any) -> Any:
    """`target[to : to + count] = integers[:count] * factors[:count]` as vectors of float32, for a constant `count`.

    If `stream`, these must be whole cache lines. They go straight to memory, which spares reading them first.
    """
    if not isinstance(count, types.IntegerLiteral):
        return None

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def vector(number: int, start: Any, width: int) -> Any:
            data = context.make_array(signature.args[number])(context, builder, arguments[number]).data
            return builder.bitcast(builder.gep(data, [start]), ir.VectorType(data.type.pointee, width).as_pointer())

        lines = []
        for first in range(0, count.literal_value, LINE):
            start, width = cgutils.intp_t(first), min(LINE, count.literal_value - first)
            values = builder.load(vector(2, start, width), align=2)
            floats = builder.sitofp(values, ir.VectorType(ir.FloatType(), width))
            products = builder.fmul(floats, builder.load(vector(3, start, width), align=4))
            lines.append((products, vector(0, builder.add(arguments[1], start), width)))
        with builder.if_else(arguments[5]) as (streamed, cached):
            with streamed:
                for line in lines:
                    store = builder.store(*line, align=64)
                    store.set_metadata("nontemporal", builder.module.add_metadata([cgutils.int32_t(1)]))
            with cached:
                for line in lines:
                    builder.store(*line, align=4)
        return context.get_dummy_value()

    return types.none(target, types.intp, integers, factors, count, types.boolean), build


@intrinsic
def fetch_add(_: Any, counter: Any, amount: Any) -> Any:
    """Add to `counter[0]`, an int64 that threads share, and return what it was."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(counter)(context, builder, arguments[0]).data
        return builder.atomic_rmw("add", data, arguments[1], "monotonic")

    return types.int64(counter, types.int64), build

"""A short row of floats as one value in compiled code. Numba itself does not vectorise loops as short as these."""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from fogline.agents.networks.activation import LEAK

_BLOCK = 16
_FLAGS = ("contract", "nsz")
_INDEX = ir.IntType(32)


class Floats(types.Type):
    def __init__(self, count: int) -> None:
        self.count, self.vector = count, ir.VectorType(ir.FloatType(), count)
        super().__init__(f"Floats({count})")


register_model(Floats)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))


def width_as_type(width: int) -> tuple[int, ...]:
    """For `zeros`. A kernel is compiled anew for each length of tuple, and so knows the width, a multiple of 16."""
    return (0,) * (width // _BLOCK)


def _vector(context: Any, builder: Any, value: Any, kind: Any, like: Floats) -> Any:
    """`value`, or a number in every place."""
    if kind == like:
        return value
    number = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(like.vector(ir.Undefined), number, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, like.count)(None))


def _define(operation: Any, instruction: str) -> None:
    """With a Floats on the left, and a Floats or a number on the right."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        right = _vector(context, builder, arguments[1], signature.args[1], signature.args[0])
        return getattr(builder, instruction)(arguments[0], right, flags=_FLAGS)

    type_callable(operation)(lambda _: lambda left, right: left if isinstance(left, Floats) else None)
    lower_builtin(operation, Floats, types.Any)(generate)


_define(operator.add, "fadd")
_define(operator.iadd, "fadd")
_define(operator.mul, "fmul")


@intrinsic
def zeros(_: Any, width: Any) -> Any:
    floats = Floats(_BLOCK * len(width))
    return floats(width), lambda *_: floats.vector(None)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, count: int) -> Any:
    array = signature.args[0]
    assert (array.layout, array.dtype) in (("C", types.float32), ("C", types.int16))
    start = builder.gep(context.make_array(array)(context, builder, arguments[0]).data, [arguments[1]])
    return builder.bitcast(start, ir.VectorType(context.get_data_type(array.dtype), count).as_pointer())


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, start: Any, like: Any) -> Any:
    """As many as are in `like`, or a constant number, from an array of float32 or bfloat16. No bound is checked."""
    if not isinstance(like, Floats | types.IntegerLiteral):
        return None
    floats = like if isinstance(like, Floats) else Floats(like.literal_value)
    bits = ir.VectorType(_INDEX, floats.count)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = builder.load(_address(context, builder, signature, arguments, floats.count), align=2)
        if array.dtype == types.float32:
            return values
        return builder.bitcast(builder.shl(builder.zext(values, bits), bits([16] * floats.count)), floats.vector)

    return floats(array, types.intp, like), generate


@intrinsic
def store(_: Any, array: Any, start: Any, values: Any) -> Any:
    bits = ir.VectorType(_INDEX, values.count)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address, stored = _address(context, builder, signature, arguments, values.count), arguments[2]
        if array.dtype != types.float32:  # A bfloat16 is the upper half of a float32.
            rounded = builder.add(builder.bitcast(stored, bits), bits([1 << 15] * values.count))
            halves = ir.VectorType(ir.IntType(16), values.count)
            stored = builder.trunc(builder.lshr(rounded, bits([16] * values.count)), halves)
        builder.store(stored, address, align=2)

    return types.void(array, types.intp, values), generate


@intrinsic
def gated(_: Any, values: Any, gate: Any) -> Any:
    """`values` times the slope of the leaky ReLU at `gate`. So `gated(x, x)` is that function itself."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        leaked = builder.fmul(arguments[0], values.vector([LEAK] * values.count))
        return builder.select(builder.fcmp_ordered(">", arguments[1], values.vector(None)), arguments[0], leaked)

    return values(values, values), generate


@intrinsic
def total(_: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.FloatType(), [ir.FloatType(), values.vector])
        reduce = cgutils.get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.fadd.v{values.count}f32")
        return builder.call(reduce, [ir.FloatType()(0), arguments[0]], fastmath=("reassoc", "nsz"))

    return types.float32(values), generate


@intrinsic
def nonzero(_: Any, values: Any) -> Any:
    """A bit for each of at most 63."""
    assert values.count < 64

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        flags = builder.fcmp_unordered("!=", arguments[0], values.vector(None))
        return builder.zext(builder.bitcast(flags, ir.IntType(values.count)), ir.IntType(64))

    return types.int64(values), generate

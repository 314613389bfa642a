"""Sixteen floats as one value in compiled code. Numba itself does not vectorise loops as short as a unit's features."""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from fogline.agents.networks.base import LEAK

BLOCK = 16
_VECTOR = ir.VectorType(ir.FloatType(), BLOCK)
_FLAGS = ("contract", "nsz")


class _Floats(types.Type):
    pass


_FLOATS = _Floats("Floats")
register_model(_Floats)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _vector(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    """`value`, or a number in every place."""
    if kind == _FLOATS:
        return value
    number = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(_VECTOR(ir.Undefined), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), BLOCK)(None))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), _VECTOR.as_pointer())


def _define(operation: Any, instruction: str) -> None:
    """With a Floats on the left, and a Floats or a number on the right."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        right = _vector(context, builder, arguments[1], signature.args[1])
        return getattr(builder, instruction)(arguments[0], right, flags=_FLAGS)

    type_callable(operation)(lambda _: lambda left, right: _FLOATS if left == _FLOATS else None)
    lower_builtin(operation, _Floats, types.Any)(generate)


_define(operator.add, "fadd")
_define(operator.iadd, "fadd")
_define(operator.mul, "fmul")


@intrinsic
def zeros(_: Any) -> Any:
    return _FLOATS(), lambda *_: _VECTOR(None)


@intrinsic
def load(_: Any, array: Any, start: Any) -> Any:
    """From a contiguous float32 array, as if it were flat. No bound is checked."""
    assert (array.dtype, array.layout) == (types.float32, "C")
    return _FLOATS(array, types.intp), lambda *call: call[1].load(_address(*call), align=4)


@intrinsic
def store(_: Any, array: Any, start: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    assert (array.dtype, array.layout) == (types.float32, "C")
    return types.void(array, types.intp, _FLOATS), generate


@intrinsic
def gated(_: Any, values: Any, gate: Any) -> Any:
    """`values` times the slope of the leaky ReLU at `gate`. So `gated(x, x)` is that function itself."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        leaked = builder.fmul(arguments[0], _VECTOR([LEAK] * BLOCK))
        return builder.select(builder.fcmp_ordered(">", arguments[1], _VECTOR(None)), arguments[0], leaked)

    return _FLOATS(_FLOATS, _FLOATS), generate


@intrinsic
def total(_: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.FloatType(), [ir.FloatType(), _VECTOR])
        reduce = cgutils.get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.fadd.v{BLOCK}f32")
        return builder.call(reduce, [ir.FloatType()(0), arguments[0]], fastmath=("reassoc", "nsz"))

    return types.float32(_FLOATS), generate

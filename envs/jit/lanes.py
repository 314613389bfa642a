"""Sixteen int32 that compiled code works on at once. LLVM maps them to the vectors that the processor has.

The step's loops run over a few units, and are fastest as they are written, so LLVM neither vectorises nor unrolls them.
Where vectors do help, as in sorting by distance, the code uses these.

They take `+`, `-`, `*`, `<<`, `&` and `|`, with an integer too. `<` gives -1 in the lanes where it holds, and else 0.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

LANES = 16
_VECTOR = ir.VectorType(cgutils.int32_t, LANES)


class _Lanes(types.Type):
    pass


_TYPE = _Lanes("Lanes")


@register_model(_Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Lanes) -> None:
        super().__init__(manager, kind, _VECTOR)


def _define(operation: Callable[..., Any], build: Callable[..., Any]) -> None:
    @infer_global(operation)
    class Template(AbstractTemplate):
        def generic(self, arguments: Any, _: Any) -> Any:
            return _TYPE(*map(types.unliteral, arguments)) if _TYPE in arguments else None

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def spread(kind: Any, value: Any) -> Any:
            if kind == _TYPE:
                return value
            first = builder.insert_element(
                _VECTOR(None), context.cast(builder, value, kind, types.int32), _VECTOR.element(0)
            )
            return builder.shuffle_vector(first, first, _VECTOR(None))

        return build(builder, *map(spread, signature.args, arguments))

    for operands in ((_Lanes, _Lanes), (_Lanes, types.Integer), (types.Integer, _Lanes)):
        lower_builtin(operation, *operands)(lower)


_define(operator.add, ir.IRBuilder.add)
_define(operator.sub, ir.IRBuilder.sub)
_define(operator.mul, ir.IRBuilder.mul)
_define(operator.and_, ir.IRBuilder.and_)
_define(operator.or_, ir.IRBuilder.or_)
_define(operator.lshift, lambda builder, a, b: builder.shl(a, builder.and_(b, _VECTOR([31] * LANES))))
_define(operator.lt, lambda builder, a, b: builder.sext(builder.icmp_signed("<", a, b), _VECTOR))


def _address(context: Any, builder: Any, kind: Any, array: Any, start: Any) -> Any:
    assert kind.dtype == types.int32
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [start]), _VECTOR.as_pointer())


@intrinsic
def lanes_at(_: Any, array: Any, start: Any) -> Any:
    """`array[start : start + LANES]`"""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, array, *arguments), align=4)

    return _TYPE(array, types.intp), build


@intrinsic
def put_lanes(_: Any, array: Any, start: Any, values: Any) -> Any:
    """`array[start : start + LANES] = values`"""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, array, *arguments[:2]), align=4)
        return context.get_dummy_value()

    return types.none(array, types.intp, _TYPE), build


@intrinsic
def ordered(_: Any, a: Any, b: Any) -> Any:
    """The lesser of each lane, and the greater."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        less = builder.icmp_signed("<", *arguments)
        pair = builder.select(less, *arguments), builder.select(less, *reversed(arguments))
        return context.make_tuple(builder, signature.return_type, pair)

    return types.UniTuple(_TYPE, 2)(_TYPE, _TYPE), build


@intrinsic
def count_true(_: Any, comparison: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(builder.icmp_signed("<", arguments[0], _VECTOR(None)), ir.IntType(LANES))
        return builder.ctpop(builder.zext(bits, cgutils.intp_t))

    return types.intp(_TYPE), build

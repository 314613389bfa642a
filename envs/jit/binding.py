"""Hands arrays to compiled code once, behind one pointer, and lets it call functions that were compiled apart.

Numba takes a tuple apart on every call, and passes it on field by field. With dozens of arrays, that would cost more
than a small step, and much of the time to compile it.
"""

import hashlib
import threading
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numba
import numpy as np
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.core.typing.templates import AttributeTemplate
from numba.extending import NativeValue, infer_getattr, intrinsic, lower_getattr_generic, models, register_model, unbox

from fogline.envs.jit.compiler import announced, cached, entry_point, inline
from fogline.envs.jit.pipeline import CompactCompiler
from fogline.envs.support.columns import Array

_compiling = threading.RLock()
_layouts: dict[type, tuple["_Bound", int, Callable[..., Any]]] = {}
_functions: dict[Callable[..., None], tuple[int, Any]] = {}
_entry_points: dict[Callable[..., None], Callable[..., None]] = {}


class Binding:
    """A named tuple of arrays, numbers and named tuples, which compiled code reads by the same names.

    The types of the fields are not checked: they must be the same in all tuples of one class.
    """

    def __init__(self, content: Any) -> None:
        self._numba_type_, words, store = _layouts.get(type(content)) or _lay_out(content)
        self.content, self._buffer = content, np.empty(words, np.intp)  # The buffer points into the content.
        self.address = store(self._buffer, content)


class Call(NamedTuple):
    """`function(first, second, world, row)`, for `call_each`. It is compiled when it is first put in a table."""

    function: Callable[..., None]
    first: Binding
    second: Binding


def table_of(calls: Sequence[Call]) -> Array:
    """(calls, 3) addresses, which are valid for as long as `calls` are kept."""
    rows = [(_address_of(call), call.first.address, call.second.address) for call in calls]
    return np.array(rows, np.intp).reshape(-1, 3)


def compiled(function: Callable[..., None], arguments: tuple[Any, ...], **options: Any) -> Callable[..., None]:
    """The `entry_point` of a function whose arguments always have the same types."""
    if function not in _entry_points:
        with _compiling:
            _entry_points[function] = _entry_points.get(function) or entry_point(function, arguments, **options)
    return _entry_points[function]


@inline
def call_each(table: Array, world: int, row: int) -> None:
    for number in range(len(table)):
        _call(table[number, 0], table[number, 1], table[number, 2], world, row)


def _lay_out(content: Any) -> tuple["_Bound", int, Callable[..., Any]]:
    kind, buffer, context = numba.typeof(content), np.zeros(0, np.intp), cpu_target.target_context
    with _compiling:
        words = -(-context.get_abi_sizeof(context.get_value_type(kind)) // buffer.itemsize)
        return _layouts.setdefault(type(content), (_Bound(kind), words, entry_point(_store, (buffer, content))))


def _address_of(call: Call) -> int:
    if call.function not in _functions:
        arguments = (call.first._numba_type_, call.second._numba_type_, types.intp, types.intp)
        dispatcher = cached(call.function, no_cpython_wrapper=True, pipeline_class=CompactCompiler)
        with _compiling, announced(dispatcher):
            dispatcher.compile(types.none(*arguments))
            code = dispatcher.overloads[arguments]
            address = code.library.get_pointer_to_function(code.fndesc.llvm_func_name)
            _functions.setdefault(call.function, (address, dispatcher))
    return _functions[call.function][0]


class _Bound(types.Type):
    """The type of a Binding, and of a named tuple within it: a pointer to fields that never change."""

    def __init__(self, content: Any) -> None:
        self.content, self.fields = content, dict(zip(content.fields, content.types, strict=True))
        super().__init__(f"Bound{hashlib.sha256(repr(_spelt_out(content)).encode()).hexdigest()[:16]}")


def _spelt_out(kind: Any) -> Any:
    return (kind.fields, [*map(_spelt_out, kind.types)]) if isinstance(kind, types.BaseNamedTuple) else kind


register_model(_Bound)(models.OpaqueModel)


@unbox(_Bound)
def _unbox(_: _Bound, binding: Any, c: Any) -> NativeValue:
    address = c.pyapi.object_getattr_string(binding, "address")
    pointer = c.pyapi.long_as_voidptr(address)
    c.pyapi.decref(address)
    return NativeValue(pointer)


@infer_getattr
class _Fields(AttributeTemplate):
    key = _Bound

    def generic_resolve(self, bound: _Bound, name: str) -> Any:
        kind = bound.fields.get(name)
        return _Bound(kind) if isinstance(kind, types.BaseNamedTuple) else kind


@lower_getattr_generic(_Bound)
def _get(context: Any, builder: Any, bound: _Bound, pointer: Any, name: str) -> Any:
    content = builder.bitcast(pointer, context.get_value_type(bound.content).as_pointer())
    field = cgutils.gep_inbounds(builder, content, 0, bound.content.fields.index(name))
    if isinstance(bound.fields[name], types.BaseNamedTuple):
        return builder.bitcast(field, cgutils.voidptr_t)
    return _load_constant(builder, field)


def _load_constant(builder: Any, pointer: Any) -> Any:
    """Word by word, as LLVM keeps the mark only on those. With it, no store makes it load the word again."""
    kind = pointer.type.pointee
    if hasattr(kind, "elements"):
        value = cgutils.get_null_value(kind)
        for number in range(len(kind.elements)):
            part = _load_constant(builder, cgutils.gep_inbounds(builder, pointer, 0, number))
            value = builder.insert_value(value, part, number)
        return value
    value = builder.load(pointer)
    value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return value


@intrinsic
def _call(_: Any, address: Any, first: Any, second: Any, world: Any, row: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kinds = [types.voidptr, types.voidptr, types.intp, types.intp]
        callee = builder.inttoptr(arguments[0], context.call_conv.get_function_type(types.none, kinds).as_pointer())
        pointers = [builder.inttoptr(each, cgutils.voidptr_t) for each in arguments[1:3]]
        context.call_conv.call_function(builder, callee, types.none, kinds, [*pointers, *arguments[3:]])
        return context.get_dummy_value()

    return types.none(*[types.intp] * 5), build


@intrinsic
def _write(_: Any, buffer: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(buffer)(context, builder, arguments[0]).data
        builder.store(arguments[1], builder.bitcast(data, arguments[1].type.as_pointer()))
        return builder.ptrtoint(data, cgutils.intp_t)

    return types.intp(buffer, value), build


def _store(buffer: Array, value: Any) -> int:
    return _write(buffer, value)

"""A named tuple behind one pointer, and calls of functions that are chosen at run time.

Numba passes a tuple field by field, so functions that share dozens of arrays would be slow to compile and to call.
"""

import hashlib
from collections.abc import Callable
from typing import Any

import numba
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
)

from fogline.envs.jit.compiler import announced, cached


class Box(types.Type):
    """The type of a pointer to a named tuple, whose fields can be read and set."""

    def __init__(self, content: Any) -> None:
        self.content = content
        super().__init__(f"Box{hashlib.sha256(repr((content.fields, content.types)).encode()).hexdigest()[:16]}")


register_model(Box)(models.OpaqueModel)


@infer_getattr
class _Fields(AttributeTemplate):
    key = Box

    def generic_resolve(self, box: Box, name: str) -> Any:
        return dict(zip(box.content.fields, box.content.types, strict=True)).get(name)


def _field(context: Any, builder: Any, box: Box, pointer: Any, name: str) -> Any:
    content = builder.bitcast(pointer, context.get_value_type(box.content).as_pointer())
    return cgutils.gep_inbounds(builder, content, 0, box.content.fields.index(name))


@lower_getattr_generic(Box)
def _get(context: Any, builder: Any, box: Box, pointer: Any, name: str) -> Any:
    return builder.load(_field(context, builder, box, pointer, name))


@lower_setattr_generic(Box)
def _set(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    builder.store(arguments[1], _field(context, builder, signature.args[0], arguments[0], name))


@intrinsic
def boxed(_: Any, parts: Any) -> Any:
    """A box that lives as long as the calling function.

    `parts` are a Binding, whose content is copied, and a named tuple of the fields that are then changed.
    """
    box, changes = Box(parts[0].content), parts[1]

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source, values = cgutils.unpack_tuple(builder, arguments[0])
        kind = context.get_value_type(box.content)
        pointer = builder.bitcast(cgutils.alloca_once(builder, kind), cgutils.voidptr_t)
        cgutils.raw_memcpy(builder, pointer, source, cgutils.intp_t(context.get_abi_sizeof(kind)), 1)
        for name, value in zip(changes.fields, cgutils.unpack_tuple(builder, values), strict=True):
            builder.store(value, _field(context, builder, box, pointer, name))
        return pointer

    fields = dict(zip(box.content.fields, box.content.types, strict=True))
    fits = all(fields[name] == kind for name, kind in zip(changes.fields, changes.types, strict=True))
    return (box(parts), build) if fits else None


def address_of(function: Callable[..., float], settings: Any, data: Any, content: Any) -> tuple[int, Any]:
    """Compile `function` for `call`: on records of two dtypes, and a box like `content`. Keep the second result."""
    arguments = (numba.from_dtype(settings), numba.from_dtype(data), Box(numba.typeof(content)))
    dispatcher = cached(function, no_cpython_wrapper=True)
    with announced(dispatcher):
        dispatcher.compile(types.float32(*arguments))
    compiled = dispatcher.overloads[arguments]
    return compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name), dispatcher


@intrinsic
def call(_: Any, function: Any, settings: Any, data: Any, box: Any) -> Any:
    """Call what `address_of` gave, with the address of its settings, an array that holds its data, and a box."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kinds = [types.voidptr] * 3
        kind = context.call_conv.get_function_type(types.float32, kinds)
        start = context.make_array(data)(context, builder, arguments[2]).data
        pointers = [builder.inttoptr(arguments[1], cgutils.voidptr_t), builder.bitcast(start, cgutils.voidptr_t)]
        callee = builder.inttoptr(arguments[0], kind.as_pointer())
        return context.call_conv.call_function(builder, callee, types.float32, kinds, [*pointers, arguments[3]])[1]

    return types.float32(types.intp, types.intp, data, box), build

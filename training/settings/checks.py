"""Values from a user or a file, checked against their types."""

import reprlib
from collections.abc import Callable
from functools import lru_cache
from typing import Annotated, Any, TypeVar

from pydantic import Field, TypeAdapter, ValidationError

Kind = TypeVar("Kind")

Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
NonNegative = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Share = Annotated[float, Field(ge=0, le=1, allow_inf_nan=False)]
PositiveShare = Annotated[float, Field(gt=0, le=1, allow_inf_nan=False)]

_adapter: Callable[[Any], TypeAdapter[Any]] = lru_cache(TypeAdapter)


def validated(kind: type[Kind], values: object, strict: bool = False) -> Kind:
    """`values` as a `kind`, or an InputError that names the first wrong one."""
    from fogline.envs.support.errors import InputError

    try:
        return _adapter(kind).validate_python(values, strict=strict)
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{first['msg'].replace('Input should', 'must')}, not {reprlib.repr(first['input'])}"
        place = ".".join(map(str, first["loc"])) or "its content"
        raise InputError(f"{place} {'is missing' if first['type'] == 'missing' else cause}") from None

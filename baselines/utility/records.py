"""Settings and Components as NumPy records, which is how compiled code reads them."""

from dataclasses import fields
from functools import cache, lru_cache
from typing import Any

import numpy as np

from fogline.baselines.utility.action import System
from fogline.baselines.utility.curves import Curve, Response, response
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import InputError

NOTES = 4  # the most columns of a shipped Action's Component, all of them int16 that start at 0
_ORCHESTRATED = {each.name for each in fields(System)}


@lru_cache(maxsize=64)
def record_of(source: Any, kind: type) -> Array:
    return settings_of(source, kind, {})


def settings_of(source: Any, kind: type, tables: dict[str, Array]) -> Array:
    """An array of one record, with the fields of the dataclass `kind` as `source` has them."""
    settings = np.zeros(1, settings_dtype(kind))
    _fill(settings, source, tables)
    return settings


@cache
def settings_dtype(kind: Any) -> np.dtype[Any]:
    """The tables of a dataclass, and those of its fields that are numbers, curves, or dataclasses of such."""
    layout: list[Any] = [("_", float)]  # A record can't be empty.
    layout += [(name, np.float32, shape) for name, shape in getattr(kind, "_TABLES", {}).items()]
    for each in fields(kind):
        if each.name in _ORCHESTRATED:
            continue
        if each.type in (float, int, bool, "float", "int", "bool"):
            layout.append((each.name, float))
        elif each.type in (Curve, "Curve"):
            layout.append((each.name, Response.dtype))
        elif hasattr(each.type, "__dataclass_fields__"):
            layout.append((each.name, settings_dtype(each.type)))
    return np.dtype(layout, align=True)


def _fill(record: Array, source: Any, tables: dict[str, Array]) -> None:
    for name in (record.dtype.names or ())[1:]:
        value, kind = tables[name] if name in tables else getattr(source, name), record.dtype[name]
        if kind == Response.dtype:
            record[name] = response(getattr(source, name))
            finite = np.isfinite(record[name]["table"]).all()
        elif kind.names:
            _fill(record[name], value, {})
            finite = True
        else:
            record[name] = value
            finite = not np.isnan(record[name]).any()
        if not finite:
            raise InputError(f"the {name} of {type(source).__name__} gives what is not a finite number")


@lru_cache(maxsize=256)
def notes_dtype(component: Any) -> np.dtype[Any]:
    """One agent's entry of a Component, padded to a multiple of NOTES int16s."""
    packed = np.dtype([(name, each.dtype) for name, each in component.columns.items()], align=True)
    names, block = packed.names or (), 2 * NOTES
    size = (packed.itemsize // block + 1) * block if packed.itemsize > block else block
    return np.dtype({"names": names, "formats": [packed[name] for name in names], "itemsize": size}, align=True)

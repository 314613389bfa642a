"""A table as a mod gets it: copies that it may change at will, and that are checked before they count."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from fogline.envs.engine.modding.whole_numbers import WholeNumbers
from fogline.envs.support.columns import Array, read_only
from fogline.envs.support.errors import InputError, unknown


class Copy(NamedTuple):
    before: Array
    after: Array  # in 64 bits, so that no value wraps round unchecked


class DraftTable:
    """A `writable` column's `rows` are copied when it is first read. A `derived` one is worked out at each read."""

    _title: str
    _writable: Mapping[str, Array]
    _rows: Array | slice
    _derived: Mapping[str, Callable[[], Array]]
    _copies: dict[str, Copy]

    def __init__(
        self, title: str, writable: Mapping[str, Array], rows: Array | slice, derived: Mapping[str, Callable[[], Array]]
    ) -> None:
        vars(self).update(_title=title, _writable=writable, _rows=rows, _derived=derived, _copies={})

    def __getattr__(self, name: str) -> Array:
        if name.startswith("_"):
            raise AttributeError(name)
        if name in self._derived:
            return read_only(self._derived[name]())
        if name not in self._writable:
            raise AttributeError(str(unknown(f"column of {self._title}", name, dir(self))))
        if name not in self._copies:
            # With the worlds adjacent, NumPy's loops are long, whichever other axis a mod sums over.
            before = np.array(self._writable[name][self._rows], order="F")
            self._copies[name] = Copy(before, before.astype(before.dtype if before.itemsize == 8 else np.int64))
        return self._copies[name].after.view(WholeNumbers)

    def __setattr__(self, name: str, values: Any) -> None:
        """As with any attribute, the array that was read before stays as it is, so two columns can be swapped."""
        getattr(self, name)  # makes its copy, or refuses the name
        if name in self._derived:
            raise InputError(f"{self._title}.{name} can only be read")
        before, after = self._copies[name]
        if getattr(values, "base", None) is after and (values.shape, values.strides) == (after.shape, after.strides):
            return  # as after `+=`
        fresh = np.empty_like(after)
        fresh.view(WholeNumbers)[...] = values
        self._copies[name] = Copy(before, fresh)

    def __dir__(self) -> list[str]:
        return [*self._writable, *self._derived]

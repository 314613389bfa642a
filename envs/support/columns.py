"""Named integer columns with a leading worlds axis, laid out in memory as a back end wants them."""

from collections import namedtuple
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Planes = SimpleNamespace  # A table's columns, writable and transposed: worlds come last.
_LINE = 64


def aligned_zeros(shape: int | tuple[int, ...], dtype: Any) -> Array:
    """Zeros on cache lines of their own, so that vector moves don't straddle lines and threads don't share one."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 2 * _LINE, np.uint8)
    start = -raw.ctypes.data % _LINE
    return raw[start : start + size].view(dtype).reshape(shape)


def read_only(array: Array) -> Array:
    """A view through which `array` cannot be changed."""
    view = array.view()
    view.flags.writeable = False
    return view


class OwnsArrays:
    """A copy gets arrays of its own, aligned and writable, whatever `pickle` or `copy` made of them."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            vars(self)[name] = aligned_zeros(value.shape, value.dtype) if isinstance(value, np.ndarray) else value
            if isinstance(value, np.ndarray):
                vars(self)[name][...] = value


class Table:
    """One read-only attribute per field of `dtype`, each of shape `shape` plus the field's own.

    Packed, the fields of a row lie together in `records`: compiled code works through one world at a time.
    Otherwise each field is an array of its own with the worlds adjacent, since NumPy is fast only along a long axis.
    """

    def __init__(self, dtype: np.dtype[Any], shape: tuple[int, ...], packed: bool) -> None:
        self._spec = (dtype, shape, packed)
        self.records = aligned_zeros(shape, dtype) if packed else np.zeros(0, dtype)
        self._show(
            {
                name: self.records[name] if packed else np.zeros(shape + dtype[name].shape, dtype[name].base, order="F")
                for name in dtype.names or ()
            }
        )

    def _show(self, columns: dict[str, Array]) -> None:
        self.columns = columns
        self.T = Planes(**{name: column.T for name, column in columns.items()})
        self.__dict__.update({name: read_only(column) for name, column in columns.items()})

    def read_only(self) -> "Table":
        """A live window that shares no array object with this table, and through which nothing can be changed."""
        window = Table.__new__(Table)
        window._spec, window.records = self._spec, read_only(self.records)
        window._show({name: read_only(column) for name, column in self.columns.items()})
        return window

    def __getattr__(self, name: str) -> Array:
        raise AttributeError(f"no column {name!r}; the columns are: {', '.join(self.__dict__.get('columns', ()))}")

    def __reduce__(self) -> tuple[Any, ...]:
        return Table, self._spec, self.columns

    def __setstate__(self, columns: dict[str, Array]) -> None:
        for name, column in self.columns.items():
            column[...] = columns[name]

    def take(self, worlds: Array) -> "Table":
        """An unpacked copy of some worlds."""
        dtype, shape, packed = self._spec
        part = Table(dtype, (len(worlds), *shape[1:]), packed=False)
        for name, column in self.columns.items():
            part.columns[name][...] = column[worlds] if packed else column.T.take(worlds, axis=-1).T
        return part

    def put(self, worlds: Array | slice, part: "Table") -> None:
        """Overwrite some worlds with `part`."""
        for name, column in self.columns.items():
            column.T[..., worlds] = part.columns[name].T


def where(mask: Array) -> tuple[Array, Array]:
    """`np.nonzero` for two axes, several times faster."""
    flat = np.flatnonzero(mask)
    row = flat // mask.shape[1]
    return row, flat - row * mask.shape[1]


def constants(**values: Any) -> Any:
    """Named values that cannot be replaced."""
    named: Any = namedtuple
    return named("Constants", values)(**values)


def columns_of(records: Array) -> Any:
    """Each field of a constant record array as a contiguous array, for `take`."""
    return constants(**{name: read_only(records[name].copy()) for name in records.dtype.names or ()})


def int16s(*names: str) -> list[tuple[str, type]]:
    """Fields for a record dtype."""
    return [(name, np.int16) for name in names]


def record(*fields: tuple[Any, ...]) -> np.dtype[Any]:
    """An aligned record dtype."""
    return np.dtype(list(fields), align=True)

"""Tables of named, typed columns, laid out in memory as a back end wants them.

A record has room for the largest kit and the most target slots, and its columns show only what the scenario uses. Hits,
statuses and pickups are tables of their own, as wide as the scenario needs. So no scenario needs compiled code of its
own.
"""

import math
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, ClassVar, Generic, Protocol, Self, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
T = TypeVar("T")
Row = TypeVar("Row", covariant=True)
_LINE = 64


def aligned_zeros(shape: int | tuple[int, ...], dtype: Any) -> Array:
    """Zeros on cache lines of their own, so that vector moves don't straddle lines and threads don't share one."""
    size = math.prod(shape if isinstance(shape, tuple) else [shape]) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 2 * _LINE, np.uint8)
    start = -raw.ctypes.data % _LINE
    return raw[start : start + size].view(dtype).reshape(shape)


def aligned_copy(array: Array) -> Array:
    copy = aligned_zeros(array.shape, array.dtype)
    copy[...] = array
    return copy


def read_only(array: Array) -> Array:
    """A view through which `array` cannot be changed."""
    view = array.view()
    view.flags.writeable = False
    return view


def where(mask: Array) -> tuple[Array, Array]:
    """`np.nonzero` for two axes, several times faster."""
    flat = np.flatnonzero(mask)
    row = flat // mask.shape[1]
    return row, flat - row * mask.shape[1]


class OwnsArrays:
    """A copy gets arrays of its own, aligned and writable, whatever `pickle` or `copy` made of them."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({key: aligned_copy(v) if isinstance(v, np.ndarray) else v for key, v in state.items()})


class Column:
    """Declares columns of a Table, as in `x = y = Column()`."""

    def __init__(self, dtype: Any = np.int16, *shape: int) -> None:
        self.dtype = np.dtype((dtype, shape))

    def __get__(self, table: "Table[T]", owner: type) -> T:
        raise AttributeError("only a table has values")


class Table(Generic[T]):
    """`Units[Array]` has an array per column, of shape `shape` plus the column's own. `Units` alone is one record.

    Packed, the fields of a row lie together in `records`: compiled code works through one world at a time.
    Otherwise each column is an array of its own with the worlds adjacent, since NumPy is fast only along a long axis.

    A record has room for the largest game, so that one compiled code serves all. `widths` narrows a column's own axis
    to what a scenario uses.
    """

    dtype: ClassVar[np.dtype[Any]]
    records: Any
    columns: dict[str, Array]
    _shape: tuple[int, ...]
    _widths: dict[str, int]

    def __init_subclass__(cls) -> None:
        declared = (each for base in reversed(cls.__mro__) for each in vars(base).items())
        cls.dtype = np.dtype([(name, c.dtype) for name, c in declared if isinstance(c, Column)], align=True)

    def __init__(self, shape: tuple[int, ...], packed: bool, widths: dict[str, int] | None = None) -> None:
        records, widths = aligned_zeros(shape, self.dtype) if packed else np.zeros(0, self.dtype), widths or {}
        columns = {}
        for name in self.dtype.names or ():
            column = records[name][..., : widths[name]] if name in widths else records[name]
            own_axes = column.shape[records.ndim :]
            columns[name] = column if packed else np.zeros(shape + own_axes, column.dtype, order="F")
        vars(self).update(columns, columns=columns, records=records, _shape=shape, _widths=widths)

    @classmethod
    def fill(cls, shape: int | tuple[int, ...] = (), **columns: Any) -> Array:
        """Records with all their columns given by keyword. A column's own axis is padded with 0."""
        assert set(columns) == set(cls.dtype.names or ()), f"{cls.__name__} has the columns {cls.dtype.names}"
        records = np.zeros(shape, cls.dtype)
        for name, values in columns.items():
            records[name][np.s_[..., : np.shape(values)[-1]] if cls.dtype[name].shape else ...] = values
        return records

    @classmethod
    def constant(cls, records: Array) -> Self:
        """Read-only `records`, and each of their columns as a contiguous array, for `take`."""
        table = cls(records.shape, packed=True)
        table.records[...] = records
        return table.view(lambda column: read_only(column.copy()))

    def view(self, show: Callable[[Array], Any]) -> Self:
        """A table of `show(column)` for each column, which shares no array object with this one."""
        table, columns = object.__new__(type(self)), {name: show(column) for name, column in self.columns.items()}
        vars(table).update(columns, columns=columns, records=read_only(self.records))
        vars(table).update(_shape=self._shape, _widths=self._widths)
        return table

    @cached_property
    def T(self) -> Self:
        """The same columns, transposed: worlds come last."""
        return self.view(np.transpose)

    def take(self, worlds: Array) -> Self:
        """An unpacked copy of some worlds."""
        part = type(self)((len(worlds), *self._shape[1:]), False, self._widths)
        for name, column in self.columns.items():
            part.columns[name][...] = column[worlds] if len(self.records) else column.T.take(worlds, axis=-1).T
        return part

    def put(self, worlds: Array | slice, part: Self) -> None:
        """Overwrite some worlds with `part`."""
        for name, column in self.columns.items():
            column.T[..., worlds] = part.columns[name].T

    def _refuse_replacement(self, name: str, value: object) -> None:
        if value is not vars(self).get(name):  # `table.x += 1` sets the same array again.
            raise AttributeError(f"{type(self).__name__}.{name} cannot be replaced")

    locals()["__setattr__"] = _refuse_replacement  # If mypy saw it, it would let any name be set.

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._shape, len(self.records) > 0, self._widths), self.columns

    def __setstate__(self, columns: dict[str, Array]) -> None:
        for name, column in self.columns.items():
            column[...] = columns[name]


class Rows(Protocol[Row]):
    """A table's `records` with one axis, as compiled code reads them."""

    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Row]: ...
    def __getitem__(self, index: Any, /) -> Row: ...


class Rows2D(Protocol[Row]):
    def __len__(self) -> int: ...
    @overload
    def __getitem__(self, index: int, /) -> Rows[Row]: ...
    @overload
    def __getitem__(self, index: tuple[Any, Any], /) -> Row: ...

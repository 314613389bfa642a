"""An integer array that refuses fractions, where NumPy would cut them off."""

from collections.abc import Callable
from typing import Any

import numpy as np

_WRITERS = {np.putmask: "values", np.place: "vals"}  # Each has its values as its third argument, under this name.


class WholeNumbers(np.ndarray):
    """Its views and copies are guarded too. What is computed from it is a plain array."""

    def __setitem__(self, where: Any, values: Any) -> None:
        super().__setitem__(where, self._checked(values))

    def fill(self, value: Any) -> None:
        super().fill(self._checked(value))

    def put(self, indices: Any, values: Any, mode: Any = "raise") -> None:
        super().put(indices, self._checked(values), mode)

    def __array_function__(self, function: Callable[..., Any], types: Any, args: Any, kwargs: Any) -> Any:
        if function in _WRITERS and args and args[0] is self:
            self._checked(args[2] if len(args) > 2 else kwargs.get(_WRITERS[function], 0))
        return super().__array_function__(function, types, args, kwargs)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        if method == "at" and inputs[0] is self and len(inputs) > 2:  # Only this method casts in silence.
            self._checked(inputs[2])
        if outputs := kwargs.get("out"):
            kwargs["out"] = tuple(map(_plain, outputs))
        if "where" in kwargs:
            kwargs["where"] = _plain(kwargs["where"])
        result = getattr(ufunc, method)(*map(_plain, inputs), **kwargs)
        return outputs[0] if outputs and len(outputs) == 1 else result

    def _checked(self, values: Any) -> Any:
        given = np.asarray(values)
        if given.dtype.kind == "f" and self.dtype.kind != "f":  # `astype(float)` keeps the class.
            fractions = given[~np.isfinite(given) | (given != np.rint(given))]
            if fractions.size:
                raise ValueError(f"the world holds whole numbers, not {fractions[0]}: round them, as with np.rint")
        return values


def _plain(operand: Any) -> Any:
    return np.asarray(operand) if type(operand) is WholeNumbers else operand

"""Keeping Components in a policy's Memory, where each column is a field named `prefix.column`."""

from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np

from fogline.baselines.utility.action import Component
from fogline.envs.support.columns import Array

Arrange = Callable[[Array], Array]


def blanks(components: Mapping[str, type[Component]], shape: tuple[int, ...] = ()) -> dict[str, Any]:
    """The starting value of each column of these Components, by prefix."""
    return {
        f"{prefix}.{name}": np.full(shape, each.initial, each.dtype)
        for prefix, component in components.items()
        for name, each in component.columns.items()
    }


def unpack(kept: SimpleNamespace, prefix: str, component: type[Component], arrange: Arrange = np.asarray) -> Any:
    """The Component that `kept` holds under `prefix`."""
    return component({name: arrange(getattr(kept, f"{prefix}.{name}")) for name in component.columns})


def pack(kept: SimpleNamespace, prefix: str, data: Component, arrange: Arrange) -> None:
    for name in data.columns:
        setattr(kept, f"{prefix}.{name}", arrange(getattr(data, name)))

"""Components: per-agent data, kept in a policy's Memory, where each column is a field named `prefix.column`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import DTypeLike

from fogline.envs.policies.memory import Memory
from fogline.envs.support.columns import Array

Arrange = Callable[[Array], Array]


@dataclass(frozen=True)
class Column:
    """The type of one array of a Component, and the value that each agent starts a game with."""

    dtype: DTypeLike
    initial: float


def column(dtype: DTypeLike = np.int16, initial: float = 0) -> Any:
    """Declares an array of a Component, with one entry per agent."""
    return Column(dtype, initial)


class Component:
    """Per-agent data as dense arrays. Declare each with `column`, and change it in place."""

    columns: ClassVar[dict[str, Column]] = {}

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        vars(self).update(arrays)

    def __init_subclass__(cls) -> None:
        cls.columns = cls.columns | {name: value for name, value in vars(cls).items() if isinstance(value, Column)}

    @classmethod
    def blank(cls, agents: int) -> Any:
        """The Component of `agents` agents that have not done anything yet."""
        return cls({name: np.full(agents, each.initial, each.dtype) for name, each in cls.columns.items()})


class Remembers:
    """A policy whose only state is its `memory`."""

    memory: Memory

    def snapshot(self) -> Any:
        """All that it remembers, to go with an arena's snapshot."""
        return self.memory.snapshot()

    def restore(self, saved: Any) -> None:
        self.memory.restore(saved)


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

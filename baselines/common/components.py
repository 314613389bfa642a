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
    """Declare one array of a [`Component`][fogline.baselines.utility.Component], with an entry for each agent.

    Args:
        dtype: The NumPy type of the entries.
        initial: The value that each agent starts a game with.

    Returns:
        A declaration, to be assigned in the body of the Component's class.
    """
    return Column(dtype, initial)


class Component:
    """The per-agent memory of an Action. Subclass it, and declare each of its arrays with `column`.

    The policy makes the instance, and gives it to the Action's methods as `data`. Each column is then an `(agents,)`
    array, which you change in place. It is kept from tick to tick, also through an agent's death, and goes back to its
    initial value when that agent's world begins a new game. A subclass has its base's columns too.

    ```python
    import numpy as np

    from fogline.baselines.utility import Component, column


    class Glances(Component):
        last = column()  # the tick of each agent's latest glance
        alarm = column(np.float32, initial=0.5)
    ```

    Args:
        arrays: An `(agents,)` array for each column, by name.

    Attributes:
        columns: The class's declarations, by name.
    """

    columns: ClassVar[dict[str, Column]] = {}

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        vars(self).update(arrays)

    def __init_subclass__(cls) -> None:
        cls.columns = cls.columns | {name: value for name, value in vars(cls).items() if isinstance(value, Column)}

    @classmethod
    def blank(cls, agents: int) -> Any:
        """Return an instance for a number of `agents`, with every column at its initial value."""
        return cls({name: np.full(agents, each.initial, each.dtype) for name, each in cls.columns.items()})


class Remembers:
    """A policy whose only state is its `memory`."""

    memory: Memory

    def snapshot(self) -> Any:
        """Return a copy of all that the policy remembers. Take it together with the arena's snapshot."""
        return self.memory.snapshot()

    def restore(self, saved: Any) -> None:
        """Go back to what `snapshot` returned as `saved`."""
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

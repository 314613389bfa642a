"""The two halves of an Action: a Component holds its per-agent data, and a System scores and executes it."""

import inspect
from abc import ABCMeta, abstractmethod
from dataclasses import MISSING, dataclass, fields
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fogline.baselines.common.components import Component
from fogline.baselines.utility.curves import Curve, Scores
from fogline.envs.support.errors import InputError

Rows = NDArray[np.intp]
Context = TypeVar("Context")


class _SystemType(ABCMeta):
    """A setting that a subclass assigns in its body is its default, even where `dataclass` would overlook it."""

    def __call__(cls: Any, *arguments: Any, **settings: Any) -> Any:
        for each in fields(cls):
            default = getattr(cls, each.name, MISSING)
            assigned = default is not each.default and not inspect.isdatadescriptor(default)
            if assigned and each.name in inspect.signature(cls.__init__).parameters:
                settings.setdefault(each.name, default)
        return super().__call__(*arguments, **settings)


@dataclass(frozen=True, kw_only=True)
class System(Generic[Context], metaclass=_SystemType):
    """The behaviour of an Action, for all agents at once. It holds settings only: state goes in its Component.

    Attributes:
        weight: multiplies the score.
        margin: hysteresis. A rival must beat the running Action by more than this, unless it has dropped to 0.
        decay: a curve of the ticks for which the Action has been running. It multiplies the score.
        priority: the higher wins a tie, where ties go by priority. Among equals, the earlier in the list does.
    """

    component: ClassVar[type[Component]] = Component

    weight: float = 1.0
    margin: float = 0.0
    decay: Curve | None = None
    priority: int = 0

    def __post_init__(self) -> None:
        for setting in ("weight", "margin"):
            if not 0 <= getattr(self, setting) < np.inf:
                raise InputError(f"the {setting} of {self.name} must be 0 or more, not {getattr(self, setting)}")

    @property
    def name(self) -> str:
        return type(self).__name__

    def applies(self, context: Context) -> bool:
        """False skips this Action for the whole batch, as in a game mode that has no use for it."""
        return True

    @abstractmethod
    def update_utility(self, context: Context, data: Any, scores: Scores) -> None:
        """Writes every agent's score into `scores` (agents,), which starts at 0. `data` is the Component."""

    def activate(self, context: Context, data: Any, rows: Rows) -> None:
        """Called with the agents that begin this Action, after their previous one was deactivated."""

    def deactivate(self, context: Context, data: Any, rows: Rows) -> None:
        """Called with the agents that leave this Action."""

    @abstractmethod
    def execute(self, context: Context, data: Any, rows: Rows) -> ArrayLike:
        """The game's action for each of `rows`, the agents that are active in this Action.

        One that is masked counts as illegal, as it does for any policy.
        """


@dataclass(frozen=True, kw_only=True)
class Undecided(System[Any]):
    """Waits. It never scores: the orchestrator puts an agent here while its best Actions are tied."""

    def update_utility(self, context: Any, data: Component, scores: Scores) -> None:
        scores[:] = 0

    def execute(self, context: Any, data: Component, rows: Rows) -> ArrayLike:
        return 0


def shipped_base(kind: type) -> Any:
    """The class itself if it is one of Fogline's, and else the nearest of those that it derives from."""
    return next(each for each in kind.__mro__ if each.__module__.startswith("fogline.baselines."))

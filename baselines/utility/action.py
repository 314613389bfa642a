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
    """The settings and the behaviour of an Action. Its methods work on all agents of a batch at once, in NumPy.

    Subclass it as a frozen dataclass, and define `update_utility` and `execute`. A System never changes, so whatever it
    must remember goes in its [`Component`][fogline.baselines.utility.Component]. In a policy, the `context` that its
    methods get is a [`Senses`][fogline.baselines.utility.Senses].

    ```python
    from dataclasses import dataclass

    from fogline import envs
    from fogline.baselines.utility import Component, HalfLife, System, column, face


    class Glances(Component):
        last = column()  # the tick of each agent's latest glance


    @dataclass(frozen=True, kw_only=True)
    class LookBack(System):
        component = Glances
        every: int = 3  # a setting of its own

        def update_utility(self, senses, data, scores):
            scores[:] = senses.tick - data.last >= self.every

        def activate(self, senses, data, rows):
            data.last[rows] = senses.tick[rows]

        def execute(self, senses, data, rows):
            return face(senses, rows, (senses.me.facing[rows] + 4) % 8)


    wary = envs.make_policy("utility").extended(actions=[LookBack(weight=0.8, decay=HalfLife(1))])
    ```

    Each tick, every Action scores every agent, usually from 0 to 1. That score is multiplied by the Action's `weight`,
    by the policy's `emphasis` for the game mode, in `goap` by the `weights` of the squad's Strategy, and by the `decay`
    of an Action that is running. Each agent then takes the Action with the highest score. All deactivations come first,
    then all activations, and then execution. An agent that is stunned or winding up keeps its Action and idles, and a
    dead one has none.

    To choose a weight, look at the scores that yours competes with in
    [`explain`][fogline.baselines.utility.UtilityPolicy.explain].

    Attributes:
        component: The class of the Action's Component. Set it in the class's body. By default it has no columns.
        weight: Multiplies the score. It is 0 or more, and 0 switches the Action off.
        margin: Hysteresis. While this Action runs and scores above 0, another must beat it by more than this.
        decay: A curve of the ticks for which the Action has been running, such as `HalfLife(8)`, which multiplies its
            score. The ticks are counted up to 1,023. With None it doesn't decay.
        priority: Decides a tie: the higher priority wins, and among equals the Action that is earlier in the list.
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
        """The name of its class. `explain`, `extended`, the emphasis and a Strategy's weights know it by this."""
        return type(self).__name__

    def applies(self, context: Context) -> bool:
        """Say whether to score this Action in this tick at all. By default it always applies.

        Args:
            context: The `Senses` of the batch.

        Returns:
            One bool for the whole batch. False leaves every agent's score at 0, as for a game mode that has no use for
            the Action.
        """
        return True

    @abstractmethod
    def update_utility(self, context: Context, data: Any, scores: Scores) -> None:
        """Score every agent. Every subclass defines this.

        Args:
            context: The `Senses` of the batch.
            data: The Action's Component, whose columns are `(agents,)`.
            scores: `(agents,)` float32 zeros. Write finite scores into it in place, as in `scores[:] = ...`. The scores
                of dead agents are ignored.
        """

    def activate(self, context: Context, data: Any, rows: Rows) -> None:
        """Prepare the agents that begin this Action in this tick. By default it does nothing.

        Args:
            context: The `Senses` of the batch.
            data: The Action's Component, whose columns are `(agents,)`.
            rows: The indices of those agents. Their previous Action has been deactivated.
        """

    def deactivate(self, context: Context, data: Any, rows: Rows) -> None:
        """Tidy up after the agents that leave this Action in this tick, or have died. By default it does nothing.

        Args:
            context: The `Senses` of the batch.
            data: The Action's Component, whose columns are `(agents,)`.
            rows: The indices of those agents.
        """

    @abstractmethod
    def execute(self, context: Context, data: Any, rows: Rows) -> ArrayLike:
        """Choose the game actions of the agents that are in this Action. Every subclass defines this.

        Args:
            context: The `Senses` of the batch.
            data: The Action's Component, whose columns are `(agents,)`.
            rows: The indices of the agents that are in this Action and able to act. It is never empty.

        Returns:
            `(len(rows),)` game actions, or one for them all. [`go`][fogline.baselines.utility.go],
            [`face`][fogline.baselines.utility.face] and [`cast`][fogline.baselines.utility.cast] make them. A masked
            one counts as `illegal`, as it does for any policy.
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

"""A* over sets of facts: the cheapest sequence of steps to a goal. It knows nothing of the game."""

import heapq
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import inf, isfinite
from typing import NamedTuple

from fogline.envs.support.errors import InputError

Conditions = Mapping[str, bool]


@dataclass(frozen=True)
class Operator:
    """A step of a plan: it can be taken where its preconditions hold, and then its effects hold.

    Attributes:
        name: What the step is called.
        preconditions: The value that each of some facts must have before it, as in `{"contact": False}`.
        effects: The value that each of some facts has after it. The other facts stay as they are.
        cost: What it adds to a plan's cost. It is finite, and 0 or more.
    """

    name: str
    preconditions: Conditions
    effects: Conditions
    cost: float = 1.0


class Pattern(NamedTuple):
    """Conditions as bits: `care` marks the facts named, and `value` those of them that are true."""

    care: int
    value: int

    def holds(self, facts: int) -> bool:
        return facts & self.care == self.value

    def applied(self, facts: int) -> int:
        return facts & ~self.care | self.value


class Plan(NamedTuple):
    """Indices of the steps to take, in order, and their total cost."""

    steps: tuple[int, ...]
    cost: float


class Planner:
    """Finds the cheapest plans by A*, and remembers them. It knows nothing of the game, and can be used alone.

    A state is an int, with bit `i` set where `facts[i]` is true.

    ```python
    from fogline.baselines.goap import Operator, Planner

    steps = [Operator("unlock", {"has key": True}, {"open": True}), Operator("search", {}, {"has key": True})]
    planner = Planner(["has key", "open"], steps)
    assert planner.plan(planner.state([]), {"open": True}).steps == (1, 0)
    ```

    Args:
        facts: The names of the facts, all different.
        steps: The Operators that plans are made of.
        limit: A search gives up after it has expanded this many states, so an unreachable goal costs a bounded time.

    Attributes:
        facts: The names of the facts, as a tuple.
        steps: The Operators, as a tuple.
    """

    _not_in_fingerprint: tuple[str, ...] = ("_plans",)

    def __init__(self, facts: Sequence[str], steps: Sequence[Operator], limit: int = 2000) -> None:
        if len(set(facts)) < len(facts):
            raise InputError(f"facts must have different names, but they are {', '.join(facts)}")
        for step in steps:
            if not (isfinite(step.cost) and step.cost >= 0):
                raise InputError(f"the cost of {step.name!r} must be finite and 0 or more, not {step.cost}")
        self.facts, self.steps, self.limit = tuple(facts), tuple(steps), limit
        self.needs = [self.pattern(step.preconditions) for step in steps]
        self.gives = [self.pattern(step.effects) for step in steps]
        self._plans: dict[tuple[int, Pattern], Plan | None] = {}

    def state(self, true: Iterable[str]) -> int:
        """Return the state in which the facts named in `true` are true, and all others false."""
        return self.pattern(dict.fromkeys(true, True)).value

    def pattern(self, conditions: Conditions) -> Pattern:
        """Turn `conditions`, a bool for each of some facts by name, into bits that `plan` takes as its goal.

        Returns:
            A named tuple. `care` has a bit for each fact that is named, and `value` for each that must be true.
        """
        care = value = 0
        for name, true in conditions.items():
            if name not in self.facts:
                raise InputError(f"unknown fact {name!r}; the facts are {', '.join(self.facts)}")
            bit = 1 << self.facts.index(name)
            care |= bit
            value |= bit if true else 0
        return Pattern(care, value)

    def plan(self, state: int, goal: Conditions | Pattern) -> Plan | None:
        """Find the cheapest plan.

        Args:
            state: The state to start from.
            goal: The value that each of some facts is to have, by name or as `pattern` gives them.

        Returns:
            A named tuple of `steps`, the indices of the Operators to take in order, and their total `cost`. It has no
            steps if the goal holds already. If there is no plan within the search's limit, the result is None.
        """
        key = (state, goal if isinstance(goal, Pattern) else self.pattern(goal))
        if key not in self._plans:
            self._plans[key] = self._search(*key)
        return self._plans[key]

    def _search(self, start: int, goal: Pattern) -> Plan | None:
        prices = self._prices(goal)

        def estimate(state: int) -> float:
            # Every unmet fact must be bought at least once, so the dearest of them never overestimates.
            unmet = (state ^ goal.value) & goal.care
            return next((price for price, bit in prices if unmet & bit), 0.0)

        cheapest = {start: 0.0}
        frontier: list[tuple[float, float, tuple[int, ...], int]] = [(estimate(start), 0.0, (), start)]
        expanded = 0
        while frontier:
            total, cost, path, state = heapq.heappop(frontier)
            if goal.holds(state):
                return Plan(path, cost)
            if cost > cheapest[state]:
                continue
            if total == inf or expanded == self.limit:
                break
            expanded += 1
            for index, needs in enumerate(self.needs):
                if needs.holds(state):
                    after, spent = self.gives[index].applied(state), cost + self.steps[index].cost
                    if spent < cheapest.get(after, inf):
                        cheapest[after] = spent
                        heapq.heappush(frontier, (spent + estimate(after), spent, (*path, index), after))
        return None

    def _prices(self, goal: Pattern) -> list[tuple[float, int]]:
        """For each fact of the goal, dearest first: the cost of the cheapest step that sets it right, and its bit."""
        prices = []
        for bit in (1 << index for index in range(len(self.facts)) if goal.care >> index & 1):
            costs = [
                step.cost
                for step, gives in zip(self.steps, self.gives, strict=True)
                if gives.care & bit and not (gives.value ^ goal.value) & bit
            ]
            prices.append((min(costs, default=inf), bit))
        return sorted(prices, reverse=True)

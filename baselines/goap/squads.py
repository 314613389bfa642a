"""Each squad's goal and plan, for all squads at once: when to take the next step, and when to plan again.

It knows nothing of the game. Facts arrive as bits and priorities as numbers; plans are memoised across squads.
"""

from collections.abc import Sequence

import numpy as np

from fogline.baselines.common.components import Component, column
from fogline.baselines.goap.planner import Conditions, Operator, Pattern, Planner
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import InputError

NONE = -1
MOST_FACTS, MOST_STEPS, LONGEST_PLAN = 20, 127, 8
# A plan is an int64, a step a byte and the first lowest, each stored plus one. So 0 is the empty plan.
_UNSEARCHED, _UNREACHABLE = -2, -1


class Squads(Component):
    """What each squad remembers."""

    goal = column(np.int8, NONE)
    plan = column(np.int64)  # the steps still to take
    elapsed = column()  # ticks spent on the first of them
    shelved = column(np.int8, NONE)  # a goal whose step timed out
    shelf = column()  # ticks until it may be taken up again
    plans_made = column(np.int32)


def steps_of(plan: int) -> list[int]:
    """The indices of a packed plan's steps."""
    return [byte - 1 for byte in int(plan).to_bytes(LONGEST_PLAN, "little") if byte]


class Commander:
    """Keeps squads on a plan for their best reachable goal.

    Args:
        steps: one that has a `timeout` is given up after so many ticks.
        margin: by how much another goal's priority must beat the current one's to count as better.
    """

    def __init__(
        self, facts: Sequence[str], goals: Sequence[Conditions], steps: Sequence[Operator], margin: float = 0.05
    ) -> None:
        limits = ("facts", facts, MOST_FACTS), ("goals", goals, MOST_STEPS), ("steps", steps, MOST_STEPS)
        for what, count, most in limits:
            if not 0 < len(count) <= most:
                raise InputError(f"a squad plans with 1 to {most} {what}, not {len(count)}")
        self.planner, self.margin = Planner(facts, steps), np.float32(margin)
        self.goals = [self.planner.pattern(goal) for goal in goals]
        # Entry 0 stands for no step: it needs nothing, and is never done.
        self._needs = np.array([Pattern(0, 0), *self.planner.needs], np.int32).T.copy()
        self._gives = np.array([Pattern(0, 1), *self.planner.gives], np.int32).T.copy()
        self._timeouts = np.array([0, *(getattr(step, "timeout", 0) or 0 for step in steps)], np.int16)
        self._plans = np.full((len(goals), 1 << len(facts)), _UNSEARCHED, np.int64)

    def update(self, squads: Squads, facts: Array, priorities: Array) -> Array:
        """One tick. Takes `facts` (squads,) and `priorities` (goals, squads); returns each squad's step, or NONE."""
        step = self._advance(squads, facts)
        timeout = self._timeouts.take(step)
        late = ((squads.elapsed >= timeout) & (timeout > 0)).nonzero()[0]
        squads.shelf -= squads.shelf > 0
        squads.shelved[late], squads.shelf[late] = squads.goal[late], timeout[late]
        failed = facts & self._needs[0].take(step) != self._needs[1].take(step)

        best, urge = np.full(len(facts), NONE, np.int8), np.zeros(len(facts), np.float32)
        current, shelved = urge.copy(), (squads.shelved + 1) * (squads.shelf > 0) - 1
        for number, priority in enumerate(priorities):
            if priority.any():
                # An unreachable goal, like one that holds already, is passed over for the next.
                priority = priority * ((self._plans_for(number, facts, priority > 0) > 0) & (shelved != number))
                best += (number - best) * (priority > urge)
                np.maximum(urge, priority, out=urge)
                current += priority * (squads.goal == number)

        void = failed | (step == 0) | (current == 0)
        rows = (void | (urge > current + self.margin)).nonzero()[0]
        goal = best[rows]
        plan = self._plans[goal, facts[rows]] * (goal != NONE)
        squads.goal[rows], squads.plan[rows], squads.elapsed[rows] = goal, plan, 0
        squads.plans_made[rows] += goal != NONE
        squads.elapsed += 1
        return (squads.plan & 255) - 1

    def _advance(self, squads: Squads, facts: Array) -> Array:
        """Drop the steps whose effects hold. Returns the first step left, plus one."""
        step = squads.plan & 255
        rows = (facts & self._gives[0].take(step) == self._gives[1].take(step)).nonzero()[0]
        while len(rows):
            squads.plan[rows] >>= 8
            squads.elapsed[rows] = 0
            step[rows] = left = squads.plan[rows] & 255
            rows = rows[facts[rows] & self._gives[0].take(left) == self._gives[1].take(left)]
        return step

    def _plans_for(self, goal: int, facts: Array, wanted: Array) -> Array:
        known = self._plans[goal]
        plans = known.take(facts)
        new = (plans == _UNSEARCHED) & wanted
        if not new.any():
            return plans
        for state in np.unique(facts[new]).tolist():
            plan = self.planner.plan(state, self.goals[goal])
            # Of a longer plan it keeps the start, and plans again from there.
            steps = bytes(step + 1 for step in plan.steps[:LONGEST_PLAN]) if plan else None
            known[state] = _UNREACHABLE if steps is None else int.from_bytes(steps, "little")
        return known.take(facts)

"""Each squad's goal and plan, for all squads at once: when to take the next step, and when to plan again.

It knows nothing of the game. Facts arrive as bits and priorities as numbers; plans are memoised across squads.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fogline.baselines.common.compiled import ZERO, at, inline, run
from fogline.baselines.goap.planner import Conditions, Operator, Pattern, Planner
from fogline.envs.support.columns import Array, Column, Rows, T, Table, read_only
from fogline.envs.support.errors import InputError

NONE = -1
MOST_FACTS, MOST_STEPS, LONGEST_PLAN = 20, 127, 8
# A plan is an int64, a step a byte and the first lowest, each stored plus one. So 0 is the empty plan.
_UNSEARCHED, _NO_PLAN = 0, -1  # in the table of known plans


class Squad(Table[T]):
    """What a squad remembers."""

    plan = Column(np.int64)  # the steps still to take
    plans_made = Column(np.int32)
    goal = Column()
    elapsed = Column()  # ticks spent on the first step
    shelved = shelf = Column()  # a goal whose step timed out, and the ticks until it may be taken up again


class _Step(Table[T]):
    needs_care = needs = gives_care = gives = timeout = Column(np.int32)


@inline
def disband(squad: Squad) -> None:
    squad.plan, squad.plans_made, squad.goal, squad.elapsed, squad.shelved, squad.shelf = 0, 0, NONE, 0, NONE, 0


def steps_of(plan: int) -> list[int]:
    """The indices of a packed plan's steps."""
    return [byte - 1 for byte in int(plan).to_bytes(LONGEST_PLAN, "little") if byte]


class Commander:
    """Keeps squads on a plan for their best reachable goal.

    Args:
        steps: one that has a `timeout` is given up after so many ticks.
        margin: by how much another goal's priority must beat the current one's to count as better.
    """

    _not_in_fingerprint: tuple[str, ...] = ("_plans",)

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
        needs_care, needs = np.transpose([Pattern(0, 0), *self.planner.needs])
        gives_care, gives = np.transpose([Pattern(0, 1), *self.planner.gives])
        timeout = [0, *(getattr(step, "timeout", 0) or 0 for step in steps)]
        self._steps = _Step.fill(
            len(timeout), needs_care=needs_care, needs=needs, gives_care=gives_care, gives=gives, timeout=timeout
        )
        self._plans = np.zeros((len(goals), 1 << len(facts)), np.int64)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _plans=np.array(state["_plans"]))  # Unpickled arrays may be read-only.

    def update(self, squads: Array, rows: Array, facts: Array, goals: Sequence[int], priorities: Array) -> None:
        """One tick of `squads[rows]`, where a row is not NONE.

        Args:
            facts: (rows,)
            goals: the numbers of those that may have a priority, in rising order.
            priorities: (those goals, rows)
        """
        rows, steps, numbers = np.array(rows, np.intp), read_only(self._steps), np.array(goals, np.intp)
        facts, priorities = np.array(facts, np.int32), np.array(priorities, np.float32, order="C")
        while True:
            run(_command, [(steps, self._plans, self.margin, squads, rows, facts, numbers, priorities)])
            waiting = np.flatnonzero(rows != NONE)
            if not len(waiting):
                return
            for goal, wanted in zip(goals, priorities[:, waiting] > 0, strict=True):
                for state in np.unique(facts[waiting[wanted]]).tolist():
                    plan = self.planner.plan(state, self.goals[goal])
                    # Of a longer plan it keeps the start, and plans again from there.
                    packed = bytes(step + 1 for step in plan.steps[:LONGEST_PLAN]) if plan else b""
                    self._plans[goal, state] = int.from_bytes(packed, "little") or _NO_PLAN


def _command(
    steps: Any, plans: Array, margin: float, squads: Array, rows: Array, facts: Array, goals: Array, priorities: Array
) -> None:
    """Strikes out each of the `rows` that it could update. The others need plans that nobody has searched for yet."""
    for entry in range(len(rows)):
        ready, state = rows[entry] != NONE, at(facts[entry])
        for place in range(len(goals)):
            ready &= (not priorities[place, entry] > 0) | (plans[at(goals[place]), state] != _UNSEARCHED)
        if ready:
            squad, rows[entry] = squads[at(rows[entry])], NONE
            void = _advance(steps, squad, facts[entry])
            best, highest, current = NONE, ZERO, ZERO
            for place in range(len(goals)):
                goal, priority = goals[place], priorities[place, entry]
                # An unreachable goal, like one that holds already, is passed over for the next.
                if priority and plans[at(goal), state] > 0 and not (squad.shelf and squad.shelved == goal):
                    current = priority if goal == squad.goal else current
                    if priority > highest:
                        best, highest = goal, priority
            if void or not current or highest > current + margin:
                squad.goal, squad.plan, squad.elapsed = best, 0 if best == NONE else plans[best, state], 0
                squad.plans_made += best != NONE
            squad.elapsed += 1


@inline
def _advance(steps: Rows[_Step], squad: Squad, facts: int) -> bool:
    """Drop the steps whose effects hold, and shelve a goal that is late. Returns whether the plan is void."""
    while facts & steps[squad.plan & 255].gives_care == steps[squad.plan & 255].gives:
        squad.plan, squad.elapsed = squad.plan >> 8, 0
    step = steps[squad.plan & 255]
    squad.shelf -= squad.shelf > 0
    if 0 < step.timeout <= squad.elapsed:
        squad.shelved, squad.shelf = squad.goal, step.timeout
    return squad.plan == 0 or facts & step.needs_care != step.needs

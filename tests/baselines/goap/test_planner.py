"""The planner, against hand-made problems and against exhaustive search."""

import itertools
import math
import random

import pytest

from fogline.baselines.goap.planner import Operator, Planner
from fogline.envs.support.errors import InputError

FACTS = ["axe", "wood", "warm"]
STEPS = [
    Operator("gather twigs", {}, {"wood": True}, cost=8),
    Operator("fetch axe", {"axe": False}, {"axe": True}, cost=2),
    Operator("chop", {"axe": True}, {"wood": True}, cost=4),
    Operator("burn", {"wood": True}, {"wood": False, "warm": True}),
]


def names(planner, plan):
    return [planner.steps[step].name for step in plan.steps]


def test_a_longer_plan_wins_if_it_is_cheaper():
    planner = Planner(FACTS, STEPS)
    plan = planner.plan(0, {"warm": True})
    assert (names(planner, plan), plan.cost) == (["fetch axe", "chop", "burn"], 7)


def test_a_step_is_repeated_when_another_undoes_it():
    planner = Planner(FACTS, STEPS)
    plan = planner.plan(planner.state(["axe"]), {"warm": True, "wood": True})
    assert names(planner, plan) == ["chop", "burn", "chop"]


def test_a_goal_that_holds_needs_no_steps_and_an_unreachable_one_has_no_plan():
    planner = Planner(FACTS, STEPS)
    assert planner.plan(planner.state(["axe"]), {"axe": True}) == ((), 0)
    assert planner.plan(planner.state(["axe"]), {"axe": False}) is None


def test_the_search_is_bounded():
    facts = [f"f{index}" for index in range(40)]
    steps = [Operator(name, {}, {name: True}) for name in facts]
    assert Planner(facts, steps, limit=50).plan(0, dict.fromkeys(facts, True)) is None  # 2**40 states without a bound


def test_plans_are_memoised():
    planner = Planner(FACTS, STEPS)
    assert planner.plan(0, {"warm": True}) is planner.plan(0, {"warm": True})


@pytest.mark.parametrize(
    ("facts", "step", "cause"),
    [
        (FACTS, Operator("x", {"wod": True}, {}), "unknown fact 'wod'"),
        (FACTS, Operator("x", {}, {}, cost=-1), "cost of 'x'"),
        (FACTS, Operator("x", {}, {}, cost=math.nan), "cost of 'x'"),
        (["a", "a"], Operator("x", {}, {}), "different names"),
    ],
)
def test_a_bad_problem_is_refused(facts, step, cause):
    with pytest.raises(InputError, match=cause):
        Planner(facts, [step])


def holds(conditions, state):
    return all((name in state) == true for name, true in conditions.items())


def after(step, state):
    return frozenset(state - step.effects.keys() | {name for name, true in step.effects.items() if true})


def exhaustive(steps, start, goal):
    """The cheapest cost to the goal, by relaxing every step from every state until nothing improves."""
    costs, improved = {start: 0}, True
    while improved:
        improved = False
        for (state, cost), step in itertools.product(list(costs.items()), steps):
            if holds(step.preconditions, state) and cost + step.cost < costs.get(after(step, state), math.inf):
                costs[after(step, state)], improved = cost + step.cost, True
    return min((cost for state, cost in costs.items() if holds(goal, state)), default=None)


@pytest.mark.parametrize("problems", [300, pytest.param(20_000, marks=pytest.mark.slow)])
def test_the_planner_matches_exhaustive_search(problems):
    rng, facts, lengths = random.Random(0), list("abcdef"), []

    def some(least, most):
        return {name: rng.random() < 0.5 for name in rng.sample(facts, rng.randint(least, most))}

    for _ in range(problems):
        steps = [Operator(str(index), some(0, 2), some(1, 3), rng.randint(0, 9)) for index in range(rng.randint(3, 12))]
        state, goal = frozenset(name for name in facts if rng.random() < 0.5), some(1, 4)
        planner = Planner(facts, steps)
        plan = planner.plan(planner.state(state), goal)
        assert (plan and plan.cost) == exhaustive(steps, state, goal)
        lengths.append(len(plan.steps) if plan else -1)
        if plan:
            for step in (steps[index] for index in plan.steps):
                assert holds(step.preconditions, state)
                state = after(step, state)
            assert holds(goal, state)
            assert plan.cost == sum(steps[index].cost for index in plan.steps)
    assert {-1, 0, 1, 2, 3, 4} <= set(lengths)

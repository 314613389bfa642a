"""When squads take their next step and when they plan again: first on dictated facts, then in a staged game."""

import numpy as np
import pytest
from staging import Fight

from fogline import envs
from fogline.baselines.goap import STRATEGIES, Doctrine, Goal, GoapPolicy, Strategy, v0
from fogline.baselines.goap.doctrine import squad_sizes
from fogline.baselines.goap.squads import NONE, Commander, Squad, steps_of
from fogline.envs.support.errors import InputError
from fogline.envs.tables.modes import CONTROL, ELIMINATION, RAID

FACTS = ["key", "inside", "rested", "flying"]
STEPS = [
    Strategy("fetch", {}, {"key": True}, timeout=5),
    Strategy("enter", {"key": True}, {"inside": True}),
    Strategy("sleep", {}, {"rested": True}),
]
GOALS = [{"inside": True}, {"rested": True}, {"flying": True}]


class Drill:
    def __init__(self):
        self.commander, self.squads = Commander(FACTS, GOALS, STEPS), np.zeros(1, Squad.dtype).view(np.recarray)
        self.squads.goal = NONE

    def tick(self, *true, priorities=(0.5, 0.3, 0)):
        facts = np.array([self.commander.planner.state(true)])
        self.commander.update(
            np.asarray(self.squads).view(Squad.dtype), [0], facts, range(3), np.array(priorities, np.float32)[:, None]
        )
        return [STEPS[step].name for step in steps_of(self.squads.plan[0])]


def test_a_squad_follows_one_plan_without_planning_every_tick():
    drill = Drill()
    assert [drill.tick(), drill.tick(), drill.tick("key")] == [["fetch", "enter"], ["fetch", "enter"], ["enter"]]
    assert drill.squads.plans_made == 1
    assert drill.tick("key", "inside") == ["sleep"]


def test_a_failed_precondition_makes_it_plan_again():
    drill = Drill()
    assert [drill.tick("key"), drill.tick()] == [["enter"], ["fetch", "enter"]]
    assert drill.squads.plans_made == 2


def test_only_a_clearly_better_goal_makes_it_plan_again():
    drill = Drill()
    assert [drill.tick("key", priorities=(0.5, rest, 0)) for rest in (0, 0.52, 0.6)] == [
        ["enter"],
        ["enter"],
        ["sleep"],
    ]


def test_a_step_that_times_out_puts_its_goal_aside_for_a_while():
    drill = Drill()
    assert [drill.tick()[0] for _ in range(11)] == ["fetch"] * 5 + ["sleep"] * 5 + ["fetch"]


def test_an_unreachable_goal_is_passed_over_for_the_next():
    drill = Drill()
    assert drill.tick(priorities=(0, 0.1, 1)) == ["sleep"]
    assert drill.tick(priorities=(0, 0, 1)) == []
    assert drill.squads.goal == NONE


def test_a_closed_door_fails_the_capture_and_the_squad_plans_a_breach():
    fight, policy, plans = Fight("1......+.*.......2", mode="control"), v0.make(), []
    for _ in range(16):
        actions = policy.act(fight.state())
        if (plan := policy.explain(0)[0]["plan"]) not in plans[-1:]:
            plans.append(plan)
        fight.arena.step([[actions[0, 0], 0]])
    assert plans == [["advance", "capture"], ["breach", "capture"], ["capture"], ["defend"]]


def test_a_large_team_splits_into_squads():
    assert squad_sizes(CONTROL, 5, Doctrine(patrols=3)) == (2, 2, 1)
    assert squad_sizes(RAID, 4, Doctrine()) == (3, 1)
    assert [squad_sizes(ELIMINATION, size, Doctrine()) for size in (1, 3, 20)] == [(1,), (3,), (5, 5, 5, 5)]


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: Strategy("x", {}, {}), "has no effects"),
        (lambda: Strategy("x", {}, {"secure": True}, destination=7), "destination of the Strategy 'x' must be a func"),
        (lambda: Goal("x", {"secure": True}, 0.9), "priority of the Goal 'x' must be a function"),
        (lambda: Strategy("x", {}, {"secure": True}, timeout=0), "timeout of 'x'"),
        (lambda: Strategy("x", {"gatherd": True}, {"secure": True}), "unknown fact 'gatherd'"),
        (lambda: Strategy("x", {}, {"secure": True}, weights={"Atack": 2}), "did you mean 'Attack'"),
    ],
)
def test_a_bad_strategy_is_refused(build, cause):
    with pytest.raises(InputError, match=cause):
        GoapPolicy([*STRATEGIES, build()])


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"fact": lambda s: s.senses.me.alive}, r"the fact 'safe' must give .* \(squads, worlds\)"),
        ({"priority": lambda s: np.ones(7)}, r"the Goal 'hide' must give .* not the shape \(7,\)"),
        ({"destination": lambda s: (3, 4)}, "the Strategy 'flee' must give one number"),
        ({"destination": lambda s: -1}, "the Strategy 'flee' must be a cell"),
    ],
)
def test_a_wrong_reading_of_the_situation_is_refused_by_its_name(wrong, cause):
    read = {"fact": lambda s: False, "priority": lambda s: 1, "destination": lambda s: s.home} | wrong
    policy = GoapPolicy().extended(
        facts={"safe": read["fact"]},
        goals=[Goal("hide", {"safe": True}, read["priority"])],
        strategies=[Strategy("flee", {}, {"safe": True}, destination=read["destination"])],
    )
    with pytest.raises(InputError, match=cause):
        envs.record(policy, "idle", scenario="skirmish", max_cycles=1)


def test_a_shipped_destination_serves_a_strategy_of_ones_own_in_any_mode():
    scout = next(strategy for strategy in STRATEGIES if strategy.name == "scout")
    policy = GoapPolicy([*STRATEGIES, Strategy("roam", {}, {"target_won": True}, 0, scout.destination)])
    fight = Fight("*..1...........2", mode="control")
    assert policy.act(fight.state())[0, 0] == fight.action(0, "run E")

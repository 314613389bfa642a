"""The orchestrator, on Actions whose scores are dictated."""

from dataclasses import dataclass

import numpy as np
import pytest

from fogline.baselines.common.components import Component, column
from fogline.baselines.utility.action import System
from fogline.baselines.utility.curves import HalfLife
from fogline.baselines.utility.orchestrator import Choice, Orchestrator
from fogline.envs.support.errors import InputError


class Visits(Component):
    count = column(np.int16)


@dataclass(frozen=True, kw_only=True)
class Eat(System):
    component = Visits

    def update_utility(self, stage, data, scores):
        scores[:] = stage.scores[self.name]

    def activate(self, stage, data, rows):
        data.count[rows] += 1
        stage.log.append(("activate", self.name, rows.tolist()))

    def deactivate(self, stage, data, rows):
        stage.log.append(("deactivate", self.name, rows.tolist()))

    def execute(self, stage, data, rows):
        stage.log.append(("execute", self.name, rows.tolist()))
        return len(self.name)


class Sleep(Eat):
    pass


class Stage:
    def __init__(self, *systems, agents=1, **options):
        self.orchestrator = Orchestrator(systems, **options)
        self.data = [system.component.blank(agents) for system in self.orchestrator.systems]
        self.choice = Choice.blank(agents)

    def tick(self, eat, sleep):
        self.scores, self.log, conductor = {"Eat": eat, "Sleep": sleep}, [], self.orchestrator
        scores = conductor.score(self, self.data, len(self.choice.active))
        conductor.switch(self, self.data, self.choice, conductor.pick(scores, self.choice))
        self.actions = conductor.execute(self, self.data, self.choice).tolist()
        return " ".join(conductor.names[index] for index in self.choice.active)


def test_each_agent_gets_its_highest_weighted_score():
    stage = Stage(Eat(weight=2), Sleep(), agents=2)
    assert stage.tick([0.3, 0.2], 0.5) == "Eat Sleep"
    assert stage.actions == [3, 5]


def test_a_rival_must_beat_the_running_action_by_its_margin():
    stage = Stage(Eat(margin=0.25), Sleep())
    assert [stage.tick(0.5, sleep) for sleep in (0.4, 0.6, 0.75, 0.8, 0.49)] == ["Eat", "Eat", "Eat", "Sleep", "Eat"]
    assert stage.choice.switches == 2


def test_a_margin_protects_only_a_running_action_that_still_scores():
    stage = Stage(Eat(margin=0.25), Sleep())
    assert [stage.tick(eat, 0.1) for eat in (0.05, 0.5, 0)] == ["Sleep", "Eat", "Sleep"]


def test_without_hysteresis_close_scores_flicker():
    for hysteresis, switches in ((True, 0), (False, 9)):
        stage = Stage(Eat(margin=0.1), Sleep(margin=0.1), hysteresis=hysteresis)
        for sleep in [0.49, 0.51] * 5:
            stage.tick(0.5, sleep)
        assert stage.choice.switches == switches


def test_decay_wears_a_running_action_down_and_starts_afresh():
    stage = Stage(Eat(decay=HalfLife(2)), Sleep())
    assert [stage.tick(1, 0.4) for _ in range(8)] == ["Eat", "Eat", "Eat", "Sleep"] * 2


def test_a_tie_goes_to_the_higher_priority_then_to_the_earlier():
    assert Stage(Eat(), Sleep(priority=1)).tick(0.5, 0.5) == "Sleep"
    assert Stage(Eat(priority=1), Sleep()).tick(0.5, 0.5) == "Eat"
    assert Stage(Sleep(), Eat()).tick(0.5, 0.5) == "Sleep"
    assert Stage(Eat(), Sleep(priority=1)).tick(0.6, 0.5) == "Eat"


def test_a_tie_can_go_to_undecided_which_waits_until_it_is_broken():
    stage = Stage(Eat(), Sleep(priority=1), agents=2, ties="undecided")
    assert stage.tick(0.5, [0.5, 0.6]) == "Undecided Sleep"
    assert stage.actions == [0, 5]
    assert stage.tick(0.5, [0.4, 0.5]) == "Eat Undecided"


def test_all_deactivations_come_before_all_activations_and_then_execution():
    stage = Stage(Eat(), Sleep(), agents=3)
    stage.tick([1, 0, 1], 0.5)
    assert stage.log[:2] == [("activate", "Eat", [0, 2]), ("activate", "Sleep", [1])]
    stage.tick([0, 1, 1], 0.5)
    assert stage.log == [
        ("deactivate", "Eat", [0]),
        ("deactivate", "Sleep", [1]),
        ("activate", "Eat", [1]),
        ("activate", "Sleep", [0]),
        ("execute", "Eat", [1, 2]),
        ("execute", "Sleep", [0]),
    ]
    assert stage.data[0].count.tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: Orchestrator([Eat(), Eat()]), "two Actions are named Eat"),
        (lambda: Orchestrator([Eat]), "must be an instance"),
        (lambda: Orchestrator([]), "not 0"),
        (lambda: Orchestrator([Eat()], ties="coin"), "unknown tie rule"),
        (lambda: Eat(margin=-1), "margin of Eat"),
        (lambda: Stage(Eat(), Sleep()).tick(0.5, np.nan), "Sleep gave a score"),
    ],
)
def test_bad_settings_are_refused(build, cause):
    with pytest.raises(InputError, match=cause):
        build()

"""What squads do together: focus fire, guard the mender, wait for each other, and mass against a held point."""

from dataclasses import replace

import numpy as np
import pytest
from staging import Fight

from fogline import envs
from fogline.baselines.common.goals import NO_GOAL
from fogline.baselines.goap import Doctrine, v0
from fogline.baselines.utility import FormUp, Ramp, StandOff, UtilityPolicy
from fogline.baselines.utility.v0 import ACTIONS
from fogline.envs.actions import CAST, TARGET_SLOTS

FOCUSED = [replace(action, assist=9, whim=0) for action in ACTIONS if action.name == "Attack"]


def squads(actions=(), **doctrine):
    """`goap-v0` has no teamwork, so each kind of it can be switched on alone."""
    policy = v0.make().extended(actions=actions)
    policy.doctrine = replace(policy.doctrine, **doctrine)
    return policy


def victims(fight, policy):
    """The units that red's sessions strike."""
    state = fight.state()
    casts = policy.act(state)[0] - CAST
    assert casts.min() >= 0
    return [int(state.enemies.unit[0, session, cast % TARGET_SLOTS]) for session, cast in enumerate(casts)]


def doing(fight, policy):
    policy.act(fight.state())
    return [told["action"] for told in policy.explain(0)]


def test_a_squad_strikes_one_mark_where_its_members_alone_would_each_strike_the_nearest():
    fight = Fight("1...2\n.....\n1...2", units={"kit": "ranger"})
    assert victims(fight, squads(FOCUSED)) == [2, 3]
    assert victims(fight, squads(FOCUSED, focus=20)) == [2, 2]


def test_the_mark_is_the_enemy_that_has_reached_the_mender():
    kits = ["brawler", "ranger", "brawler", "brawler"]
    fight = Fight("..2\n.1.\n.12", units={"kit": kits, "health": [100, 100, 90, 100], "potions": 0})
    for protect, mark in ((1, 2), (3, 3)):
        assert victims(fight, squads(FOCUSED, focus=20, protect=protect))[0] == mark


def test_the_member_in_front_waits_until_the_squad_is_up_with_it():
    fight = Fight("1.1.......1.....+.*.#2\n................#...+.", mode="control")
    policy = squads([FormUp(weight=2, decay=None, slack=3, quorum=0.75, nearest=3, farthest=10)], patrols=1)
    leader = []
    for _ in range(9):
        leader.append(doing(fight, policy)[2])
        fight.arena.step([[*policy.act(fight.state())[0], 0]])
    assert leader == ["FormUp"] * 7 + ["GotoObjective"] * 2


def test_an_agent_without_a_squad_waits_for_nobody():
    fight = Fight("1.1.......1.....+.*.#2\n................#...+.", mode="control")
    assert "FormUp" not in doing(fight, UtilityPolicy([*ACTIONS, FormUp(weight=2, nearest=3)]))


@pytest.mark.parametrize(("enemies", "expected"), [("222", "StandOff"), ("2..", "Engage")])
def test_an_agent_ahead_of_its_allies_keeps_away_from_a_stronger_enemy(enemies, expected):
    fight = Fight(f"1.......1...{enemies}")
    stand_off = StandOff(fear=Ramp(0.45, 0.3), radius=8, backing=4, caught=1)
    assert doing(fight, UtilityPolicy([*ACTIONS, stand_off]))[1] == expected


@pytest.mark.parametrize(("held", "points"), [("22", 1), ("..", 2)])
def test_more_are_sent_to_a_point_than_hold_it(held, points):
    """Two points are near. The team splits between them only if they are empty."""
    drawing = f"1.....*{held}......2\n1...............\n1...............\n1.....*{held}......."
    fight = Fight(drawing, mode="control", vision="full", objective={"radius": 1})
    policy = squads(superiority=2, prize=100, patrols=4, vicinity=2)
    orders, _, _ = policy._orders(fight.state(), np.array([NO_GOAL]))
    assert len(set(orders["cell"][0].tolist())) == points


def test_a_variant_holds_only_for_its_line_up_and_role():
    wait = replace(ACTIONS[0], variants={"archer": {"weight": 0.4}, "alone archer": {"weight": 0.8}})

    def scores(drawing, kits):
        policy = UtilityPolicy([wait, ACTIONS[1]])
        policy.act(Fight(drawing, units={"kit": kits}).state())
        return [told["scores"]["Wait"] for told in policy.explain(0)]

    assert scores("11.........2", ["brawler", "ranger", "ranger"]) == [0.0002, 0.0004]
    assert scores("1..........2", "ranger") == [0.0008]
    with pytest.raises(envs.InputError, match="did you mean 'alone archer'"):
        replace(wait, variants={"alone archr": {}})


@pytest.mark.parametrize("numbers", [{"patrols": 0}, {"patrols": 7}, {"runners": 1}])
def test_a_split_that_cannot_be_made_is_refused(numbers):
    with pytest.raises(envs.InputError, match=next(iter(numbers))):
        Doctrine(**numbers)

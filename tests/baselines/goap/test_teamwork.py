"""What squads do together: focus fire, guard the mender, wait for each other, and mass against a held point."""

from dataclasses import replace

import pytest
from staging import Fight

from fogline import envs
from fogline.baselines.goap import Doctrine, GoapPolicy
from fogline.baselines.utility import ACTIONS, UtilityPolicy
from fogline.baselines.utility.timing import FormUp, StandOff
from fogline.envs.actions import CAST, TARGET_SLOTS

FOCUSED = [replace(action, assist=9, whim=0) if action.name == "Attack" else action for action in ACTIONS]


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
    assert victims(fight, GoapPolicy(actions=FOCUSED)) == [2, 3]
    assert victims(fight, GoapPolicy(actions=FOCUSED, doctrine=Doctrine(focus=20))) == [2, 2]


def test_the_mark_is_the_enemy_that_has_reached_the_mender():
    kits = ["brawler", "ranger", "brawler", "brawler"]
    fight = Fight("..2\n.1.\n.12", units={"kit": kits, "health": [100, 100, 90, 100], "potions": 0})
    for protect, mark in ((1, 2), (3, 3)):
        assert victims(fight, GoapPolicy(actions=FOCUSED, doctrine=Doctrine(focus=20, protect=protect)))[0] == mark


def test_the_member_in_front_waits_until_the_squad_is_up_with_it():
    fight = Fight("1.1.......1.....+.*.#2\n................#...+.", mode="control")
    policy = GoapPolicy(actions=[*ACTIONS, FormUp(weight=2, decay=None)], doctrine=Doctrine(patrols=1))
    leader = []
    for _ in range(9):
        leader.append(doing(fight, policy)[2])
        fight.arena.step([[*policy.act(fight.state())[0], 0]])
    assert leader == ["FormUp"] * 7 + ["GotoObjective"] * 2


def test_an_agent_without_a_squad_waits_for_nobody():
    fight = Fight("1.1.......1.....+.*.#2\n................#...+.", mode="control")
    assert "FormUp" not in doing(fight, UtilityPolicy([*ACTIONS, FormUp(weight=2)]))


@pytest.mark.parametrize(("enemies", "expected"), [("222", "StandOff"), ("2..", "Engage")])
def test_an_agent_ahead_of_its_allies_keeps_away_from_a_stronger_enemy(enemies, expected):
    fight = Fight(f"1.......1...{enemies}")
    assert doing(fight, UtilityPolicy([*ACTIONS, StandOff()]))[1] == expected


@pytest.mark.parametrize(("held", "points"), [("22", 1), ("..", 2)])
def test_more_are_sent_to_a_point_than_hold_it(held, points):
    """Two points are near. The team splits between them only if they are empty."""
    drawing = f"1.....*{held}......2\n1...............\n1...............\n1.....*{held}......."
    fight = Fight(drawing, mode="control", vision="full", objective={"radius": 1})
    policy = GoapPolicy(doctrine=Doctrine(superiority=2, prize=100, patrols=4, vicinity=2))
    orders, _, _ = policy._orders(fight.state())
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

"""How the tricks fight, by their shared parameters."""

import pytest
from staging import SKILLS, Fight

from fogline.baselines.gauntlet import Camper


def chooses(fight, text, **style):
    return Camper(**style).act(fight.state())[0, 0] == fight.action(0, text)


@pytest.mark.parametrize(
    ("heavy", "facing", "skill"), [(0, "E", "jab"), (1, "W", "jab"), (1, "E", "slam"), (2, "W", "slam")]
)
def test_the_heavy_blow_is_for_no_enemy_for_a_back_or_for_all(heavy, facing, skill):
    assert chooses(Fight("12", units={"facing": ["E", facing]}), skill, heavy=heavy)


@pytest.mark.parametrize(("focus", "target"), [(0, 0), (1, 1)])
def test_focus_picks_the_weakest_and_not_the_nearest(focus, target):
    fight = Fight("1..2.2", units={"kit": "ranger", "health": [100, 100, 30]})
    assert chooses(fight, f"shot {target}", focus=focus)


@pytest.mark.parametrize(("parries", "skill"), [(0, "jab"), (1, "bash")])
def test_a_parry_answers_a_wind_up(parries, skill):
    fight = Fight("12")
    fight.play("idle", "slam")
    assert chooses(fight, skill, parries=parries)


@pytest.mark.parametrize("thrift", [0, 1])
def test_thrift_forgoes_a_weak_attack_between_blows(thrift):
    fight = Fight("12", units={"mana": 0}, skills=SKILLS | {"jab": SKILLS["jab"] | {"cooldown": 4}})
    fight.play("jab")
    assert chooses(fight, "bash", thrift=thrift) != thrift


@pytest.mark.parametrize(("mends", "health", "heals"), [(1, 60, True), (1, 90, False), (0, 60, False)])
def test_a_mender_heals_a_wound_that_wastes_nothing(mends, health, heals):
    fight = Fight("11............2", units={"kit": "ranger", "health": [100, health, 100]})
    assert chooses(fight, "mend 1", mends=mends) == heals


@pytest.mark.parametrize(("health", "drinks"), [(70, True), (71, False)])
def test_a_potion_is_drunk_once_none_of_it_is_wasted(health, drinks):
    assert chooses(Fight("12", units={"health": health}), "potion") == drinks

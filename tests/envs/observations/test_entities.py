"""The `entities` observation, in staged fights."""

import numpy as np
import pytest
from staging import BACKENDS, Fight

from fogline.envs.observations import fields

pytestmark = pytest.mark.parametrize("backend", BACKENDS)
PARTS = {"me": fields.ME, "units": fields.UNITS, "objectives": fields.OBJECTIVES, "skills": fields.SKILLS}
CASTER = 4


def staged(drawing, backend, **settings):
    return Fight(drawing, backend, options={"observation": "entities"}, **settings)


def read(fight, key, names, row=..., unit=0):
    """The integers behind some fields: a list with a value for each, or just that of a single one."""
    integers = np.rint(fight.last.observations[key][0, unit] / PARTS[key].scale).astype(int)
    values = [integers[row, fight.arena.layout[f"{key}.{name}"]].tolist() for name in names.split()]
    return values if len(values) > 1 else values[0]


def test_the_rows_are_the_enemy_slots_the_caster_the_ally_slots_and_then_the_others(backend):
    fight = staged("11111.22222", backend, vision="full")
    assert read(fight, "units", "dx") == [6, 7, 8, 9, 0, 1, 2, 3, 10, 4]
    assert read(fight, "units", "enemy") == [1, 1, 1, 1, 0, 0, 0, 0, 1, 0]
    assert read(fight, "units", "dx", unit=5) == [-2, -3, -4, -5, 0, 1, 2, 3, -6, 4]


def test_unequal_teams_have_as_many_rows_and_leave_the_spare_ones_empty(backend):
    fight = staged("1.222222", backend, vision="full")
    assert read(fight, "units", "present") == [1, 1, 1, 1, 1, 0, 0, 0, 1, 1]
    assert read(fight, "units", "present", unit=1) == [1, 0, 0, 0, 1, 1, 1, 1, 1, 1]
    assert not fight.last.observations["units"][0, 0, 5:8].any()


def test_an_enemy_is_remembered_behind_those_in_sight_until_it_is_forgotten(backend):
    fight = staged("2....1...2", backend, sight={"memory": 3}, units={"facing": ["E", "E", "N"]})
    assert read(fight, "units", "present dx facing_x facing_y exposed clear", 0) == [1, 4, 0, -1, 0, 1]
    fight.play("face W", times=2)
    assert read(fight, "units", "dx visible age facing_x", 0) == [-5, 1, 0, 1]
    assert read(fight, "units", "dx visible age facing_y clear", 1) == [4, 0, 2, -1, 0]
    fight.play(times=2)
    assert not fight.last.observations["units"][0, 0, 1].any()


def test_under_private_sight_an_ally_is_remembered_and_its_pain_is_not_felt(backend):
    fight = staged("1...12", backend, vision="private")
    fight.play("idle", "idle", "jab")
    assert read(fight, "units", "visible health hurt", 5) == [1, 90, 0]
    assert read(fight, "units", "hurt", CASTER, unit=1) == 10
    fight.play("face W", "idle", "jab", times=2)
    assert read(fight, "units", "present visible age dx health", 5) == [1, 0, 2, 4, 90]


def test_allies_show_their_roles_wind_ups_and_targets_and_enemies_who_aims_at_them(backend):
    fight = staged("1.12\n...2", backend, units={"kit": ["ranger", "brawler", "brawler", "brawler"]})
    fight.play("shot", "slam", "slam")
    assert read(fight, "units", "guard archer windup target_dx target_dy", 5) == [1, 0, 2, 1, 0]
    assert read(fight, "units", "guard archer windup target_dx", CASTER) == [0, 1, 1, 3]
    assert read(fight, "units", "attackers incoming", slice(2)) == [[2, 0], [48, 0]]
    assert read(fight, "units", "attackers incoming", 5) == [1, 40]
    assert [read(fight, "units", "threat", 0, unit) for unit in (0, 1)] == [0, 40]


def test_every_enemy_shows_the_cooldowns_that_were_seen(backend):
    fight = staged("212", backend)
    fight.play("idle", "shield", "slam")
    fight.play()
    assert read(fight, "units", "cooldown_3 cooldown_1", slice(2)) == [[4, 0], [0, 5]]
    assert read(fight, "units", "block windup", slice(2)) == [fight.block[1:], fight.windup[1:]]


def test_skills_say_what_they_do_and_whether_they_are_ready(backend):
    fight = staged("12", backend, units={"kit": ["brawler", "ranger"], "mana": 10})
    assert read(fight, "skills", "damage cost windup cooldown", 1) == [40, 20, 2, 6]
    assert read(fight, "skills", "stun block at_self") == [[0, 0, 2, 0], [0, 0, 0, 3], [0, 0, 0, 1]]
    assert read(fight, "skills", "range heal at_ally", unit=1) == [[5, 2, 1, 3], [0, 0, 0, 25], [0, 0, 0, 1]]
    assert read(fight, "skills", "slow pierce interrupt", unit=1) == [[4, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0]]
    fight.play("bash")
    assert read(fight, "skills", "ready wait") == [[1, 0, 0, 1], fight.cooldown[0]]


def test_every_point_has_a_row_nearest_first(backend):
    fight = staged("*..*1.*..*.*.2", backend, mode="control", objective={"capture": 2, "score": 10})
    assert read(fight, "objectives", "dx path heading_x") == [[-1, 2, -4, 5, 7], [1, 2, 4, 5, 7], [-1, 1, -1, 1, 1]]
    fight.play(times=4)
    assert read(fight, "objectives", "owner") == [1, 0, 0, 0, 0]
    assert read(fight, "objectives", "owner", unit=1) == [0, 0, 0, -1, 0]
    score, share = read(fight, "me", "score score_share")
    assert share == 10 * score == read(fight, "me", "rival_share", unit=1) > 0


def test_me_has_what_a_unit_did_and_the_dead_observe_no_rows(backend):
    fight = staged("12.2", backend, units={"health": [100, 10, 100]})
    fight.play("jab", "jab")
    assert read(fight, "me", "health hurt dealt kills max_health max_mana tick") == [90, 10, 10, 1, 100, 50, 1]
    assert read(fight, "me", "alive guard dealt allies enemies", unit=1) == [0, 1, 0, 1, 1]
    assert not any(fight.last.observations[key][0, 1].any() for key in ("units", "objectives", "skills"))
    assert read(fight, "units", "dx present", slice(2)) == [[3, 0], [1, 0]]


def test_the_rows_follow_the_target_slots_and_the_skills(backend):
    kits = {"mage": {"skills": ["jab", "slam", "bash", "shield", "shot", "lance"]}, "pawn": {"skills": ["jab"]}}
    fight = staged("111.222", backend, vision="full", target_slots=2, kits=kits, units={"kit": ["mage", "pawn"] * 3})
    assert read(fight, "units", "dx") == [4, 5, 0, 1, 6, 2]
    assert not np.any(read(fight, "units", "guard blade archer mender hurt"))
    assert read(fight, "skills", "ready range") == [[1] * 6, [1, 1, 1, 0, 5, 2]]
    assert read(fight, "skills", "ready", unit=1) == [1, 0, 0, 0, 0, 0]
    assert not fight.last.observations["skills"][0, 1, 1:].any()


def test_an_area_threatens_whoever_stands_in_it(backend):
    skills = {"blast": {"target": "enemy", "range": 5, "windup": 3, "damage": 100, "area": 1}}
    fight = staged("111..2", backend, vision="full", kits={"mage": {"skills": ["blast"]}}, skills=skills)
    fight.play("idle", "idle", "idle", "blast")
    assert [read(fight, "units", "threat", 0, unit) for unit in range(3)] == [0, 100, 100]
    assert read(fight, "units", "incoming attackers", slice(4, 7)) == [[0, 100, 100], [0, 1, 1]]
    fight.play("idle", "idle", "run E", times=2)
    assert [read(fight, "units", "threat", 0, unit) for unit in range(3)] == [0, 100, 0]
    assert read(fight, "units", "target_dx", 0) == -3


def test_several_kills_at_once_stay_within_the_space(backend):
    skills = {"nova": {"target": "self", "damage": 100, "area": 1}}
    fight = staged("212.2", backend, kits={"mage": {"skills": ["nova"]}}, skills=skills)
    fight.play("nova")
    assert (fight.state().me.kills[0, 0], read(fight, "me", "kills dealt")) == (2, [1, 200])

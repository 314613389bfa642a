"""Staged fights for areas, pushes, dashes, leech and critical hits, alone and in the pairs that interact."""

import numpy as np
import pytest
from staging import BACKENDS, scenario_on

from fogline import envs
from fogline.envs.actions import CAST

BLAST = {"blast": {"damage": 20, "area": 1}}
SHIELD = {"shield": {"target": "self", "range": 0, "block": 3}}
SURE = {"chance": 100, "percent": 300}


def test_an_area_hits_all_enemies_near_its_cell_and_no_ally(staged):
    fight = staged("....1..\n1...22.\n.....2.\n......2", BLAST, units={"facing": "E"})
    fight.play("idle", "blast")
    assert fight.health == [100, 100, 80, 80, 80, 100]  # and nobody from behind
    assert fight.dealt[1] == 60
    assert fight.told(0, "combat")[0] == {
        **{"caster": 1, "target": -1, "kit": 0, "skill": 0, "damage": 60, "heal": 0},
        **{"behind": 0, "blocked": 0, "fatal": 0, "critical": 0, "aim_x": 4, "aim_y": 1},
    }


def test_an_area_lands_where_it_was_aimed(staged):
    fight = staged("1...2...\n........\n........\n....2...", {"blast": {"damage": 20, "area": 1, "windup": 2}})
    fight.play("blast")
    assert (fight.told(1, "sighting")[0]["aim_x"], fight.told(1, "sighting")[0]["aim_y"]) == (4, 0)
    fight.play("idle", "run E", "run N", times=2)
    assert fight.health == [100, 100, 80]


def test_an_area_lands_though_its_target_has_died(staged):
    skills = {"blast": {"damage": 20, "area": 1, "windup": 1}, "kill": {"damage": 100}}
    fight = staged("1..22\n1....", skills)
    fight.play("blast", "kill")
    fight.play()
    assert fight.health == [100, 100, 0, 80]


def test_a_wall_shelters_from_an_area(staged):
    fight = staged("1..2#2\n...2..", {"blast": {"damage": 20, "area": 2}})
    fight.play("blast")
    assert fight.health == [100, 80, 100, 80]


def test_an_interrupted_area_never_lands(staged):
    fight = staged("1..2", {"blast": {"damage": 20, "area": 1, "windup": 2}, "kick": {"interrupt": True}})
    fight.play("blast", "kick")
    assert fight.aim_x == [-1, -1]
    fight.play(times=3)
    assert fight.health == [100, 100]


def test_areas_around_the_caster_harm_enemies_or_help_allies(staged):
    around = {"target": "self", "range": 0, "area": 1}
    skills = {
        "nova": around | {"damage": 10},
        "hymn": around | {"heal": 5},
        "fumes": around | {"status": "poisoned", "affects": "enemies"},
    }
    fight = staged("112.2\n....1", skills, units={"health": 50})
    fight.play("idle", "nova")
    assert fight.health == [50, 50, 50, 40, 50]
    fight.play("idle", "hymn")
    assert fight.health == [55, 55, 50, 40, 50]
    fight.play("idle", "fumes")
    assert [bool(fight.holds(unit)) for unit in range(5)] == [False, False, False, True, False]


def test_a_block_stops_an_areas_push_and_status_from_any_side(staged):
    skills = {"blast": {"damage": 20, "area": 1, "push": 1, "status": "poisoned"}} | SHIELD
    fight = staged("1..2..\n...2..\n......", skills, units={"facing": "E"})
    fight.play("blast", "shield")
    assert (fight.health, fight.cells[1:]) == ([100, 95, 80], [(3, 0), (3, 2)])
    assert (fight.holds(1), fight.holds(2)) == ({}, {"poisoned": 3})


def test_an_unseen_area_is_felt_as_a_sum_and_its_caster_feels_unseen_victims(staged):
    fight = staged("1.....222", {"blast": {"damage": 20, "area": 2}}, units={"facing": "E"})
    fight.play("blast")
    assert sorted(fight.told(0, "sighting")) == [0, 1, 2]
    assert fight.told(0, "hit")[0]["dealt"] == 60
    felt = [(row["caster"], row["target"], row["damage"], row["aim_x"]) for row in fight.told(1, "combat").values()]
    assert felt == [(-1, unit, 20, -1) for unit in (1, 2, 3)]


@pytest.mark.parametrize(
    ("row", "push", "end"),
    [
        ("1.2.....", 3, 5),
        ("1.2..#..", 3, 4),
        ("1.2.o...", 3, 3),
        ("1.2..+..", 3, 4),
        ("1.2.2...", 3, 3),
        ("1.2.", 3, 3),
        ("1.....2.", -2, 4),
        ("1...2...", -8, 1),
    ],
)
def test_a_push_goes_as_far_as_the_way_is_free(staged, row, push, end):
    fight = staged(f"{row}\n{'.' * len(row)}", {"gust": {"push": push}})
    fight.play("gust")
    assert (fight.cells[1], fight.facing[1]) == ((end, 0), 6)


def test_a_push_keeps_to_its_line(staged):
    fight = staged("1......\n..2....\n.......\n.......", {"gust": {"push": 4}})
    fight.play("gust")
    assert fight.cells[1] == (6, 3)


def test_pushes_add_up(staged):
    fight = staged("1.2.1\n.....", {"gust": {"push": 2}, "puff": {"push": 1}}, units={"facing": ["E", "W", "W"]})
    fight.play("gust", "gust")
    assert fight.cells[2] == (2, 0)
    fight.play("gust", "puff")
    assert fight.cells[2] == (3, 0)


def test_an_area_pushes_from_its_centre_and_pulls_onto_it(staged):
    skills = {"burst": {"area": 1, "push": 1}, "vortex": {"area": 2, "push": -5, "windup": 1}}
    fight = staged(".......\n...2...\n1..2...\n.......", skills)
    fight.play("burst")
    assert fight.cells[1:] == [(3, 0), (4, 2)]  # The one at the centre goes away from the caster.
    fight.play("vortex", "run E")
    fight.play()
    assert (3, 0) in fight.cells[1:]


def test_a_pushed_caster_goes_on_winding_up_but_may_be_out_of_range(staged):
    skills = {"slam": {"range": 1, "damage": 30, "windup": 1}, "puff": {"push": 1}, "gust": {"push": 2}}
    for answer, health in (("puff", 70), ("gust", 100)):
        fight = staged("...12", skills)
        fight.play("slam", answer)
        fight.play()
        assert fight.health == [100, health]


def test_an_ally_can_be_pulled_through_its_own_block(staged):
    fight = staged("1...1..2", {"rescue": {"target": "ally", "push": -2, "block": 2}})
    fight.play("rescue 1")
    assert fight.x == [0, 2, 7]


@pytest.mark.parametrize(("dash", "end"), [(2, 4), (8, 5), (-1, 1), (-5, 0)])
def test_a_dash_ends_beside_the_target_at_most(staged, dash, end):
    fight = staged("..1...2..", {"blink": {"damage": 8, "dash": dash}})
    fight.play("blink")
    assert (fight.x, fight.health) == ([end, 6], [100, 92])


def test_a_dash_on_oneself_goes_the_way_one_faces(staged):
    fight = staged("1...2\n.....\n.....", {"roll": {"target": "self", "range": 0, "dash": 2}}, units={"facing": "SE"})
    fight.play("roll")
    assert fight.cells[0] == (2, 2)


def test_a_skill_that_misses_brings_no_dash(staged):
    fight = staged("1.2...", {"leap": {"range": 2, "windup": 1, "dash": 2}})
    fight.play("leap", "run E")
    fight.play("idle", "run E")
    assert fight.x == [0, 4]


def test_a_charge_follows_the_unit_that_it_pushes(staged):
    fight = staged("1..2....", {"charge": {"dash": 3, "push": 2}})
    fight.play("charge")
    assert fight.x == [2, 5]


def test_a_leap_goes_toward_the_cell_of_its_area(staged):
    fight = staged("1...2\n.....\n.....", {"leap": {"area": 1, "damage": 5, "dash": 6, "windup": 1}})
    fight.play("leap", "run S")
    fight.play("idle", "run S")
    assert (fight.cells, fight.health) == ([(3, 0), (4, 2)], [100, 100])


def test_a_rooted_unit_cannot_dash_but_can_be_pushed(staged):
    fight = staged("..1..2", {"blink": {"damage": 8, "dash": 2}, "gust": {"push": 1}})
    fight.give(0, "rooted")
    fight.play("blink", "gust")
    assert (fight.x, fight.health) == ([1, 5], [100, 92])


def test_leech_heals_a_share_of_the_damage_that_gets_through(staged):
    fight = staged("1.22", {"drain": {"damage": 20, "leech": 50, "area": 1}} | SHIELD, units={"health": 50})
    fight.play("drain", "shield")
    assert fight.health == [50 + 2 + 10, 45, 30]


def test_leech_is_netted_with_the_ticks_damage(staged):
    fight = staged("12", {"drain": {"damage": 20, "leech": 50}}, units={"health": 15})
    fight.play("drain", "drain")
    assert fight.health == [5, 5]


def test_a_critical_hit_multiplies_with_all_else(staged):
    fight = staged("12", {"stab": {"damage": 4, "critical": SURE, "leech": 50}}, units={"facing": "E", "health": 60})
    fight.give(0, "enraged")
    fight.give(1, "exposed")
    fight.play("stab")
    assert fight.taken[1] == 4 * 3 * 1.5 * 1.5 * 2
    assert (fight.healed[0], fight.told(0, "combat")[0]["critical"]) == (27, 1)


def test_healing_can_be_critical(staged):
    fight = staged("12", {"mend": {"target": "ally", "heal": 10, "critical": SURE}}, units={"health": 50})
    fight.play("mend")
    assert fight.health == [80, 50]


def many(drawing, backend, skill, **settings):
    """One cast by every unit, in many worlds."""
    skills = {"only": {"target": "enemy", "range": 7, **skill}}
    rules = {
        "kits": {"hero": {"skills": ["only"]}},
        "skills": skills,
        "vision": "full",
        "combat": {"back_percent": 100},
    }
    arena = envs.Arena(scenario_on(drawing, **rules, **settings), 2000, backend=backend)
    arena.reset(seed=0)
    arena.step(np.full((2000, arena.num_units), CAST))
    return arena.world


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_critical_cast_is_drawn_at_its_chance_for_each_caster_and_once_for_all_its_hits(backend):
    units = many("1.22", backend, {"damage": 10, "area": 1, "critical": {"chance": 15}}).units
    assert set(units.dealt[:, 0].tolist()) == {20, 40}
    critical = units.dealt > [20, 10, 10]
    assert critical.mean(axis=0) == pytest.approx([0.15] * 3, abs=0.025)
    assert critical[:, 1:].all(axis=1).mean() == pytest.approx(0.15**2, abs=0.012)


@pytest.mark.parametrize("backend", BACKENDS)
def test_either_of_two_who_dash_for_one_cell_may_get_it(backend):
    x = many("1.2", backend, {"dash": 1}).units.x
    assert {tuple(row) for row in x.tolist()} == {(1, 2), (0, 1)}
    assert (x[:, 0] == 1).mean() == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize("backend", BACKENDS)
def test_either_of_two_who_give_a_status_at_once_may_be_its_source(backend):
    world = many("121", backend, {"status": "sick"}, statuses={"sick": {"ticks": 2, "health": -1}})
    assert (world.statuses.source[:, 2, 0] == 0).mean() == pytest.approx(0.5, abs=0.04)

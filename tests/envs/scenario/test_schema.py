"""Scenarios as values: defaults, overriding, and the limits."""

import copy
import json
import pickle

import numpy as np
import pytest

from fogline.envs.scenario import ROLES, Kit, Scenario, Skill, load_scenario, map_pool, scenario_names
from fogline.envs.support.errors import InputError

TEAMS = [{"name": "red", "size": 1}, {"name": "blue", "size": 1, "rotation": 180}]


def tiny(**values):
    return Scenario(**{"map": "1...2", "teams": TEAMS, **values})


def test_a_map_and_teams_are_enough():
    scenario = tiny()
    assert tuple(kit.role for kit in scenario.kits.values()) == ROLES
    assert scenario.teams[0].kits == tuple(scenario.kits)
    assert {name for kit in scenario.kits.values() for name in kit.skills} == set(scenario.skills)


def test_own_kits_replace_the_stock_but_stock_names_still_work():
    scenario = tiny(
        kits={"Knight": Kit(role="guard", skills=("POKE", "poke", "poke", "smite"))},
        skills={"Poke": Skill(target="enemy", damage=1)},
        teams=[TEAMS[0], {**TEAMS[1], "kits": ["ARCHER", "knight"]}],
    )
    assert list(scenario.kits) == ["Knight", "archer"]
    assert [team.kits for team in scenario.teams] == [("Knight",), ("archer", "Knight")]
    assert scenario.kits["Knight"].skills == ("Poke", "Poke", "Poke", "smite")
    assert scenario.skills["smite"] == tiny().skills["smite"]


@pytest.mark.parametrize("name", scenario_names())
def test_copies_are_equal_and_number_their_kits_alike(name):
    scenario = load_scenario(name)
    shuffled = json.dumps(scenario.model_dump(), sort_keys=True)
    for twin in [
        pickle.loads(pickle.dumps(scenario)),
        copy.deepcopy(scenario),
        Scenario.model_validate_json(scenario.model_dump_json()),
        Scenario(**json.loads(shuffled)),
    ]:
        assert twin == scenario
        assert hash(twin) == hash(scenario)
        assert [*twin.kits, *twin.skills] == [*scenario.kits, *scenario.skills]


def test_nothing_in_a_scenario_can_be_changed():
    scenario = tiny()
    with pytest.raises(ValueError, match="frozen"):
        scenario.clock = 5
    with pytest.raises(TypeError, match="override"):
        scenario.kits["guard"] = scenario.kits["blade"]
    with pytest.raises(ValueError, match="read-only"):
        map_pool(scenario)[0].terrain[0, 1] = 1


def test_override_changes_only_what_it_names():
    duel = load_scenario("duel")
    changed = duel.override(kits={"GUARD": {"health": np.int64(777)}}, teams={"Blue": {"size": 2}}, zone=None)
    expected = duel.model_dump()
    expected["kits"]["guard"]["health"] = 777
    expected["teams"][1]["size"] = 2
    assert changed.model_dump() == {**expected, "zone": None, "name": "duel-v0+custom"}
    assert duel.kits["guard"].health != 777


def test_only_a_changed_game_gets_a_marked_name():
    duel = load_scenario("duel")
    assert duel.override(clock=duel.clock) == duel
    assert load_scenario("duel", maps="test", vision="full").name == "duel-v0"
    assert duel.override(clock=7).override(clock=8).name == "duel-v0+custom"
    assert duel.override(clock=7, name="sprint").name == "sprint"
    assert duel.override(clock=7, name="duel-v0").name == "duel-v0+custom"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"clok": 5}, "clok: unknown key 'clok' (did you mean 'clock'?)"),
        ({"sight": {"radios": 5}}, "sight.radios: unknown key 'radios' (did you mean 'radius'?)"),
        ({"clock": 0}, "clock: must be at least 1, not 0"),
        ({"clock": 2**40}, "clock: must be at most 4000"),
        ({"clock": 2.5}, "clock: must be a whole number, not 2.5"),
        ({"clock": True}, "clock: must be a number, not true"),
        ({"mode": "ctf"}, "mode: must be 'elimination', 'control' or 'raid', not 'ctf'"),
        ({"mode": "raid"}, "needs at least one objective"),
        ({"respawn": 251}, "respawn: must be at most 250"),
        ({"version": 2}, "format version 2, newer"),
        ({"name": "a\nb"}, "name: must be a name"),
        ({"kits": {"guard": {"health": 40_000}}}, "kits.guard.health: must be at most 2000, not 40000"),
        ({"kits": {"guard": {"skills": ["smite"] * 9}}}, "kits.guard.skills: must name 1 to 8 skills, not 9"),
        ({"kits": {"guard": {"skills": ["smit"] * 4}}}, "unknown skill 'smit' (did you mean 'smite'?)"),
        ({"kits": {"gaurd": {"health": 5}}}, "kits.gaurd.skills: is missing"),
        ({"kits": {f"k{i}": {"skills": ["smite"]} for i in range(1021)}}, "at most 1024 kits, not 1025"),
        ({"skills": {"smite": {"heal": 5}}}, "skills.smite.heal: is only for skills whose target is 'ally' or 'self'"),
        ({"skills": {"heal": {"stun": 5}}}, "skills.heal.stun: is only for skills whose target is 'enemy'"),
        ({"skills": {"smite": {"cooldown": 300}}}, "skills.smite.cooldown: must be at most 250"),
        ({"skills": {"smite": {"range": 9}}}, "skills.smite.range: must be at most sight.radius, 7, not 9"),
        ({"sight": {"near": 8}}, "sight.near: must be at most the sight's radius"),
        ({"zone": {"start": 9, "end": 9}}, "zone.end: must be after the zone's start"),
        ({"rewards": {"damage": 0.7, "kills": 0.2, "objective": 0.1}}, "shaping could outscore a win"),
        ({"rewards": {"outcome": float("nan")}}, "rewards.outcome: must be"),
        ({"rewards": {"damage": -0.1}}, "rewards.damage: must be at least 0"),
        ({"teams": TEAMS[:1]}, "teams: there must be 2 to 8 teams, not 1"),
        ({"teams": [{"name": f"t{i}", "size": 1} for i in range(9)]}, "2 to 8 teams, not 9"),
        ({"teams": {"red": {"size": 100}, "blue": {"size": 29}}}, "at most 128 units in all, not 129"),
        ({"teams": {"blue": {"name": "RED"}}}, "'RED' is given twice"),
        ({"teams": {"bleu": {"size": 1}}}, "unknown team 'bleu' (did you mean 'blue'?)"),
        ({"teams": {"red": {"rotation": 45}}}, "teams[0].rotation: must be 0, 90, 180 or 270"),
        ({"teams": {"red": {"kits": ["archr"]}}}, "teams[0].kits: unknown kit 'archr' (did you mean 'archer'?)"),
        ({"teams": {"red": {"spawns": [1, 2]}}}, "teams[0].spawns[0]: must be a cell [x, y], not 1"),
    ],
)
def test_bad_values_are_refused_with_place_and_cause(changes, message):
    with pytest.raises(InputError) as error:
        tiny().override(**changes)
    assert message in str(error.value)
    assert str(pickle.loads(pickle.dumps(error.value))) == str(error.value)


def test_parts_refuse_bad_values_too():
    with pytest.raises(InputError, match="damage: must be at most 2000"):
        Skill(target="enemy", damage=2001)

import json

import pytest
from staging import KITS, SKILLS, scenario_on

from fogline import envs
from fogline.cli.main import main
from fogline.training import balance


def test_a_stronger_kit_and_the_only_skill_that_hurts_stand_out():
    skills = {"jab": SKILLS["jab"]} | {name: SKILLS["shield"] | {"block": 0, "heal": 1} for name in "abc"}
    body = KITS["brawler"] | {"skills": list(skills), "potions": 0}
    kits = {"giant": body | {"health": 200}, "dwarf": body | {"health": 50}}
    found = balance(scenario_on("1.2", kits=kits, skills=skills | {"a": skills["a"] | {"cost": 50}}), "rush", 200)
    assert found.kits.low["giant"] > 0.9
    assert found.kits.high["dwarf"] < 0.1
    assert found.skills.index[0] == "jab"
    assert found.skills.low["jab"] < 0.5 < found.skills.high["jab"]
    assert abs(found.skills.worth["c"]) < 0.1


def test_the_command_prints_json(capsys):
    assert main(["balance", "duel", "--policy", "rush", "--games", "20", "--json"]) == 0
    told = json.loads(capsys.readouterr().out)
    assert set(told["kits"]) == {"guard", "blade", "archer", "mender"}
    assert any(row["worth"] > 0 for row in told["skills"].values())


def test_skills_that_only_the_second_team_has_are_measured():
    uneven = envs.load_scenario("duel").override(teams={"red": {"kits": ["mender"]}, "blue": {"kits": ["archer"]}})
    found = balance(uneven, "utility-v0", 20)
    assert set(found.skills.index) == {skill for kit in ("mender", "archer") for skill in uneven.kits[kit].skills}
    assert found.skills.worth["shot"] > 0
    assert "No kits vary" in repr(found)


def test_a_game_without_cooldowns_has_all_but_the_skills_measured():
    twins = {name: {"skills": ["jab"]} for name in ("castor", "pollux")}
    found = balance(scenario_on("1.2", kits=twins, skills={"jab": SKILLS["jab"] | {"cooldown": 0}}), "rush", 20)
    assert (len(found.kits), len(found.matchups), len(found.skills)) == (2, 2, 0)
    assert "needs a game with cooldowns" in repr(found)


@pytest.mark.parametrize("order", [("giant", "dwarf"), ("dwarf", "giant")])
def test_a_skills_worth_is_over_all_sides_that_have_it(order):
    kits = {"giant": {"health": 400, "skills": ["jab"]}, "dwarf": {"health": 20, "skills": ["jab"]}}
    teams = [{"name": name, "size": 1, "kits": [kit]} for name, kit in zip(("red", "blue"), order, strict=True)]
    game = scenario_on("1.2", kits=kits, teams=teams, skills={"jab": SKILLS["jab"] | {"cooldown": 2}})
    assert balance(game, "rush", 20).skills.worth["jab"] == pytest.approx(0.5)


def test_few_games_give_possible_scores_and_wide_intervals():
    kits = balance(three_kits(), "rush", 6, focus=[]).kits
    assert ((kits.low >= 0) & (kits.low <= kits.score) & (kits.score <= kits.high) & (kits.high <= 1)).all()
    assert (kits.high - kits.low > 0.15).all()


def three_kits(drawing="1.2", **settings):
    """Of one, two and three skills, and the fewer the stronger."""
    skills = {name: SKILLS[name] | {"cooldown": 2} for name in ("jab", "shot", "kick")}
    kits = {
        "giant": {"health": 400, "skills": ["jab"]},
        "human": {"health": 120, "skills": ["kick", "jab"]},
        "dwarf": {"health": 20, "skills": ["jab", "kick", "shot"]},
    }
    return scenario_on(drawing, kits=kits, skills=skills, **settings)


@pytest.mark.parametrize("drawing", ["1.2", "1.2\n...\n3.4"])
def test_kits_of_any_size_meet_each_other(drawing):
    found = balance(three_kits(drawing), "rush", 40)
    square = found.matchups.score.unstack()
    assert min(square.dwarf["giant"], square.dwarf["human"], square.human["giant"]) > 0.6
    assert square.giant["dwarf"] < 0.4
    if drawing == "1.2":  # Between two teams, both rows rest on the same games.
        assert square.giant["dwarf"] == pytest.approx(1 - square.dwarf["giant"])
    assert set(found.matchups.games) == {40}
    assert set(found.skills.index) == {"jab", "shot", "kick"}
    assert json.loads(found.to_json())["matchups"]["giant"]["dwarf"]["score"] == pytest.approx(square.dwarf["giant"])
    assert "against" in repr(found)


def test_only_kits_that_the_decks_allow_meet():
    teams = [{"name": "red", "size": 1, "kits": ["giant"]}, {"name": "blue", "size": 1, "kits": ["human", "dwarf"]}]
    found = balance(three_kits(teams=teams), "rush", 8)
    assert {frozenset(pair) for pair in found.matchups.index} == {
        frozenset(("giant", other)) for other in ("human", "dwarf")
    }


def test_among_three_teams_a_kit_meets_only_what_all_its_rivals_can_be_dealt():
    decks = {"red": ["giant", "dwarf"], "blue": ["human"], "green": ["human", "dwarf"]}
    teams = [{"name": name, "size": 1, "kits": deck} for name, deck in decks.items()]
    found = balance(three_kits("1.2\n.3.", teams=teams), "rush", 8)
    assert set(found.matchups.index) == {("giant", "human"), ("dwarf", "human"), ("human", "dwarf")}


def test_one_more_unit_does_not_pass_for_a_better_kit():
    twins = {name: {"skills": ["jab", "slam"]} for name in ("castor", "pollux")}
    teams = [{"name": "red", "size": [1, 3]}, {"name": "blue", "size": 2}]
    found = balance(scenario_on("1.2\n1.2\n1..", kits=twins, teams=teams), "rush", 300)
    assert (abs(found.kits.score - 0.5) < 0.07).all()
    assert abs(found.matchups.score["castor", "pollux"] - 0.5) < 0.07


def test_of_a_pool_only_the_kits_in_focus_are_played_out():
    duel = envs.load_scenario("duel", kits="test")
    found = balance(duel, "rush", 60)
    assert len(found.kits) > 50
    assert found.skills.empty
    assert found.matchups.empty
    assert json.loads(found.to_json())["matchups"] == {}
    assert len(repr(found).splitlines()) < 35
    first, second = envs.Arena(duel).rules.kit_names[:2]
    focused = balance(duel, "rush", 4, focus=[first.upper(), second])
    assert list(focused.matchups.index) == [(first, second), (second, first)]
    with pytest.raises(envs.InputError, match="unknown kit 'guard'"):
        balance(duel, "rush", focus=["guard"])

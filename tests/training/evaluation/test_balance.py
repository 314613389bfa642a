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


def test_a_scenario_in_which_no_skill_can_be_banned_is_refused():
    skills = {name: skill | {"cooldown": 0} for name, skill in SKILLS.items()}
    with pytest.raises(envs.InputError, match="has a cooldown"):
        balance(scenario_on("1.2", skills=skills), "rush", 4)

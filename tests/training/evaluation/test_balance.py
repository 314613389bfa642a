import json

from staging import KITS, SKILLS, scenario_on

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
    assert all(row["low"] <= row["worth"] <= row["high"] for row in told["skills"].values())

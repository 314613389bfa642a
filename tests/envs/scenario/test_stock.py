"""A later format version, with other kits and defaults, changes nothing that version 1 means."""

import hashlib
import json
import shutil
import tomllib
from pathlib import Path

import pytest

from fogline import envs
from fogline.envs.scenario import Kit, Scenario, Skill, load_scenario, loading, schema

SAMPLES = Path(__file__).parents[2] / "samples"
FILES = ("stock-1.toml", "duel-v0.toml")
TINY = {"map": "1...2", "teams": [{"name": "red", "size": 1}, {"name": "blue", "size": 1}]}
OWN = {
    **TINY,
    "kits": {"knight": {"role": "guard", "skills": ["poke"] * 4}},
    "skills": {"poke": {"target": "enemy"}},
    "zone": {"start": 1, "end": 2},
}
DEFAULTS = """
[defaults]
clock = 77
sight = { memory = 9, cone = 90 }
zone = { damage = 9 }
teams = { shuffle = false }
kits = { health = 55 }
skills = { cost = 1 }
"""


@pytest.fixture
def release_version_2(tmp_path, monkeypatch):
    """All that a release does to rebalance the duel: two new files, and a higher FORMAT_VERSION."""

    def release():
        folder = shutil.copytree(schema.BUILTIN, tmp_path / "builtin")
        stock, duel = ((folder / name).read_text().replace("duel-v0", "duel-v1") for name in FILES)
        (folder / "stock-2.toml").write_text(stock.replace("health = 135", "health = 500") + DEFAULTS)
        (folder / "duel-v1.toml").write_text(duel.replace("version = 1", "version = 2"))
        for module in (schema, loading):
            monkeypatch.setattr(module, "BUILTIN", folder)
            monkeypatch.setattr(module, "FORMAT_VERSION", 2)
        loading._builtin.cache_clear()

    yield release
    loading._builtin.cache_clear()


def from_file(folder, text, name="mine"):
    (folder / f"{name}.toml").write_text(text)
    return load_scenario(folder / f"{name}.toml")


def test_a_new_version_leaves_all_that_is_of_version_1_alone(release_version_2, tmp_path):
    def everything():
        replay = envs.Replay.load(SAMPLES / "replay-v1.fogreplay")
        assert replay.verify()
        return [
            load_scenario("duel-v0"),
            load_scenario("duel-v0").override(kits=OWN["kits"], skills=OWN["skills"]),
            load_scenario(SAMPLES / "scenario-v1.toml"),
            from_file(tmp_path, 'extends = "duel"'),
            from_file(tmp_path, 'version = 1\nextends = "duel"', name="duel"),
            Scenario(**TINY),
            Scenario(**OWN),
            replay.scenario,
        ]

    before = everything()
    release_version_2()
    assert load_scenario("duel").kits["guard"].health == 500
    assert everything() == before


def test_a_new_version_has_its_own_kits_defaults_and_names(release_version_2, tmp_path):
    release_version_2()
    duel = load_scenario("duel")
    assert (duel.name, duel.version, duel.sight.memory, duel.skills["strike"].cost) == ("duel-v1", 2, 9, 1)
    assert from_file(tmp_path, 'version = 2\nextends = "duel"') == duel.override(name="mine")
    assert (
        envs.Replay.load(envs.record("idle", scenario="duel", max_cycles=1).save(tmp_path / "a.fogreplay")).scenario
        == duel
    )

    own = Scenario(version=2, sight={"CONE": 45}, **OWN)
    assert (own.clock, own.sight.cone, own.sight.memory, own.zone.damage) == (77, 45, 9, 9)
    assert (own.teams[0].shuffle, own.kits["knight"].health, own.skills["poke"].cost) == (False, 55, 1)
    assert Scenario(version=2, **TINY).zone is None


def without_later_keys(values):
    """Keys that were added to version 1 after its release, each with the default that changes nothing."""
    later = {"kit_pool": "fixed", "target_slots": 4, "statuses": {}, "tiles": {}, "radio": None, "mods": ()}
    later |= dict.fromkeys(("area", "push", "dash", "leech"), 0) | dict.fromkeys(("affects", "critical", "status"))
    if not isinstance(values, dict):
        return values
    return {key: without_later_keys(value) for key, value in values.items() if (key, value) not in later.items()}


def test_the_stock_and_the_defaults_of_version_1_are_as_released():
    made = Scenario(**TINY), Scenario(**OWN), Kit(role="guard", skills=["a"] * 4), Skill(target="self")
    text = json.dumps([without_later_keys(each.model_dump()) for each in made])
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == "7802a8dfa0e4a899"
    names = tomllib.loads((schema.BUILTIN / "stock-1.toml").read_text())["scenarios"]
    assert names == {name: f"{name}-v0" for name in ("duel", "skirmish", "control", "raid", "royale", "battle")}

"""Which preset a run takes, and that the settings which it stores are those that it used."""

import re
import tomllib

import pytest
from tiny_training import UPDATE, same_weights, tiny_arguments, tiny_run

from fogline import envs
from fogline.cli.main import main
from fogline.envs.scenario import map_pool
from fogline.training import load_run, train
from fogline.training.rollouts.games import Games
from fogline.training.settings.presets import PRESETS

DUEL = envs.load_scenario("duel")
LOPSIDED = DUEL.override(teams=[DUEL.teams[0].model_dump(), DUEL.teams[1].model_dump() | {"size": 2}])
COLD = {"imitate_steps": 0}


def preset(name):
    tables = tomllib.loads(PRESETS[name].read_text())
    return {key: value for key, value in tables.items() if not isinstance(value, dict)} | tables.get("ppo", {})


@pytest.mark.parametrize(
    ("settings", "name", "has_teacher"),
    [
        ({}, "versus", True),
        ({"imitate": "goap"}, "versus", True),
        (COLD, "cold-start-alone", False),
        (COLD | {"scenario": "skirmish"}, "cold-start", False),
        (COLD | {"scenario": ["duel", "skirmish"]}, "cold-start", False),
        (COLD | {"scenario": LOPSIDED}, "cold-start-alone", False),
        (COLD | {"scenario": LOPSIDED, "seat": 1}, "cold-start", False),
        ({"opponent": "league"}, "self-play", True),
        ({"opponent": "league", **COLD}, "self-play", False),
        ({"opponent": "self"}, "self-play", False),
        ({"init": "champion", "hidden": None}, "fine-tune", False),
        ({"preset": "Cold-Start"}, "cold-start", False),
    ],
)
def test_the_preset_suits_the_start_and_its_values_are_in_force(tmp_path, settings, name, has_teacher):
    used = tiny_run(tmp_path, updates=1, **settings).config["settings"]
    assert (used["preset"], used["imitate"] is not None) == (name, has_teacher)
    values = preset(name)
    for setting in values.keys() - {"minibatch", "horizon", "hidden", "imitate", "credit", *settings}:
        assert used[setting] == values[setting]


def test_the_preset_is_printed_and_given_settings_win(tmp_path, capsys):
    entropy = preset("versus")["entropy"] + 0.125
    assert main(["train", "duel", f"--out={tmp_path}", *tiny_arguments(steps=UPDATE, entropy=entropy)]) == 0
    assert re.search(r"by the preset versus, with utility-v\d+ as its teacher", capsys.readouterr().out)
    assert load_run(tmp_path).config["settings"]["entropy"] == entropy


@pytest.mark.parametrize(
    ("scenario", "settings"),
    [
        ("duel", {}),
        ("duel", {"opponent": "league", "memory": 4}),
        ("duel", {"opponent": "self", "algo": "qmix"}),
        ("duel", {"algo": "sb3"}),
        ("duel", {"init": "champion", "hidden": None}),
        ("skirmish", {"allies": ["rush"], **COLD}),
    ],
)
def test_the_stored_settings_give_the_same_weights(tmp_path, scenario, settings):
    run = tiny_run(tmp_path / "run", scenario, updates=2, **settings)
    again = train(scenario, out=tmp_path / "again", progress=False, **run.config["settings"])
    assert again.config["settings"] == run.config["settings"]
    assert same_weights(run, again)


def test_an_object_called_league_is_a_named_opponent(tmp_path):
    opponent = envs.make_policy("random")
    opponent.name = "league"
    run = tiny_run(tmp_path, updates=1, opponent=opponent)
    used = run.config["settings"]
    assert (used["opponent"], used["preset"], used["maps"]) == ("league (object)", "versus", None)
    assert train("duel", out=run, resume=True, progress=False, opponent=opponent, steps=2 * UPDATE).steps == 2 * UPDATE


def test_the_help_has_a_dozen_settings_and_help_all_those_of_the_algorithm(capsys):
    def options(*words):
        assert main(["train", *words]) == 0
        return set(re.findall(r"^\W{1,2}--([\w-]+)", capsys.readouterr().out, re.MULTILINE))

    first, ppo, vdn = options("--help"), options("--help-all"), options("--algo", "vdn", "--help-all")
    assert 10 <= len(first) <= 16
    assert {"minutes", "opponent", "init", "algo"} < first < ppo & vdn
    assert "clip" in ppo - vdn
    assert "final-epsilon" in vdn - ppo


@pytest.mark.parametrize(("scenario", "steps"), [("duel", 2000), ("skirmish", 1001)])
def test_a_small_budget_is_met_within_a_tenth(tmp_path, scenario, steps):
    run = tiny_run(tmp_path, scenario, steps=steps, worlds=None, horizon=None, opponent="league")
    assert steps <= run.steps <= 1.1 * steps


def large():
    rows = [["."] * 64 for _ in range(64)]
    rows[1][1], rows[62][62] = "1", "2"
    return DUEL.override(name="large", map="\n".join(map("".join, rows)), zone=None)


@pytest.mark.slow
@pytest.mark.parametrize("scenario", ["battle", large()], ids=["battle", "64x64"])
def test_the_stored_number_of_maps_is_that_in_use_and_more_are_refused(tmp_path, monkeypatch, scenario):
    played, assignments = [], Games.assignments
    monkeypatch.setattr(Games, "assignments", lambda self, *given: played.append(self) or assignments(self, *given))
    small = {"opponent": "self", "worlds": 2, "steps": 1}
    count = tiny_run(tmp_path / "run", scenario, map_count=None, **small).config["settings"]["map_count"]
    assert count < 256
    assert len(set(map(id, map_pool(played[0].scenarios[0])))) == count + 1  # and the scenario's own
    with pytest.raises(envs.InputError, match=f"map_count can be at most {count} in"):
        tiny_run(tmp_path / "more", scenario, map_count=count + 1, **small)
    with pytest.raises(envs.InputError, match=f"map_count can be at most {count} in"):
        train(scenario, out=tmp_path / "run", resume=True, map_count=count + 1)


def test_a_number_of_maps_is_met_or_refused(tmp_path):
    assert tiny_run(tmp_path / "met", updates=1, maps="train", map_count=3).config["settings"]["map_count"] == 3
    with pytest.raises(envs.InputError, match="map_count=3 would have no effect"):
        tiny_run(tmp_path / "refused", map_count=3)

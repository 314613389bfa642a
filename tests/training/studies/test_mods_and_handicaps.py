"""A study plays its mods, and judges each method with the learner's own vision and radio."""

import json
import shutil
from pathlib import Path

import pytest
from sample_mods import Doom, edited_doom
from tiny_training import UPDATE

from fogline import envs
from fogline.training import load_run, load_study, study
from fogline.training.evaluation.match import Match
from fogline.training.studies.toml_file import arguments_in

SAMPLES = Path(__file__).parents[2] / "samples"
SHORT = envs.load_scenario("duel").override(name="short", clock=4, zone=None)
UNEVEN = SHORT.override(name="uneven", teams={"blue": {"kits": ["guard"]}})  # So every run is judged as red.
SMALL = {"opponent": "idle", "worlds": 2, "horizon": 4, "hidden": 8, "steps": 1}
SMALL |= {"games": 2, "points": 1, "progress": False}


def small(methods, scenario=SHORT, seeds=1, **settings):
    found = study(methods, [scenario], seeds, out="paper", **SMALL | settings)
    assert found.failures.empty, found.failures.cause.tolist()
    return found


@pytest.fixture
def played(in_process, monkeypatch):
    """For each match: the runs' folders or the bot's name, and the two sides' visions."""
    matches, play = set(), Match.play

    def noted(self, first, second, *rest):
        result = play(self, first, second, *rest)
        matches.add((Path(result.policy).name, Path(result.opponent).name, result.vision))
        return result

    monkeypatch.setattr(Match, "play", noted)
    return matches


def test_a_method_with_a_handicap_joins_a_study_and_has_columns(played):
    assert "vision" not in small({"plain": {}}).runs
    played.clear()
    handicap = {"vision": ("private", "fog"), "radio": ({"symbols": 2}, False)}
    found = small({"plain": {}, "alone": handicap})
    assert {vision for *_, vision in played} == {("private", "fog")}
    assert found.table()[["vision", "radio"]].values.tolist() == [["fog", "off"], ["private", "2"]]
    assert "In short, alone plays with private sight against shared sight, radio 2 against no radio." in repr(found)
    assert small({"alone": handicap}).runs.equals(found.runs)
    with pytest.raises(envs.InputError, match="against opponents with the vision fog, not private"):
        small({"other": {"vision": "private"}})
    with pytest.raises(envs.InputError, match=r"trained 'alone' with vision=\('private', 'fog'\)"):
        small({"alone": handicap | {"vision": ("full", "fog")}})


@pytest.mark.slow
def test_seeds_meet_as_learners_and_a_best_response_as_the_opponent(played):
    small({"alone": {}}, seeds=2, vision=("private", "full"), best_response=1)
    expected = {("seed-0", "seed-1", "private"), ("seed-0-response", "seed-0", ("full", "private"))}
    assert expected | {("seed-0", "idle-v0", ("private", "full"))} <= played
    response = load_run("paper/runs/alone/short/seed-0-response")
    assert response.config["scenario_values"]["vision"] == {"red": "full", "blue": "private"}


def test_mods_are_played_and_a_change_to_them_is_refused(in_process):
    found = small({"a": {}}, UNEVEN, mods=[Doom()])
    assert found.runs.score.tolist() == [1]
    assert "In uneven+custom, every run plays with mod Doom(team=1)." in repr(found)
    assert small({"a": {}}, UNEVEN, 2, mods="sample_mods:Doom").runs.score.tolist() == [1, 1]
    with pytest.raises(envs.InputError, match="other values"):
        small({"a": {}}, UNEVEN, mods=[Doom(0)])
    with pytest.raises(envs.InputError, match="mods whose files, state or code have changed"):
        small({"a": {}}, UNEVEN, mods=[edited_doom()])
    assert len(small({"a": {}}, UNEVEN, mods=[edited_doom()], assume_unchanged=True).runs) == 2


def test_a_method_may_only_train_with_a_mod(in_process):
    found = small({"a": {}, "b": {"train_on": [SHORT], "mods": [Doom()]}})
    assert found.runs[["mods", "held_out"]].values.tolist() == [["none", False], ["Doom(team=1)", True]]
    with pytest.raises(envs.InputError, match=r"trained 'b' with mods=.*code have changed"):
        small({"b": {"train_on": [SHORT], "mods": [edited_doom()]}})


@pytest.mark.parametrize("mods", ['"mine:Rule"', '["ctf-v0", "mine:Rule"]', '{"mine:Rule" = 1}'])
@pytest.mark.parametrize("text", ["Mods = {}\n[methods.a]", "[methods.a]\nmods = {}"])
def test_a_file_imports_a_mod_only_from_a_trusted_module(tmp_path, text, mods):
    (file := tmp_path / "study.toml").write_text(text.format(mods))
    with pytest.raises(envs.InputError, match=r"--trust mine$"):
        arguments_in(file, [])
    assert "mine:Rule" in json.dumps(arguments_in(file, ["mine"]))


def test_a_study_of_version_2_gains_a_method_with_a_handicap(in_process):
    shutil.copytree(SAMPLES / "study-v2", "paper")
    found = small({"alone": {"vision": ["private", "fog"]}}, "duel", opponent="rush", games=4, steps=UPDATE)
    assert found.runs.vision.tolist() == ["fog", "private"]


def test_a_study_of_version_3_opens():
    runs = load_study(SAMPLES / "study-v3").runs
    assert runs[["method", "vision", "radio"]].values.tolist() == [["plain", "fog", "off"], ["alone", "private", "2"]]


@pytest.mark.slow
def test_a_mod_that_no_worker_can_import_travels_to_another_process(tmp_path):
    options = SMALL | {"out": tmp_path, "processes": 1, "best_response": 1}
    for seeds in (1, 2):
        found = study({"a": {}}, [UNEVEN], seeds, mods=[edited_doom()], **options)
        assert found.runs[["score", "best_response"]].values.tolist() == [[0, 1]] * seeds

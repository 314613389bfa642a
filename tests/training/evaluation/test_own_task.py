"""A learned policy plays the task that it was trained on, unless the user names another."""

import json
import shutil
from pathlib import Path

import pytest
from adapter_rigs import face_to_face
from tiny_training import SIX_AGAINST_ONE, UPDATE, tiny_arguments, tiny_run

from fogline import envs
from fogline.cli.main import main
from fogline.training import evaluate, exploit, export, gauntlet, load_run, tournament, train

SAMPLES = Path(__file__).parents[2] / "samples"
SHORT = envs.load_scenario("control").override(name="short", clock=6)


@pytest.fixture(scope="module")
def private_run(tmp_path_factory):
    return tiny_run(tmp_path_factory.mktemp("run"), SHORT, updates=1, vision="private", evaluations=1)


def task_of(result):
    return result.scenario, result.vision


def test_every_way_to_play_a_run_takes_its_scenario_and_its_vision(private_run, tmp_path, capsys):
    checkpoint = shutil.copy(next(private_run.path.glob("checkpoints/*")), tmp_path)
    played = [evaluate(each, "idle", games=2) for each in (private_run, private_run.policy(), checkpoint)]
    played += [evaluate("idle", private_run, games=2), *tournament([private_run, "idle"], games=2).pairs]
    played.append(gauntlet(private_run, games=2).evaluations["rush-v0"])
    assert set(map(task_of, played)) == {("short", "private")}
    assert envs.record("idle", private_run).scenario == SHORT.override(vision="private")
    assert envs.live(opponent=str(private_run.path)).replay().scenario == SHORT.override(vision="private")
    assert main(["eval", str(private_run.path), "idle", "--games", "2", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["scenario"] == "short"


def test_a_run_with_a_pair_is_judged_under_it_from_both_sides(tmp_path):
    run = tiny_run(tmp_path, SHORT, updates=1, vision=("private", "fog"), radio=(False, True))
    result = evaluate(run.path, "idle", games=2)
    assert "(private sight against shared sight, no radio against radio 8)" in repr(result)
    assert result.seat is None
    assert evaluate("idle", run.path, games=2).vision == ("fog", "private")
    assert task_of(tournament([run, "idle"], games=2).pairs[0]) == ("short", "private")


@pytest.mark.slow
@pytest.mark.parametrize("radio", [(True, False), (False, True)])
def test_an_export_keeps_the_pair(tmp_path, radio):
    run = tiny_run(tmp_path / "run", SHORT, updates=1, seat=1, vision=("private", "fog"), radio=radio)
    exported, original = (evaluate(each, "idle", games=2) for each in (export(run, out=tmp_path / "a.onnx"), run))
    assert (exported.vision, exported.radio) == (("private", "fog"), original.radio)


def test_what_is_named_is_played(private_run):
    def played(scenario=None, **options):
        return task_of(evaluate(private_run, "idle", scenario, games=2, **options))

    other = face_to_face(name="other", clock=2)
    assert played(vision="fog") == ("short", "fog")
    assert played(other) == ("other", "private")
    assert played(other.override(vision="fog")) == ("other", "fog")


def test_runs_of_different_tasks_ask_for_one(private_run):
    with pytest.raises(envs.InputError, match=r"different scenarios \(short and duel-v0\): name the scenario"):
        evaluate(private_run, SAMPLES / "run-v2", games=2)
    with pytest.raises(envs.InputError, match="the visions fog and private: name one"):
        evaluate(private_run, SAMPLES / "run-v2", SHORT, games=2)
    assert evaluate(private_run, SAMPLES / "run-v2", SHORT, games=2, vision="fog").games == 2


def test_a_run_of_an_older_format_has_its_task_in_its_folder(tmp_path):
    folder = shutil.copytree(SAMPLES / "run-v2", tmp_path / "run")
    config = json.loads((folder / "config.json").read_text())
    config["scenario_values"]["vision"] = config["settings"]["vision"] = "private"
    (folder / "config.json").write_text(json.dumps(config))
    assert task_of(evaluate(folder, "idle", games=2)) == ("duel-v0", "private")


def test_training_from_it_and_against_it_keeps_its_vision(private_run, tmp_path):
    def vision(name, **settings):
        return tiny_run(tmp_path / name, updates=1, init=private_run, **settings).config["scenario_values"]["vision"]

    assert (vision("unnamed"), vision("named", vision="fog")) == ("private", "fog")
    tiny = {"steps": 1, "worlds": 2, "hidden": 16, "evaluations": 0, "threads": 1, "progress": False}
    response = exploit(private_run, games=2, out=tmp_path / "response", **tiny).run
    assert task_of(evaluate(response, "idle", games=2)) == ("short", "private")


@pytest.mark.parametrize(("seat", "team", "score"), [(0, "red", 1), (1, "blue", 0)])
def test_where_the_sides_differ_it_is_scored_in_its_own_seat(tmp_path, capsys, seat, team, score):
    settings = {"opponent": "idle", "seat": seat, "worlds": 2, "steps": 1, "evaluations": 1, "evaluation_games": 4}
    run = train(SIX_AGAINST_ONE, out=tmp_path, hidden=16, threads=1, gauntlet_games=0, **settings)
    assert f"Score against idle-v0 as {team}: {score:.3f}" in capsys.readouterr().out
    assert list(run.evaluations.score) == [score]
    result = evaluate(run, "idle", games=4)
    assert (result.seat, result.score) == (team, score)
    assert f"as {team} scores" in repr(result)
    assert evaluate("idle", run, games=4).score == evaluate(run, "idle", games=4, seat=str(1 - seat)).score == 1 - score
    assert evaluate(run, "idle", games=4, seat="all").score == evaluate(run, run, games=4).score == 0.5


def test_a_run_on_generated_maps_says_so_and_is_scored_on_the_users_map_too(tmp_path, capsys):
    (file := tmp_path / "mine.toml").write_text('extends = "duel"\nclock = 6')
    words = tiny_arguments(opponent="league", baselines="idle", steps=1, evaluations=1, evaluation_games=2)
    assert main(["train", str(file), "--out", str(tmp_path / "run"), *words]) == 0
    places = [line.partition(") on ")[2] for line in capsys.readouterr().out.splitlines() if line.startswith("Score")]
    assert places == ["its training maps, half of them generated", "the scenario's own map"]
    assert evaluate(tmp_path / "run", "idle", games=2).maps == "fixed"


def test_a_score_on_test_maps_says_if_the_weights_have_ever_trained_on_them(tmp_path, private_run):
    scenario = envs.load_scenario("duel").override(clock=4, generator={"count": 2})
    run = tiny_run(tmp_path / "run", scenario, updates=1, maps="Test")
    train(scenario, out=run, resume=True, progress=False, maps="train", steps=2 * UPDATE)
    heir = tiny_run(tmp_path / "heir", scenario, updates=1, init=run)
    for each in (run, heir):
        assert f"test maps, which {each.path} trained on" in repr(evaluate(each, "idle", games=2, maps="test"))
        assert "trained on" not in repr(evaluate(each, "idle", games=2, maps="train"))
    for _ in ("played", "resumed"):
        found = tournament({"a": "idle", "b": "random", "mine": run}, games=2, maps="test", out=tmp_path / "cup")
        assert "which mine trained on" in repr(found)
    assert "trained on" not in repr(evaluate(private_run, "idle", scenario, games=2, maps="test"))
    assert load_run(run).config["settings"]["maps"] == "train"


@pytest.mark.slow  # test_exporting.py has the same for the champion.
def test_an_export_plays_the_task_of_its_run(private_run, tmp_path):
    pytest.importorskip("onnxscript")
    path = export(private_run, tmp_path / "a.onnx")
    original, exported = (evaluate(each, "rush", games=4) for each in (private_run, path))
    assert task_of(exported) == task_of(original)
    assert exported.ticks.tolist() == original.ticks.tolist()

import importlib.metadata
import json
import shutil
from pathlib import Path

import pytest
from filelock import FileLock
from tiny_training import UPDATE, same_weights, tiny_arguments, tiny_run, torch

from fogline import envs
from fogline.agents.checkpoint import read_tensors
from fogline.cli.main import main
from fogline.envs.errors import InputError
from fogline.training import load_run, runs, train
from fogline.training.demo import Args, demo

LEAGUE = {"opponent": "league", "baselines": ("rush",), "snapshot_every": 2, "max_cycles": 10}


def saved_state(folder):
    return read_tensors(folder / runs.STATE, "fogline-training-state", runs.VERSION)


@pytest.mark.parametrize("algo", ["ppo", "sb3"])
def test_both_back_ends_give_identical_weights_and_another_seed_does_not(tmp_path, algo):
    a, b, c = (
        tiny_run(tmp_path / f"{backend}{seed}", algo=algo, updates=8, backend=backend, seed=seed)
        for backend, seed in (("numba", 0), ("numpy", 0), ("numba", 1))
    )
    assert a.history.games.sum() > 0
    assert same_weights(a, b)
    assert not same_weights(a, c)


def test_a_run_folder_holds_everything_and_is_a_policy(tmp_path):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    run = tiny_run(tmp_path / "é run", updates=4, evaluations=2, evaluation_games=4, seed=3)
    assert run.config["scenario"] == "duel-v0"
    assert run.config["settings"]["seed"] == 3
    assert run.config["versions"]["torch"] == importlib.metadata.version("torch")
    assert list(run.evaluations.steps) == [2 * UPDATE, 4 * UPDATE]
    assert same_weights(run, max((run.path / runs.CHECKPOINTS).iterdir()))
    assert (run.path / runs.CURVE).read_bytes().startswith(b"\x89PNG")
    log = EventAccumulator(str(run.path / runs.TENSORBOARD)).Reload()
    assert [event.value for event in log.Scalars("train/entropy")] == pytest.approx(list(run.history.entropy))
    assert [event.value for event in log.Scalars("evaluation/rush-v0")] == list(run.evaluations.score)
    assert hasattr(envs.make_policy(run), "explain")
    assert same_weights(run, tiny_run(tmp_path / "unwatched", updates=4, seed=3))


@pytest.mark.parametrize("settings", [{"critic": "state", "memory": 4}, {"algo": "sb3", "optimizer": "adam"}])
def test_resuming_restores_weights_optimiser_league_ratings_and_counters(tmp_path, settings):
    first = tiny_run(tmp_path, updates=5, **LEAGUE, **settings)
    (record, tensors), history = saved_state(tmp_path), first.history
    assert len(record["league"]["networks"]) == 3
    assert any(key.startswith("optimizer.") for key in tensors)

    train("duel", out=tmp_path, resume=True, progress=False)  # The budget is spent, so this saves what it loaded.
    record_after, tensors_after = saved_state(tmp_path)
    assert record_after == record
    assert tensors_after.keys() == tensors.keys()
    assert all(torch.equal(tensors[key], tensors_after[key]) for key in tensors if not key.startswith("league.self."))

    longer = train("duel", out=tmp_path, resume=True, progress=False, steps=7 * UPDATE)
    assert longer.history.iloc[:5].equals(history)
    assert list(longer.history.steps) == [UPDATE * n for n in range(1, 8)]
    counts = [(key, value) for key, value in saved_state(tmp_path)[1].items() if key.endswith(".step")]
    assert counts
    assert all(value > tensors[key] for key, value in counts)


def test_a_run_of_the_first_format_resumes(tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "samples" / "run-v1", tmp_path / "run")
    assert train("duel", out=tmp_path / "run", resume=True, progress=False, steps=2 * UPDATE).steps == 2 * UPDATE
    config = tmp_path / "run" / runs.CONFIG
    config.write_text(json.dumps(json.loads(config.read_text()) | {"version": 2}))
    with pytest.raises(InputError, match="format version 2"):
        load_run(tmp_path / "run")


def test_an_existing_run_is_never_overwritten(tmp_path):
    tiny_run(tmp_path / "run")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file() and path.name != ".lock"}
    for scenario, options, cause in [
        ("duel", {}, "already holds a run"),
        ("skirmish", {"resume": True}, "is a run of duel-v0"),
        ("duel", {"resume": True, "hidden": 32}, "hidden=16"),
    ]:
        with pytest.raises(InputError, match=cause):
            train(scenario, out=tmp_path / "run", **options)
    with pytest.raises(InputError, match="not empty"):
        tiny_run(tmp_path)
    with FileLock(tmp_path / "run" / ".lock"), pytest.raises(InputError, match="another process"):
        train("duel", out=tmp_path / "run", resume=True)
    assert all(path.read_bytes() == content for path, content in before.items())


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"opponent": "utilty"}, "unknown policy"),
        ({"algo": "dqn"}, "unknown algo"),
        ({"epocs": 2}, "did you mean 'epochs'"),
        ({"steps": 0}, "steps must be"),
        ({"minutes": 1}, "not both"),
        ({"steps": None, "minutes": float("nan")}, "minutes must be"),
        ({"gamma": 2}, "from 0 to 1"),
        ({"algo": "sb3", "memory": 8}, "needs the ppo algorithm"),
        ({"seat": 2}, "seat must be"),
        ({"device": "abacus"}, "device 'abacus'"),
        ({"backend": "jax"}, "unknown backend"),
        ({"init": "nowhere"}, "no checkpoint at nowhere"),
        ({"resume": True}, "no training run"),
        ({"ray": "no address"}, "Ray address|needs ray"),
        ({"worlds": 10**9}, "memory"),
    ],
)
def test_bad_settings_are_refused_and_leave_nothing_in_the_way(tmp_path, settings, cause):
    with pytest.raises(InputError, match=cause):
        tiny_run(tmp_path, **settings)
    assert not [path for path in tmp_path.iterdir() if path.name != ".lock"]


def test_init_carries_weights_to_another_scenario_and_can_add_memory(tmp_path):
    source = tiny_run(tmp_path / "duel")
    still = {"updates": 1, "learning_rate": 1e-30, "init": source}
    assert same_weights(source, tiny_run(tmp_path / "control", "control", **still), tolerance=1e-20)
    assert same_weights(source, tiny_run(tmp_path / "memory", memory=4, **still), tolerance=1e-20)
    with pytest.raises(InputError, match=r"duel does not fit.*--hidden 16"):
        tiny_run(tmp_path / "wide", hidden=32, **still)


def test_the_commands_train_resume_and_exploit(tmp_path, capsys):
    out = str(tmp_path / "run")
    assert main(["train", "duel", "--out", out, *tiny_arguments(steps=UPDATE)]) == 0
    assert main(["train", "duel", "--out", out, *tiny_arguments(steps=UPDATE)]) == 2
    assert main(["train", "duel", "--out", out, "--resume", "--steps", str(2 * UPDATE)]) == 0
    assert load_run(out).steps == 2 * UPDATE
    assert main(["train", "duel", "--out", out, "--resume", "--opponent", "utility"]) == 2  # Though it is the default.
    capsys.readouterr()
    settings = tiny_arguments(steps=UPDATE)[2:]
    assert main(["exploit", out, "--games", "6", "--json", "--out", str(tmp_path / "response"), *settings]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["games"] == 6
    assert found["low"] <= found["score"] <= found["high"]
    assert load_run(found["run"]).config["settings"]["opponent"] == out


@pytest.mark.slow
def test_the_demo_can_be_run_twice(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    first, second = (demo(Args(minutes=0.001, games=4)) for _ in range(2))
    assert first.path != second.path
    assert (first.path / "match.gif").read_bytes().startswith(b"GIF")
    assert capsys.readouterr().out.count("95%") == 6

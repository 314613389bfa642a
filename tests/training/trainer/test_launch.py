import gc
import importlib.metadata
import json
import re
import weakref
from pathlib import Path

import numpy as np
import pytest
from filelock import FileLock
from tiny_training import UPDATE, same_weights, tiny_arguments, tiny_run, torch
from watched_training import watched

from fogline import envs
from fogline.agents.checkpoint import load_checkpoint, read_tensors
from fogline.cli.main import main
from fogline.envs.observations.layout import scales_of
from fogline.envs.support.errors import InputError
from fogline.training import exploit, load_run, train
from fogline.training.demo import OPPONENTS, Args, demo
from fogline.training.runs.folder import CHECKPOINTS, CURVE, STATE, TENSORBOARD, VERSION

LEAGUE = {"opponent": "league", "baselines": ("rush",), "snapshot_every": 2, "max_cycles": 10}


def saved_state(folder):
    return read_tensors(folder / STATE, "fogline-training-state", VERSION)


@pytest.mark.parametrize("algo", ["ppo", "sb3"])
def test_both_back_ends_give_identical_weights_and_another_seed_does_not(tmp_path, algo):
    a, b, c = (
        tiny_run(tmp_path / f"{backend}{seed}", algo=algo, updates=8, backend=backend, seed=seed)
        for backend, seed in (("numba", 0), ("numpy", 0), ("numba", 1))
    )
    assert a.history.games.sum() > 0
    assert same_weights(a, b)
    assert not same_weights(a, c)


@pytest.mark.parametrize(
    ("settings", "tallied"),
    [({}, True), ({"network": "entity"}, True), ({"network": "mlp"}, False), ({"blind": True}, False)],
)
def test_the_critic_of_team_and_entity_reads_the_tallies(tmp_path, settings, tallied):
    tiny_run(tmp_path, updates=1, **settings)
    assert any(key.startswith("algorithm.critic.") for key in saved_state(tmp_path)[1]) == tallied


def test_bfloat16_holds_only_while_it_collects_and_learns(tmp_path):
    seen = []
    rounded = tiny_run(
        tmp_path / "a", precision="bfloat16", callback=lambda row: seen.append(row["network"].products.precision)
    )
    assert set(seen) == {torch.float32}
    assert not same_weights(rounded, tiny_run(tmp_path / "b", precision="float32"))


def test_a_run_folder_holds_everything_and_is_a_policy(tmp_path):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    run = tiny_run(tmp_path / "é run", updates=4, evaluations=2, evaluation_games=4, seed=3)
    assert run.config["scenario"] == "duel-v0"
    assert run.config["settings"]["seed"] == 3
    assert run.config["versions"]["torch"] == importlib.metadata.version("torch")
    assert list(run.evaluations.steps) == [2 * UPDATE, 4 * UPDATE]
    assert same_weights(run, max((run.path / CHECKPOINTS).iterdir()))
    assert (run.path / CURVE).read_bytes().startswith(b"\x89PNG")
    log = EventAccumulator(str(run.path / TENSORBOARD)).Reload()
    assert [event.value for event in log.Scalars("train/entropy")] == pytest.approx(list(run.history.entropy))
    assert [event.value for event in log.Scalars("evaluation/rush-v0")] == list(run.evaluations.score)
    assert hasattr(envs.make_policy(run), "explain")
    assert same_weights(run, tiny_run(tmp_path / "unwatched", updates=4, seed=3))


@pytest.mark.parametrize("settings", [{"critic": "state", "memory": 4}, {"algo": "sb3", "optimizer": "adam"}])
def test_resuming_restores_weights_optimiser_league_ratings_and_counters(tmp_path, settings):
    first = tiny_run(tmp_path, updates=8, **LEAGUE, **settings)
    (record, tensors), history = saved_state(tmp_path), first.history
    assert len(record["league"]["networks"]) >= 3
    assert any(key.startswith("optimizer.") for key in tensors)

    train("duel", out=tmp_path, resume=True, progress=False)  # The budget is spent, so this saves what it loaded.
    record_after, tensors_after = saved_state(tmp_path)
    assert record_after == record
    assert tensors_after.keys() == tensors.keys()
    assert all(torch.equal(tensors[key], tensors_after[key]) for key in tensors if not key.startswith("league.self."))

    longer = train("duel", out=tmp_path, resume=True, progress=False, steps=12 * UPDATE)
    assert longer.history.iloc[: len(history)].equals(history)
    assert 12 * UPDATE <= longer.steps < 13 * UPDATE
    assert longer.history.steps.diff()[1:].between(1, 2 * UPDATE).all()  # In self-play both seats learn.
    counts = [(key, value) for key, value in saved_state(tmp_path)[1].items() if key.endswith(".step")]
    assert counts
    assert all(value > tensors[key] for key, value in counts)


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
        ({"algo": "dqn"}, "unknown algo 'dqn'.*qmix"),
        ({"epocs": 2}, "did you mean 'epochs'"),
        ({"steps": 0}, "steps must be"),
        ({"epochs": True}, "epochs cannot be True"),
        ({"epochs": 1.5}, "epochs must be"),
        ({"opponent": "league", "baselines": 3}, "policy"),
        ({"baselines": "goap"}, "would have no effect: it needs opponent='league'"),
        ({"algo": "ippo", "keep": 0.3}, "ippo has no setting 'keep'"),
        ({"preset": "versu"}, "did you mean 'versus'"),
        ({"minutes": 1}, "not both"),
        ({"steps": None, "minutes": float("nan")}, "minutes must be"),
        ({"gamma": 2}, "gamma must be less than or equal to 1, not 2"),
        ({"algo": "sb3", "memory": 8}, "needs another algorithm than sb3"),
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


def test_numpy_numbers_serve_as_settings(tmp_path):
    run = tiny_run(tmp_path, updates=1, seed=np.int64(3), gamma=np.float32(0.5))
    assert [run.config["settings"][name] for name in ("seed", "gamma")] == [3, 0.5]


@pytest.mark.parametrize("entry", ["notes.txt", "policy.safetensors", "state.safetensors", "checkpoints/1.safetensors"])
def test_a_new_run_refuses_a_folder_with_anything_in_it(tmp_path, entry):
    (tmp_path / entry).parent.mkdir(exist_ok=True)
    (tmp_path / entry).write_text("kept")
    for out, cause in ((tmp_path, "not empty"), (tmp_path / entry, "is a file")):
        with pytest.raises(InputError, match=cause):
            tiny_run(out)
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == ["kept"]


def test_a_tilde_is_the_home_folder_in_every_path(tmp_path, monkeypatch):
    home, here = tmp_path / "home", tmp_path / "here"
    home.mkdir()
    here.mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.chdir(here)
    (home / "mine.toml").write_text('extends = "duel"')
    assert main(["train", "~/mine.toml", "--out=~/r", *tiny_arguments(steps=UPDATE)]) == 0
    assert main(["train", "~/mine.toml", "--out=~/r", "--resume", f"--steps={2 * UPDATE}"]) == 0
    assert load_run("~/r").steps == 2 * UPDATE
    everywhere = {"opponent": "league", "baselines": [Path("~/r")], "init": "~/r", "imitate": Path("~/r")}
    assert tiny_run("~/second", updates=1, **everywhere).path == home / "second"
    small = {"worlds": 2, "hidden": 8, "steps": 1, "evaluations": 0, "progress": False}
    assert exploit("~/r", games=2, out="~/third", **small).run.path == home / "third"
    assert not list(here.iterdir())


def test_a_folder_named_like_a_bot_is_still_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first = tiny_run("rush", updates=1)
    assert list(tiny_run("second", updates=1, opponent=first, init="rush").league.name) == ["./rush"]


@pytest.mark.parametrize("settings", [{"algo": "sb3"}, {"algo": "ppo"}, {"algo": "ppo", "memory": 4}])
@pytest.mark.parametrize(("worlds", "horizon", "minibatch"), [(683, 3, 2048), (7, 1, 2), (3, 1, 2), (1, 1, 2)])
def test_a_minibatch_of_one_sample_never_spoils_training(tmp_path, settings, worlds, horizon, minibatch):
    steps = 2 * worlds * horizon
    run = tiny_run(tmp_path, worlds=worlds, horizon=horizon, minibatch=minibatch, steps=steps, **settings)
    assert run.steps == steps
    assert np.isfinite(run.history[["policy_loss", "value_loss", "kl"]]).all(axis=None)


def test_auto_takes_the_cpu_when_torch_has_no_kernels_for_the_gpu(tmp_path, monkeypatch, caplog):
    class OldGpu(torch.overrides.TorchFunctionMode):
        """It lends memory, and computes nothing."""

        def __torch_function__(self, function, types, args=(), kwargs=None):
            kwargs = kwargs or {}
            if any(isinstance(value, torch.Tensor) and value.is_meta for value in args):
                raise RuntimeError("CUDA error: no kernel image is available for execution on the device")
            return function(*args, **kwargs | ({"device": "meta"} if str(kwargs.get("device")) == "cuda" else {}))

    with monkeypatch.context() as patch, OldGpu():
        patch.setattr(torch.cuda, "is_available", lambda: True)
        assert tiny_run(tmp_path / "auto", updates=1).steps == UPDATE
        with pytest.raises(InputError, match=r"'cuda' cannot be used.*no kernel image"):
            tiny_run(tmp_path / "cuda", device="cuda")
    assert "Training on the CPU" in caplog.text
    assert "no kernel image" in caplog.text


def test_init_carries_weights_to_another_scenario_and_can_add_memory(tmp_path):
    source = tiny_run(tmp_path / "duel")
    still = {"updates": 1, "learning_rate": 1e-30, "init": source}
    assert same_weights(source, tiny_run(tmp_path / "control", "control", **still), tolerance=1e-20)
    assert same_weights(source, tiny_run(tmp_path / "memory", memory=4, **still), tolerance=1e-20)
    with pytest.raises(InputError, match=r"duel does not fit.*--hidden 16"):
        tiny_run(tmp_path / "wide", hidden=32, **still)


def test_a_run_records_its_scenarios_scales_and_init_converts_to_them(tmp_path):
    duel = envs.load_scenario("duel")
    giants = duel.override(kits={next(iter(duel.kits)): {"health": 1000}})
    source = tiny_run(tmp_path / "duel", max_cycles=4, network="entity")
    carried = tiny_run(tmp_path / "giants", giants, updates=1, learning_rate=1e-30, init=source)
    arena = envs.Arena(giants, 4)
    arena.reset(seed=0)
    before, after = (load_checkpoint(run)[0] for run in (source, carried))
    assert np.array_equal(after.observation.scales, scales_of(arena.rules))
    assert not same_weights(source, carried, tolerance=1e-3)
    seen = [torch.from_numpy(net.observation(arena.teams[0].world_state)[:, 0]) for net in (before, after)]
    assert before(seen[0])[0].abs().max() > 1e-3
    assert torch.allclose(before(seen[0])[0], after(seen[1])[0], atol=1e-5)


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
    assert re.findall(r"^  against (\S+) .*95%", capsys.readouterr().out, re.MULTILINE) == [*OPPONENTS] * 2


def test_a_minibatch_is_freed_without_the_garbage_collector(tmp_path):
    gc.disable()  # In a long run it seldom looks at objects as old as these.
    try:
        batches = watched(tmp_path, look=lambda _, batch: weakref.ref(batch), updates=2).batches
        assert batches
        assert not any(each() for each in batches)
    finally:
        gc.enable()

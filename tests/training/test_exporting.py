import errno
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from shapes import SHAPES, WIDE
from talk_game import Hint
from tiny_training import lively_network, tiny_run

from fogline import envs
from fogline.agents.checkpoint import save_checkpoint
from fogline.cli.main import main
from fogline.envs.observations.fields import FIXED_ROWS
from fogline.training import evaluate, export

WITHOUT_TORCH = """
import sys
sys.modules["torch"] = sys.modules["safetensors"] = None
from fogline.training import evaluate
print(evaluate(sys.argv[1], "rush", "control", games=4).ticks.tolist())
"""


def assert_plays_alike(first, second, scenario):
    ours, theirs = (envs.record(each, "rush", scenario=scenario, max_cycles=25) for each in (first, second))
    assert (ours.actions == theirs.actions).all()
    assert ours.explanations[-1][0]["value"] == pytest.approx(theirs.explanations[-1][0]["value"], abs=2e-4)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("champion", "tables"), [("champion-v1", "units objectives"), ("champion-v2", "allies enemies goals places")]
)
def test_an_export_takes_any_number_of_rows_and_reads_those_left_out_as_empty(champion, tables, tmp_path):
    session = onnxruntime.InferenceSession(export(champion, tmp_path / "policy.onnx", scenario="control"))
    vectors = np.load(tmp_path / "policy.vectors.npz")
    whole = {each.name: vectors[each.name] for each in session.get_inputs()}
    for name in (f"observation.{table}" for table in tables.split()):
        padded = np.pad(whole[name], ((0, 0), (0, FIXED_ROWS), (0, 0)))
        for rows in range(FIXED_ROWS + 2):
            emptied = padded * (np.arange(padded.shape[1]) < rows)[:, None]
            (ours, _), (theirs, _) = (session.run(None, whole | {name: each}) for each in (padded[:, :rows], emptied))
            np.testing.assert_allclose(ours, theirs, atol=1e-4, rtol=0)


def check_its_description_is_true(description, session, vectors):
    assert list(description["inputs"]) == [each.name for each in session.get_inputs()]
    assert list(description["outputs"]) == [each.name for each in session.get_outputs()]
    tables = set(description["inputs"]) - {"action_mask", "observation.book"}
    assert {f"observation.{key}" for key in description["scales"]} == tables
    at = description["layout"]["me.sight"]
    sight = vectors["observation.me"][0, at] / description["scales"]["me"][at]
    assert sight == pytest.approx(envs.load_scenario("duel").sight.radius)


@pytest.mark.slow
def test_the_champion_matches_its_vectors_at_any_batch_size_and_plays_without_torch(tmp_path):
    path = tmp_path / "champion.onnx"
    assert main(["export", "champion", "--out", str(path)]) == 0
    vectors, session = np.load(tmp_path / "champion.vectors.npz"), onnxruntime.InferenceSession(path)
    for rows in (slice(1), slice(3, 10), slice(None)):
        batch = {each.name: vectors[each.name][rows] for each in session.get_inputs()}
        logits, _ = session.run(None, batch | {"observation.book": vectors["observation.book"]})  # All rows share it.
        np.testing.assert_allclose(logits, vectors["logits"][rows], atol=1e-4, rtol=0)
    assert (vectors["logits"][~vectors["action_mask"]] == -1e9).all()
    description = json.loads((tmp_path / "champion.onnx.json").read_text())
    assert description["observation"] == "entities-v1"
    assert envs.make_policy(path).origin == description["origin"]
    check_its_description_is_true(description, session, vectors)
    assert str(Path(__file__).parents[2]).encode() not in path.read_bytes()
    assert evaluate(path, "rush", games=4).ticks.tolist() == evaluate("champion", "rush", games=4).ticks.tolist()
    for scenario in ("duel", "battle"):
        assert_plays_alike(path, "champion:duel", scenario)
    played = subprocess.run([sys.executable, "-c", WITHOUT_TORCH, path], capture_output=True, text=True, check=True)
    assert json.loads(played.stdout) == evaluate(path, "rush", "control", games=4).ticks.tolist()


@pytest.mark.parametrize(
    "spec", [{"memory": 8}, pytest.param({"kind": "mlp", "q_values": True}, marks=pytest.mark.slow)]
)
def test_memory_and_greed_are_exported(spec, tmp_path):
    save_checkpoint(saved := tmp_path / "policy.safetensors", lively_network(**spec), {})
    assert_plays_alike(export(saved, tmp_path / "policy.onnx"), saved, "skirmish")


@pytest.mark.slow
def test_the_skill_network_is_exported_for_games_of_any_shape(tmp_path):
    save_checkpoint(saved := tmp_path / "policy.safetensors", lively_network(kind="skill"), {})
    exported = export(saved, tmp_path / "policy.onnx")
    for scenario in ("duel", *SHAPES.values()):
        assert_plays_alike(exported, saved, scenario)
    description = json.loads((tmp_path / "policy.onnx.json").read_text())
    assert description["inputs"]["observation.book"]["shape"] == ["kits", "rows", 32]
    book = np.load(tmp_path / "policy.vectors.npz")["observation.book"]
    assert np.array_equal(book, envs.observations.EntitiesV1.book(envs.Arena("duel").rules))


@pytest.mark.slow
@pytest.mark.parametrize("observation", ["slots", "grid", "entities-v1"])
def test_another_network_is_exported_for_its_own_shape(observation, tmp_path):
    run = tiny_run(tmp_path / "run", WIDE, network="mlp", observation=observation, opponent="random")
    assert_plays_alike(exported := export(run, tmp_path / "policy.onnx"), run, WIDE)
    with pytest.raises(envs.InputError, match="for 8 skills a kit and 6 target slots, but duel-v0 has 4 and 4"):
        evaluate(exported, "rush", "duel", games=2)


def test_an_export_over_another_on_a_full_disk_leaves_the_old_one_whole(tmp_path, monkeypatch):
    save_checkpoint(saved := tmp_path / "policy.safetensors", lively_network(kind="mlp"), {})
    (folder := tmp_path / "out").mkdir()
    names, syncs = ["policy.onnx", "policy.onnx.json", "policy.vectors.npz"], []
    for name in names:
        (folder / name).write_text("old")

    def full_at_the_last_file(descriptor):
        syncs.append(descriptor)
        if len(syncs) == len(names):
            raise OSError(errno.ENOSPC, "No space left")

    monkeypatch.setattr(os, "fsync", full_at_the_last_file)
    with pytest.raises(OSError, match=r"No space left: '.*/policy\.onnx'"):
        export(saved, folder / "policy.onnx")
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == dict.fromkeys(names, b"old")


@pytest.mark.slow
@pytest.mark.parametrize("given", [{"memory": 4}, {"network": "entity", "algo": "vdn"}], ids=str)
def test_a_talker_is_exported_without_its_mods_code(given, tmp_path):
    run = tiny_run(tmp_path / "run", "ctf", mods=[Hint], radio={"symbols": 3}, opponent="random", updates=1, **given)
    exported = export(run.path, tmp_path / "policy.onnx")
    for name, mods in (("ctf", [Hint]), ("battle", None)):
        assert_plays_alike(exported, run, envs.load_scenario(name, radio={"symbols": 3}, mods=mods))
    assert "speech_logits" in np.load(tmp_path / "policy.vectors.npz")


def test_a_model_of_version_2_says_what_its_checkpoint_does():
    samples = Path(__file__).parents[1] / "samples"
    ours, theirs = (
        envs.record(samples / name, "rush", max_cycles=5).explanations[-1][0]
        for name in ("policy-v2.onnx", "checkpoint-v5.safetensors")
    )
    assert ours["symbol"] == theirs["symbol"]
    assert ours["symbol_probabilities"] == pytest.approx(theirs["symbol_probabilities"], abs=2e-4)


def test_a_model_of_version_1_plays():
    replay = envs.record(Path(__file__).parents[1] / "samples/policy-v1.onnx", "rush", max_cycles=3)
    assert sum(replay.explanations[2][0]["probabilities"].values()) == pytest.approx(1, abs=0.01)


def test_what_is_no_learned_policy_or_no_model_is_refused(tmp_path):
    with pytest.raises(envs.InputError, match="rush-v0 is none"):
        export("rush", tmp_path / "rush.onnx")
    with pytest.raises(envs.InputError, match=r"must end in \.onnx"):
        export("champion", tmp_path / "model.bin")
    (path := tmp_path / "other.onnx").write_bytes(b"not a model")
    with pytest.raises(envs.InputError, match="not a model from `fogline export`"):
        envs.make_policy(path)

"""A level of a learned policy, wherever a policy is named."""

import shutil

import pytest
from tiny_training import UPDATE, tiny_run

from fogline import envs
from fogline.training import evaluate, exploit, export, train
from fogline.training.identity.digests import policy_digest


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return tiny_run(tmp_path_factory.mktemp("levels") / "run", "skirmish", updates=1)


def test_a_runs_level_plays_the_runs_own_task_under_its_own_name(run):
    result = evaluate(f"{run.path}:easy", "idle", games=2)
    assert (result.policy, result.scenario) == (f"{run.path}:easy", "skirmish-v0")
    assert len({policy_digest(f"{run.path}{level}") for level in ("", ":easy", ":medium")}) == 3


def test_a_folder_whose_name_ends_in_a_level_is_that_folder(run, tmp_path):
    for name in ("a", "a:easy"):
        shutil.copytree(run.path, tmp_path / name)
    assert hasattr(envs.make_policy(f"{tmp_path / 'a'}:easy"), "network")


def test_a_run_against_a_level_resumes_against_that_level_of_its_own_copy(run, tmp_path):
    def trained(name, moves):
        shutil.copytree(run.path, original := tmp_path / f"{name}-opponent")
        tiny_run(tmp_path / name, updates=1, opponent=f"{original}:easy", imitate_steps=0)
        if moves:
            shutil.rmtree(original)
        resumed = train("duel", out=tmp_path / name, resume=True, steps=8 * UPDATE, progress=False)
        return resumed.history.value_loss.tolist()

    assert trained("stays", moves=False) == trained("moves", moves=True)


def test_a_best_response_to_a_level_starts_from_the_policy_itself(run, tmp_path):
    found = exploit(f"{run.path}:easy", games=2, out=tmp_path, steps=UPDATE, worlds=4, evaluations=0, progress=False)
    settings = found.run.config["settings"]
    assert (settings["init"], settings["opponent"]) == (str(run.path), f"{run.path}:easy")


def test_a_level_is_not_exported_as_the_policy_itself(tmp_path):
    pytest.importorskip("onnx")
    with pytest.raises(envs.InputError, match="a handicap cannot be exported"):
        export("champion:easy", tmp_path / "a.onnx")

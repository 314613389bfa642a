"""A resumed run meets the opponent that it began with, wherever the folders are."""

import shutil
import threading
from pathlib import Path

import numpy as np
import pytest
from tiny_training import UPDATE, same_weights, tiny_run

from fogline import envs
from fogline.training import exploit, load_run, train

SAMPLES = Path(__file__).parents[2] / "samples"


def resume(folder, **settings):
    return train("duel", out=folder, resume=True, progress=False, steps=load_run(folder).steps + UPDATE, **settings)


@pytest.fixture
def home(tmp_path, monkeypatch):
    """The working folder, with a run called rival."""
    shutil.copytree(SAMPLES / "run-v2", tmp_path / "home/rival")
    monkeypatch.chdir(tmp_path / "home")
    return tmp_path / "home"


@pytest.mark.parametrize(
    "settings",
    [{"opponent": "rival"}, {"opponent": "league", "baselines": "rival", "imitate": "rival", "snapshots": 0}],
)
def test_it_resumes_alike_when_moved_and_beside_another_folder_of_that_name(home, tmp_path, monkeypatch, settings):
    tiny_run("run", updates=1, **settings)
    moved = shutil.copytree(home / "run", tmp_path / "elsewhere/run")
    resume("run")
    monkeypatch.chdir(moved.parent)
    shutil.copytree(SAMPLES / "run-v3", "rival")
    shutil.rmtree(home / "rival")
    assert same_weights(resume(moved), home / "run")
    with pytest.raises(envs.InputError, match=r"rival is not what .* was trained against: leave it out"):
        resume(moved, **settings)


def test_it_may_be_named_at_its_new_place_or_at_the_one_that_it_left(home):
    tiny_run("run", updates=1, opponent="rival")
    Path("rival").rename("moved")
    for name in ("moved", "rival", "moved/policy.safetensors"):
        assert list(resume("run", opponent=name).league.name) == ["rival"]
    with pytest.raises(envs.InputError, match="cannot change"):
        resume("run", opponent=SAMPLES / "run-v3")


def test_a_best_response_is_scored_against_what_it_trained_against(home):
    tiny = {"steps": 1, "worlds": 2, "hidden": 16, "evaluations": 0, "threads": 1, "games": 4, "progress": False}
    first = exploit("rival", out="run", **tiny)
    shutil.rmtree("rival")
    assert exploit("rival", out="run", resume=True, **tiny) == first


def test_replays_are_not_copied_but_must_be_the_same(home):
    envs.record("rush", max_cycles=6).save("games/a.fogreplay")
    tiny_run("run", updates=1, opponent="phantom:games")
    Path("games").rename("moved")
    with pytest.raises(envs.InputError, match=r"cannot be found.*wherever they now are"):
        resume("run")
    assert resume("run", opponent="phantom:moved").steps == 2 * UPDATE
    envs.record("idle", max_cycles=6).save("games/a.fogreplay")
    with pytest.raises(envs.InputError, match="is not what"):
        resume("run")


def test_a_league_of_a_bot_and_a_run_resumes_by_the_command_that_began_it(home):
    settings = {"opponent": "league", "baselines": ("idle", "rival"), "snapshots": 0, "imitate": "idle"}
    tiny_run("run", updates=1, **settings)
    assert resume("run", **settings | {"imitate": "rival"}).steps == 2 * UPDATE


class Counting:
    def __init__(self, action):
        self.action, self.calls, self.lock = action, 0, threading.Lock()

    def act(self, state):
        self.calls += 1
        return np.full(state.shape, self.action)


def test_an_object_must_have_the_attributes_that_it_had(tmp_path):
    tiny_run(tmp_path, updates=1, opponent=(bot := Counting(0)), evaluations=1, evaluation_games=2)
    assert resume(tmp_path, opponent=bot).steps == 2 * UPDATE
    with pytest.raises(envs.InputError, match="opponent=Counting as an object, with other attributes"):
        resume(tmp_path, opponent=Counting(17))

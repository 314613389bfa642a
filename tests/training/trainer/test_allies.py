"""Training beside allies."""

import numpy as np
import pytest
from tiny_training import UPDATE, tiny_run

from fogline.envs import InputError
from fogline.training import train

ASKED = []  # The run plays copies of an object, so they report here.


class Ally:
    def __init__(self, name):
        self.name = name

    def act(self, state):
        ASKED.append((self.name, state.team, tuple(state.slots)))
        return np.zeros(state.shape, int)


def resume(run, **settings):
    return train("skirmish", out=run, resume=True, progress=False, steps=run.steps + UPDATE, **settings)


@pytest.mark.parametrize(("learners", "slots"), [(None, (1, 2)), (2, (2,))])
def test_allies_play_the_rest_of_the_team_and_only_learners_count(tmp_path, learners, slots):
    ASKED.clear()
    run = tiny_run(tmp_path, "skirmish", updates=2, allies=[Ally("a"), Ally("b"), "rush"], learners=learners)
    assert set(ASKED) == {("a", 0, slots), ("b", 0, slots)}
    assert run.history.steps[0] == (learners or 1) * UPDATE
    assert [run.config["settings"][name] for name in ("allies", "learners")] == [["a", "b", "rush-v0"], learners or 1]


def test_in_self_play_both_teams_have_allies(tmp_path):
    ASKED.clear()
    tiny_run(tmp_path, "skirmish", updates=2, allies=Ally("a"), opponent="self")
    assert set(ASKED) == {("a", 0, (1, 2)), ("a", 1, (1, 2))}


def test_its_evaluations_are_beside_them(tmp_path):
    def count(**settings):
        ASKED.clear()
        tiny_run(tmp_path / str(len(settings)), "skirmish", updates=1, allies=Ally("a"), **settings)
        return len(ASKED)

    assert count(evaluations=1, evaluation_games=2) > count()


def test_names_resume_by_themselves_and_may_change(tmp_path):
    run = tiny_run(tmp_path, "skirmish", updates=1, allies="utility-v0")
    assert resume(run).config["settings"]["allies"] == ["utility-v0"]
    assert resume(run, allies=["rush", "idle"]).config["settings"]["allies"] == ["rush-v0", "idle-v0"]
    assert list(run.history.steps) == [UPDATE, 2 * UPDATE, 3 * UPDATE]


def test_objects_must_be_given_again(tmp_path):
    run = tiny_run(tmp_path, "skirmish", updates=1, allies=[Ally("a"), "rush"])
    with pytest.raises(InputError, match="as an object: give it again"):
        resume(run)
    assert resume(run, allies=[Ally("a"), "rush"]).config["settings"]["allies"] == ["a", "rush-v0"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"allies": "rush", "scenario": "duel"}, "no unit to an ally"),
        ({"allies": "rush", "learners": 3}, "no unit to an ally"),
        ({"learners": 1}, "allies"),
        ({"allies": ["rush", "nobody"]}, "unknown policy"),
        ({"allies": "rush", "algo": "sb3"}, "another algorithm than sb3"),
    ],
)
def test_a_bad_team_is_refused(tmp_path, settings, cause):
    with pytest.raises(InputError, match=cause):
        tiny_run(tmp_path, **{"scenario": "skirmish"} | settings)

"""One run trains on a mixture, and is judged in several scenarios."""

import shutil
from pathlib import Path

import pytest
from tiny_training import UPDATE

from fogline import envs
from fogline.cli.main import main
from fogline.training import load_run, load_study, study
from fogline.training.studies import jobs

DUEL = envs.load_scenario("duel")
A, B = DUEL.override(clock=4), DUEL.override(clock=5)  # Both have the same name.
SEEN, UNSEEN = A.override(name="seen"), DUEL.override(name="unseen", clock=6)
SMALL = {"opponent": "idle", "worlds": 16, "horizon": 8, "minibatch": 64, "hidden": 16, "steps": UPDATE}
SMALL |= {"games": 2, "points": 1, "progress": False, "out": "paper"}

pytestmark = pytest.mark.usefixtures("in_process")


@pytest.fixture
def trainings(monkeypatch):
    """The folder of each call of `train`."""
    folders, train = [], jobs.train
    monkeypatch.setattr(jobs, "train", lambda *given, **more: folders.append(more["out"]) or train(*given, **more))
    return folders


def test_a_run_is_trained_once_however_many_scenarios_judge_it(trainings):
    methods = {"both": {}, "a": {"train_on": A}, "b": {"train_on": [B]}, "there": {"train_on": None}}
    found = study(methods, [SEEN, UNSEEN], 1, train_on=[A, B], **SMALL)
    assert found.failures.empty
    assert len(trainings) == 1 + 1 + 1 + 2
    assert load_run(trainings[0]).config["other_scenarios"][0]["clock"] == 5
    assert found.runs.held_out.tolist() == found.curves.held_out.tolist() == [0, 1, 0, 1, 1, 1, 0, 0]
    labels = [f"{A.name}, {A.name}", A.name, f"{A.name} #2", "seen", "unseen"]
    assert found.runs.train_on.unique().tolist() == labels
    assert found.table().train_on.isna().tolist() == [False] * 11 + [True]
    assert "both never trained in unseen." in repr(found)
    assert list(found.to_marl_eval()["fogline"]["unseen"]) == list(methods)


def test_a_scenario_that_is_added_judges_the_runs_that_exist(trainings):
    study({"mine": {}}, [SEEN], 2, train_on=[A, B], **SMALL)
    found = study({"mine": {}}, [UNSEEN], 2, train_on=[A, B], **SMALL)
    assert (len(trainings), len(found.runs)) == (2, 4)
    assert found.cross_play().scenario.tolist() == ["seen", "unseen"]

    for train_on, cause in (([A, A], "with other values"), ([A], "train_on="), (None, "train_on=")):
        with pytest.raises(envs.InputError, match=cause):
            study({"mine": {}}, [SEEN], 2, train_on=train_on, assume_unchanged=True, **SMALL)

    shutil.rmtree(trainings[0])
    found = study({"mine": {}}, [B.override(name="third")], 2, train_on=[A, B], **SMALL)
    assert len(trainings) == 2
    assert "no training run" in found.failures.cause.item()


def test_a_failure_counts_in_each_scenario_that_it_costs(monkeypatch):
    trial = jobs.Job._trial
    with monkeypatch.context() as broken:
        broken.setattr(jobs.Job, "_trial", lambda *given: 1 / 0 if given[-1] == SEEN else trial(*given))
        found = study({"mine": {}, "broken": {"callback": lambda row: 1 / 0}}, [SEEN, UNSEEN], 1, train_on=B, **SMALL)
    lost = [["mine", "seen"], ["broken", "seen"], ["broken", "unseen"]]
    assert found.failures[["method", "scenario"]].values.tolist() == lost
    assert study({"mine": {}}, [SEEN, UNSEEN], 1, train_on=B, **SMALL).runs.scenario.tolist() == ["seen", "unseen"]


def test_each_judging_scenario_has_its_own_best_response(trainings):
    found = study({"mine": {}}, [SEEN, UNSEEN], 1, train_on=B, best_response=1, **SMALL)
    assert [load_run(folder).config["scenario"] for folder in trainings] == [B.name, "seen", "unseen"]
    assert found.runs.best_response.notna().tolist() == [True, True]


def test_a_file_names_the_scenarios_to_train_on():
    lines = [f"{name} = {value!r}" for name, value in SMALL.items() if name not in ("progress", "out")]
    lines += ["scenarios = ['duel']", "seeds = 1", "Train_On = ['skirmish']", "[methods.mine]"]
    Path("study.toml").write_text("\n".join(lines))
    assert main(["study", "study.toml", "--out", "paper"]) == 0
    assert load_study("paper").runs.held_out.tolist() == [True]

"""A study judges all its runs beside the same allies."""

import shutil
from pathlib import Path

import pytest
from tiny_training import UPDATE

from fogline import envs
from fogline.training import evaluate, study
from fogline.training.studies import jobs
from fogline.training.studies.team_mates import TeamMates, judged_team_mates

SAMPLES = Path(__file__).parents[2] / "samples"
SCENARIO = envs.load_scenario("skirmish").override(name="short", clock=30, zone=None)
SMALL = {"opponent": "idle", "worlds": 4, "horizon": 8, "minibatch": 64, "hidden": 16, "steps": UPDATE}
SMALL |= {"games": 4, "points": 1, "progress": False, "out": "paper"}
ALONE, WITH_RUSH = TeamMates(), TeamMates(("rush",), 2)


def test_scores_and_curves_are_measured_beside_the_allies(in_process):
    found = study({"mine": {}}, [SCENARIO], 1, beside=["rush", "goap-v0"], beside_learners=2, **SMALL)
    run = next(Path("paper/runs").glob("*/*/seed-0"))
    beside = evaluate(run, "idle", SCENARIO, 4, jobs.SEED, allies=["rush", "goap-v0"], learners=2)
    alone = evaluate(run, "idle", SCENARIO, 4, jobs.SEED)
    assert found.runs.score.item() == found.curves.score.item() == beside.score != alone.score
    assert "with learners=2 beside rush-v0 or goap-v0" in repr(found)


def test_runs_that_train_with_allies_are_judged_beside_them(in_process):
    found = study({"mine": {}}, [SCENARIO], 1, allies=["rush", "goap-v0"], learners=2, **SMALL)
    run = next(Path("paper/runs").glob("*/*/seed-0"))
    beside = evaluate(run, "idle", SCENARIO, 4, jobs.SEED, allies=["rush", "goap-v0"], learners=2)
    assert found.runs.score.item() == beside.score != evaluate(run, "idle", SCENARIO, 4, jobs.SEED).score
    assert "with learners=2 beside rush-v0 or goap-v0" in repr(found)


def test_an_allys_file_may_move_but_not_change(in_process):
    def judged(beside, **more):
        return study({"mine": {}}, [SCENARIO], 1, beside=beside, **SMALL, **more).runs

    shutil.copy(SAMPLES / "checkpoint-v1.safetensors", "ally.safetensors")
    first = judged("ally.safetensors")
    Path("ally.safetensors").rename("moved.safetensors")
    assert len(first) == 1
    assert judged("moved.safetensors").equals(first)
    shutil.copy(SAMPLES / "checkpoint-v3.safetensors", "ally.safetensors")
    for beside, cause in (("ally.safetensors", "whose files"), ("rush", "not .'rush-v0'"), (None, "beside=")):
        with pytest.raises(envs.InputError, match=cause):
            judged(beside)
    with pytest.raises(envs.InputError, match="beside_learners=1, not 2"):
        judged("moved.safetensors", beside_learners=2)


@pytest.mark.parametrize(
    ("trained", "beside", "learners", "expected"),
    [
        ([ALONE, ALONE], None, None, ALONE),
        ([WITH_RUSH, TeamMates(("Rush-v0",), 2)], None, None, WITH_RUSH),
        ([WITH_RUSH, ALONE], "goap", None, TeamMates(("goap",), 2)),
        ([WITH_RUSH, ALONE], "Self", None, ALONE),
        ([ALONE], ["goap", "rush"], None, TeamMates(("goap", "rush"), 1)),
        ([WITH_RUSH, TeamMates(("rush",), 1)], None, 3, TeamMates(("rush",), 3)),
    ],
)
def test_what_is_not_named_is_as_in_training(trained, beside, learners, expected):
    assert judged_team_mates(trained, beside, learners) == expected


@pytest.mark.parametrize(
    ("other", "cause"),
    [(ALONE, "beside="), (TeamMates(("goap",), 2), "beside="), (TeamMates(("rush",)), "beside_learners=")],
)
def test_methods_that_differ_need_one_choice(other, cause):
    with pytest.raises(envs.InputError, match=cause):
        judged_team_mates([WITH_RUSH, other], None, None)

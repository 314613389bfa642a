"""A study knows its judge and its methods by what they are, not by what they are called."""

import json
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from adapter_rigs import face_to_face
from tiny_training import SIX_AGAINST_ONE, UPDATE

from fogline import envs
from fogline.baselines.rush import Rush
from fogline.training import evaluate, load_run, load_study, study, train
from fogline.training.studies import jobs
from fogline.training.studies.plan import planned
from fogline.training.studies.protocols import PROTOCOLS
from fogline.training.trainer.loop import Trainer

SAMPLES = Path(__file__).parents[2] / "samples"
SCENARIO = face_to_face(name="close", clock=30)
SMALL = {"opponent": "idle", "worlds": 16, "horizon": 8, "minibatch": 64, "hidden": 16, "steps": UPDATE}
SMALL |= {"games": 4, "points": 1, "progress": False}


class Statue(Rush):
    def act(self, state):
        return np.zeros(state.shape, int)


def signed(state, sign):
    return sign * np.ones(state.shape)


@pytest.fixture
def small(in_process):
    """A study of one seed, whose jobs run in this process."""

    def run(methods=None, out="paper", **settings):
        found = study(methods or {"mine": {}}, [SCENARIO], 1, out=out, **SMALL | settings)
        assert found.failures.empty, found.failures.cause.tolist()
        return found

    return run


def test_a_judges_file_may_move_but_not_change(small):
    shutil.copy(SAMPLES / "checkpoint-v1.safetensors", "judge.safetensors")
    first = small(against="judge.safetensors")
    Path("judge.safetensors").rename("moved.safetensors")
    assert small(against="moved.safetensors").runs.equals(first.runs)
    shutil.copy(SAMPLES / "checkpoint-v3.safetensors", "judge.safetensors")
    with pytest.raises(envs.InputError, match=r"opponent='judge\.safetensors', whose files, state or code"):
        small(against="judge.safetensors")


def test_a_method_whose_code_has_other_arguments_is_refused(small):
    first = small(reward=partial(signed, sign=1))
    assert small(reward=partial(signed, sign=1), opponent="IDLE-v0").runs.equals(first.runs)
    with pytest.raises(envs.InputError, match=r"trained 'mine' with reward=.*have changed"):
        small(reward=partial(signed, sign=-1))
    assert small(reward=partial(signed, sign=1.0), assume_unchanged=True).runs.equals(first.runs)
    assert small(reward=partial(signed, sign=1.0)).runs.equals(first.runs)


def test_where_the_sides_differ_all_methods_are_judged_in_one_seat(small):
    methods = {"scripted": {}, "self-play": {"opponent": "self", "maps": "fixed"}}
    found = study(methods, [SIX_AGAINST_ONE], 1, out="paper", against="idle", **SMALL | {"worlds": 2, "steps": 1})
    assert found.runs.score.tolist() == [1, 1]
    assert "In uneven, every run plays red." in repr(found)
    with pytest.raises(envs.InputError, match="judged in one seat"):
        planned({"a": {}, "b": {"seat": 1}}, [SIX_AGAINST_ONE], 1, None, {}, {})


def test_an_object_is_the_judge_itself_and_not_the_bot_whose_name_it_inherits(small):
    found = small(opponent=Statue())
    run = next(Path("paper/runs").glob("*/*/seed-0"))
    scores = [evaluate(run, each, SCENARIO, 4, jobs.SEED).score for each in ("idle", "rush")]
    assert found.runs.score.item() == scores[0] != scores[1]
    assert "against Statue" in repr(found)
    assert evaluate(Statue(), "rush", SCENARIO, games=2).policy == "Statue"


def test_two_objects_of_one_name_are_no_common_opponent():
    def judge(*seeds):
        methods = {str(number): {"opponent": Statue(seed)} for number, seed in enumerate(seeds)}
        return planned(methods, [SCENARIO], 1, None, {}, {}).terms.opponent

    assert (judge(1, 1), judge(1, 2)) == ("Statue", "gauntlet-v0")


def test_names_are_settled_before_they_are_compared():
    with pytest.raises(envs.InputError, match="nothing trains on the test maps"):
        planned({"a": {"maps": "Test"}}, None, 1, PROTOCOLS["open-v0"], {}, {})
    assert planned({"a": {"maps": "Fixed", "opponent": "rush"}}, ["duel"], 1, None, {}, {}).terms.maps is None
    spelt = {"maps": "FIXED", "vision": "Private", "opponent": "Rush", "algo": "IPPO"}
    assert planned({"a": spelt}, None, 1, PROTOCOLS["script-v0"], {}, {}).methods["a"].config.algo == "ippo"


def test_a_method_that_trained_on_the_maps_or_kits_that_judge_it_is_marked(small):
    scenario = envs.load_scenario("duel").override(name="brief", clock=4, generator={"count": 2})
    methods = {"fair": {"maps": "train", "kits": "train"}, "keen": {"maps": "test"}, "sly": {"kits": "test"}}
    found = study(methods, [scenario], 1, out="paper", **SMALL)
    assert [row.split("|")[1].strip() for row in found.to_markdown().splitlines()[2:]] == [
        "fair",
        "keen (trained on the test maps)",
        "sly (trained on the test kits)",
    ]


@pytest.mark.parametrize(("settings", "device"), [({}, "cpu"), ({"device": "cpu:0"}, "cpu:0")])
def test_runs_and_best_responses_use_the_cpu_unless_asked(small, settings, device):
    small(best_response=1, **settings)
    runs = map(load_run, Path("paper/runs").glob("*/*/seed-*"))
    assert [run.config["settings"]["device"] for run in runs] == [device] * 2


def test_a_study_in_minutes_has_its_points_though_a_kill_undid_some_updates(small, monkeypatch):
    ticks = iter([0.5] * 3 + [1.0] * 99)  # The second process is slower, so its checkpoints are at other steps.

    def charge(self, progress):
        progress.seconds += next(ticks)

    monkeypatch.setattr("fogline.training.trainer.clock.Clock.charge", charge)
    budget = {"steps": None, "minutes": 4 / 60, "points": 4}
    with monkeypatch.context() as killed:
        save = Trainer._save
        killed.setattr(Trainer, "_save", lambda self: self.state.progress.steps or save(self))
        killed.setattr(jobs, "train", partial(train, callback=lambda row: row["seconds"] < 1.5 or 1 / 0))
        with pytest.raises(AssertionError, match="ZeroDivisionError"):
            small(**budget)
    assert small(**budget).curves.steps.tolist() == [UPDATE * count for count in (1, 2, 3, 4)]
    assert len(list(Path("paper").rglob("undone/*"))) == 1


def test_a_setting_that_a_method_leaves_out_has_the_value_that_its_run_had(small):
    assert "learning_rate" not in small({"default": {}}).runs
    found = small({"fast": {"learning_rate": 0.5, "opponent": "IDLE-v0"}})
    default = load_run(next(Path("paper/runs/default").glob("*/seed-0"))).config["settings"]["learning_rate"]
    assert found.runs.groupby("learning_rate").method.first().to_dict() == {default: "default", 0.5: "fast"}
    assert "opponent" not in found.runs

    stored = json.loads(Path("paper/study.json").read_text())
    for trial in stored["trials"]:  # as version 1 stores it
        del trial["settings"]
    Path("paper/study.json").write_text(json.dumps(stored))
    assert load_study("paper").runs.equals(found.runs)


def test_a_study_of_version_1_gains_a_method(small):
    shutil.copytree(SAMPLES / "study-v1", "paper")
    found = small(opponent="rush", points=2)
    assert len(found.runs) == len(load_study(SAMPLES / "study-v1").runs) + 1


def test_an_added_seed_trains_with_the_settings_of_the_others(in_process):
    """The first seed is the stored run, whose defaults were not today's."""
    stored = load_run(SAMPLES / "run-v3-mappo").config["settings"]
    given = {"algo": "mappo", "opponent": "rush", "steps": stored["steps"] + UPDATE}
    terms = {"games": 2, "points": 1, "progress": False, "out": "paper"}
    study({"other": {"worlds": 2, "hidden": 8, "steps": 1}}, ["duel"], 1, opponent="rush", **terms)
    shutil.copytree(SAMPLES / "run-v3-mappo", "paper/runs/mappo/duel-v0/seed-0")
    assert study({"mappo": given}, ["duel"], 2, **terms).failures.empty
    first, added = (load_run(f"paper/runs/mappo/duel-v0/seed-{seed}").config["settings"] for seed in (0, 1))
    assert added == first | {"seed": 1}
    assert all(added[name] == stored[name] for name in ("shaping", "hidden", "network", "learning_rate"))


def test_a_stored_setting_that_had_no_effect_may_be_left_out(small):
    first = small(algo="ippo", final_shaping=None)
    stored = json.loads(Path("paper/study.json").read_text())
    stored["methods"]["mine"] |= {"keep": 0.3, "snapshots": 5, "final_shaping": None}
    Path("paper/study.json").write_text(json.dumps(stored))
    assert small(algo="ippo", final_shaping=None).runs.equals(first.runs)
    with pytest.raises(envs.InputError, match="hidden=16, not None"):
        small(algo="ippo", hidden=None)


def test_a_study_of_version_2_resumes_with_nothing_left_to_do(tmp_path):
    folder = shutil.copytree(SAMPLES / "study-v2", tmp_path / "paper")
    found = study({"ppo": {}}, ["duel"], 1, out=folder, **SMALL | {"opponent": "rush"})
    assert found.runs.equals(load_study(SAMPLES / "study-v2").runs)
    assert not (folder / "runs").exists()

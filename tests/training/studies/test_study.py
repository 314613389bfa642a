import json
import os
import shutil
from pathlib import Path

import pytest
from ray_harness import run_isolated
from tiny_training import UPDATE, torch

from fogline import envs
from fogline.cli.main import main
from fogline.training import load_study, study
from fogline.training.studies.plan import planned
from fogline.training.studies.toml_file import arguments_in

SMALL = {"opponent": "rush", "worlds": 16, "horizon": 8, "minibatch": 64, "hidden": 16, "steps": 6 * UPDATE}
SMALL |= {"games": 4, "points": 2, "processes": 1, "progress": False}
ODD = "=a_b & [c] $d$ | <e>"
SCENARIO = envs.load_scenario("skirmish").override(name="short", clock=12, zone=None)


def methods():
    def crash(row):
        if row["run"].path.name == "seed-1":
            os._exit(3)

    class Net(torch.nn.Module):  # Local, as in a notebook: no other process can import it.
        def __init__(self, observation_space, action_space):
            super().__init__()
            self.layer = torch.nn.Linear(observation_space.shape[0], action_space.n + 1)

        def forward(self, observations):
            outputs = self.layer(observations)
            return outputs[:, 1:], outputs[:, 0]

    return {ODD: {"network": Net, "hidden": None}, "fragile": {"algo": "vdn", "callback": crash}}


def check_a_run_that_takes_its_process_down_is_reported_and_the_rest_are_kept(found):
    assert found.failures[["method", "seed"]].values.tolist() == [["fragile", 1]]
    assert "fragile in short, seed 1, failed" in repr(found)
    assert found.table().runs.to_dict() == {(ODD, "short"): 2, ("fragile", "short"): 1}
    assert found.cross_play()[["method", "seed", "other"]].values.tolist() == [[ODD, 0, 1]]
    assert load_study(found.path).runs.equals(found.runs)
    assert len(found.improvement()) == 2


def check_its_files_keep_names_as_text(found):
    def text(name):
        return (found.path / name).read_text(encoding="utf-8")

    assert r"=a\_b \& {[}c] \$d\$ \textbar{} \textless{}e\textgreater{} &" in text("table.tex")
    assert r"| =a\_b \& \[c\] \$d\$ \| \<e\> |" in text("table.md")
    assert f"\n'{ODD},short,0," in text("runs.csv")
    run = json.loads(text("marl-eval.json"))["fogline"]["short"][ODD]["seed_1"]
    assert list(run) == ["step_1", "step_2", "absolute_metrics"]
    assert run["step_2"]["step_count"] == 6 * UPDATE
    assert run["absolute_metrics"]["score"] == [found.runs.score[1]]
    legend = [each.get_text().strip() for each in found.plot().legends[0].get_texts()]
    assert legend == [ODD.replace("$", r"\$"), "fragile"]


def check_resuming_trains_only_what_is_missing_and_refuses_changes(found, tmp_path):
    shutil.copytree(found.path, folder := tmp_path / "copy")
    times = {path: path.stat().st_mtime_ns for path in folder.glob("runs/*/*/seed-0/policy.safetensors")}
    own = {ODD: methods()[ODD]}
    with pytest.raises(envs.InputError, match="horizon=8, not 4"):
        study(own, [SCENARIO], 2, out=folder, **SMALL | {"horizon": 4})
    with pytest.raises(envs.InputError, match="games=4, not 6"):
        study(own, [SCENARIO], 2, out=folder, **SMALL | {"games": 6})
    with pytest.raises(envs.InputError, match="other values"):
        study(own, [SCENARIO.model_copy(update={"clock": 13})], 2, out=folder, **SMALL)
    more = study(own, [SCENARIO], 3, out=folder, **SMALL)
    assert more.runs.seed.tolist() == [0, 1, 2, 0]
    assert len(more.cross_play()) == 3
    assert more.failures.empty
    assert len(times) == 2
    assert times == {path: path.stat().st_mtime_ns for path in times}


def test_a_study_from_start_to_resumption(tmp_path):
    found = study(methods(), [SCENARIO], 2, out=tmp_path / "study", **SMALL)
    check_a_run_that_takes_its_process_down_is_reported_and_the_rest_are_kept(found)
    check_its_files_keep_names_as_text(found)
    check_resuming_trains_only_what_is_missing_and_refuses_changes(found, tmp_path)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"methods": {"a": {"algo": "dqn"}}}, "method 'a': unknown algo"),
        ({"methods": ["ippo"]}, "must map names to settings"),
        ({"methods": {"a": {"seed": 3}}}, "sets seed itself"),
        ({"scenarios": None}, "needs scenarios"),
        ({"seeds": 0}, "seeds must be"),
        ({"against": "nobody"}, "unknown policy"),
        ({"methods": {"a": {"vision": "private"}, "b": {}}}, "a scenario for each"),
        ({"methods": {"a": {"radio": (False, True)}, "b": {}}}, "one radio, but in skirmish-v0 theirs have 8 and off"),
        ({"methods": {"a": {"mods": ["ctf-v0"]}}}, "give mods to the whole study"),
        ({"scenarios": [SCENARIO.override(mods=["Mine"])]}, "never imports code"),
        ({"protocol": "open-v0", "mods": ["ctf-v0"]}, "give no mods"),
        ({"protocol": "open-v0", "radio": True}, "give no radio"),
        ({"protocol": "script-v0", "vision": ("fog", "private")}, "fixes vision"),
        ({"train_on": []}, "method 'a': the list of scenarios to train on is empty"),
        ({"methods": {"a": {"train_on": "nowhere"}}}, "method 'a': .*nowhere"),
        ({"protocol": "open-v0", "train_on": ["duel"]}, "give no train_on"),
        ({"protocol": "open-v0", "beside": "rush"}, "fixes beside"),
        ({"beside": []}, "list of allies is empty"),
        ({"beside": ["rush", "nobody"]}, "unknown policy"),
        ({"beside_learners": 2}, "needs allies"),
        ({"beside": "rush", "scenarios": ["skirmish", "duel"]}, "no unit to an ally"),
        ({"protocol": "script-v9"}, "unknown protocol"),
        ({"protocol": "script-v0", "steps": 5}, "fixes the budget"),
        ({"protocol": "script-v0", "games": 5}, "fixes games"),
        ({"protocol": "script-v0", "scenarios": ["duel"]}, "not this duel-v0"),
        ({"protocol": "open-v0", "maps": "test"}, "nothing trains on the test maps"),
    ],
)
def test_a_bad_request_is_refused_before_anything_is_written(arguments, cause, tmp_path):
    with pytest.raises(envs.InputError, match=cause):
        study(**{"methods": {"a": {}}, "scenarios": ["skirmish"], **arguments}, out=tmp_path / "study")
    assert not (tmp_path / "study").exists()


@pytest.mark.parametrize(
    "line", ['Network = "planted:Net"', 'baselines = ["rush", "planted:bot"]', 'baselines = {"planted:bot" = 1}']
)
def test_a_file_imports_only_what_the_user_trusts(line, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    Path("planted.py").write_text("open('imported', 'w').close()")
    Path("study.toml").write_text(f'scenarios = ["duel"]\n[methods.mine]\n{line}\n')
    assert main(["study", "study.toml", "--out", "paper"]) == 2
    assert "--trust planted" in capsys.readouterr().err
    assert not Path("imported").exists()


@pytest.mark.parametrize(
    "line", ['Beside = ["rush", "planted:bot"]', 'allies = "planted:bot"', 'algo = "planted:Mine"']
)
def test_allies_and_algorithms_in_a_file_need_trust_too(line, tmp_path):
    (file := tmp_path / "study.toml").write_text(f"{line}\n[methods.mine]\n")
    with pytest.raises(envs.InputError, match="--trust planted"):
        arguments_in(file, [])


def test_a_file_may_use_any_letter_case_but_names_and_paths_keep_theirs(tmp_path):
    (file := tmp_path / "study.toml").write_text(
        """
        Against = "Gauntlet-v0"
        STEPS = 5
        [Methods]
        A = { Algo = "IPPO", optimizer = "Adam", opponent = "Self" }
        a = { network = "Mine:Net", opponent = "Runs/Self" }
        """
    )
    given = arguments_in(file, ["Mine"])
    assert given["methods"].pop("a") == {"network": "Mine:Net", "opponent": "Runs/Self"}
    plan = planned(given["methods"], ["duel"], 1, None, {"against": given["against"]}, {"steps": given["steps"]})
    config = plan.methods["A"].config
    assert (config.algo, config.optimizer, config.opponent, config.steps) == ("ippo", "adam", "self", 5)
    assert plan.terms.opponent == "gauntlet-v0"
    file.write_text("[methods.a]\nsteps = 1\nSteps = 2")
    with pytest.raises(envs.InputError, match="'Steps' is given twice"):
        arguments_in(file, [])


@pytest.mark.slow
def test_the_command_runs_a_file_with_a_best_response(tmp_path, capsys):
    settings = {name: value for name, value in SMALL.items() if name not in ("processes", "progress")}
    lines = [f"{name} = {value!r}" for name, value in (settings | {"scenarios": ["duel"], "seeds": [7]}).items()]
    (file := tmp_path / "study.toml").write_text(
        "\n".join([*lines, "best_response = 1", "[methods.ppo]", 'algo = "PPO"'])
    )
    assert main(["study", str(file), "--out", str(tmp_path / "paper"), "--processes", "1"]) == 0
    assert "Score against rush-v0" in capsys.readouterr().out
    assert 0 <= load_study(tmp_path / "paper").table("best_response").iqm.item() <= 1


def test_a_study_of_version_1_opens():
    found = load_study(Path(__file__).parents[2] / "samples/study-v1")
    assert found.table().runs.tolist() == [2, 1]
    assert len(found.failures) == len(found.cross_play()) == 1


def check_ray_gives_what_processes_do(folder):
    methods = {"vdn": {"algo": "vdn"}, "elsewhere": {"algo": "vdn", "train_on": SCENARIO.override(clock=9)}}
    here, there = (
        study(methods, [SCENARIO], 2, out=folder / str(ray), ray=ray, beside="rush", **SMALL) for ray in (None, "local")
    )
    assert there.failures.empty
    assert here.curves.drop(columns="seconds").equals(there.curves.drop(columns="seconds"))
    assert here.cross_play().equals(there.cross_play())


@pytest.mark.slow
def test_ray_gives_what_processes_do(tmp_path):
    run_isolated(check_ray_gives_what_processes_do, tmp_path)

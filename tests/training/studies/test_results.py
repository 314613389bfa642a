"""A study's tables and files, from made-up runs."""

import errno
import json
from itertools import product

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.stats import trim_mean

from fogline.training import Study, load_study
from fogline.training.studies.records import Failure, Findings, Point, Terms, Trial


def made_up(methods, scenarios, failed=()):
    """Three seeds of each, but for the (method, scenario, seed) that `failed`."""
    terms = Terms(opponent="rush-v0", yardstick="rush-v0", games=1, curve_games=1, points=2)
    methods = methods if isinstance(methods, dict) else {name: {"steps": 100} for name in methods}
    findings = Findings(terms=terms, methods=methods, scenarios=dict.fromkeys(scenarios, ""))
    rng = np.random.default_rng(0)
    for run in product(methods, scenarios, range(3)):
        place = dict(zip(("method", "scenario", "seed"), run, strict=True))
        if run in failed:
            findings.failures.append(Failure(**place, cause="it broke"))
        else:
            curve = [Point(steps=50 * n, seconds=30 * n, score=rng.random()) for n in (1, 2)]
            findings.trials.append(Trial(**place, scores={"rush-v0": rng.random()}, curve=curve))
    return Study(findings)


def cells(found):
    head, _, *body = ([cell.strip() for cell in line.split("|")[1:-1]] for line in found.to_markdown().splitlines())
    return {row[0]: dict(zip(head[1:], row[1:], strict=True)) for row in body}


def as_marl_eval_reads(found):
    """By environment and method, the final scores (runs, tasks). It takes all its keys from the first entry."""
    matrices, read = {}, 0
    for name, tasks in json.loads(json.dumps(found.to_marl_eval())).items():
        methods = next(iter(tasks.values()))
        runs = next(iter(methods.values()))
        matrices[name] = {
            method: np.array(
                [[task[method][run]["absolute_metrics"]["score"][0] for task in tasks.values()] for run in runs]
            )
            for method in methods
        }
        read += len(tasks) * len(methods) * len(runs)
    assert read == len(found.runs)
    return matrices


def test_a_figure_that_lacks_runs_says_so():
    lost = [("a", "x", 1), ("a", "x", 2), *product("c", "xy", range(3))]
    found = made_up("abc", "xy", lost)
    table = cells(found)
    assert table["a"]["x"] == f"{found.runs.score[0]:.2f}, 1 of 3 runs"
    assert table["a"]["all"].endswith("), 4 of 6 runs")
    assert [text for text in (table["a"]["y"], *table["b"].values()) if "runs" in text] == []
    assert table["c"] == {"x": "failed", "y": "failed", "all": "-"}
    assert found.table().missing.tolist() == [2, 0, 2, 0, 0, 0]
    assert "1 of 3 runs" in found.to_latex()
    assert "1 of 3 runs" in repr(found)


def test_a_column_for_each_varied_setting_keeps_its_name_apart_and_its_text_inert(tmp_path):
    methods = {
        "a": {"steps": 100, "clip": 0.2, "baselines": ["=1+1", "rush"], "low": -1},
        "b": {"steps": 200, "clip": 0.2, "baselines": [], "low": -2},
    }
    found, headings = made_up(methods, "xy"), ["setting_steps", "baselines", "setting_low"]
    for rows in (found.runs, found.curves, found.table()):
        assert list(rows.columns[-3:]) == headings
        assert rows[headings].drop_duplicates().values.tolist() == [[100, "=1+1, rush", -1], [200, "none", -2]]
        assert "clip" not in rows
    assert set(found.runs.steps) == {100}
    found.save(tmp_path)
    for name in ("runs.csv", "curves.csv"):
        assert (tmp_path / name).read_text().splitlines()[1].endswith(""",False,100,"'=1+1, rush",-1""")


def test_judging_the_same_runs_again_does_not_narrow_the_interval():
    def widths(**settings):
        findings = made_up({"a": settings, "b": settings}, "uvwxyz")._findings
        for trial in findings.trials:
            trial.scores = {"rush-v0": trial.seed / 2}
        found = Study(findings)
        rows = found.table().loc["a", "all"], found.improvement().loc["a", "b"]
        return np.array([row.high - row.low for row in rows])

    assert (widths(train_on=["u"]) > 1.5 * widths()).all()


def test_a_scenario_called_all_keeps_its_column():
    found = made_up("a", ["all", "duel"])
    assert list(cells(found)["a"]) == ["all", "duel", "(all)"]
    assert found.table().runs.tolist() == [3, 3, 6]
    assert found.table().iqm["a", "all"] == pytest.approx(found.runs.score[:3].mean())


def test_on_a_full_disk_the_old_tables_all_stay(tmp_path, monkeypatch):
    def full(*arguments, **options):
        raise OSError(errno.ENOSPC, "No space left")

    made_up("a", "x").save(tmp_path)
    old = {path: path.read_bytes() for path in tmp_path.iterdir()}
    monkeypatch.setattr(Figure, "savefig", full)
    with pytest.raises(OSError, match=r"curves\.png"):
        made_up("ab", "x").save(tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == old


def test_marl_eval_gets_an_environment_for_each_budget():
    found = load_study("script-v0")
    budgets = {"skirmish-v0": 2_000_000, "control-v0": 8_000_000, "raid-v0": 4_000_000}
    for scenario, steps in budgets.items():
        ((name, methods),) = found.to_marl_eval()[f"fogline-{steps}-steps"].items()
        assert name == scenario
        assert methods["QMIX"]["seed_0"]["step_5"]["step_count"] == pytest.approx(steps, rel=0.01)
    assert len(as_marl_eval_reads(found)) == 3

    mixed = made_up({"a": {"steps": 100}, "b": {"minutes": 1}}, "x").to_marl_eval()
    assert list(mixed) == ["fogline-100-steps", "fogline-60-seconds"]
    assert mixed["fogline-60-seconds"]["x"]["b"]["seed_0"]["step_2"]["step_count"] == 60


def test_marl_eval_finds_the_tables_figure_on_the_open_track():
    found = load_study("open-v0")
    scores = as_marl_eval_reads(found)["fogline"]["Fogline PPO"]
    assert trim_mean(scores, 0.25, axis=None) == pytest.approx(found.table().iqm["Fogline PPO", "all"])


@pytest.mark.parametrize(("unlucky", "other"), ["ab", "ba"])
def test_in_marl_eval_a_failed_seed_costs_no_other_run(unlucky, other):
    found = made_up("ab", "xy", [(unlucky, "x", 1)])
    matrices, table = as_marl_eval_reads(found), found.table().iqm
    figures = {
        name: {method: trim_mean(scores, 0.25, axis=None) for method, scores in methods.items()}
        for name, methods in matrices.items()
    }
    assert figures == {
        "fogline": {other: pytest.approx(table[other, "all"])},
        "fogline-partial-1": {unlucky: pytest.approx(table[unlucky, "y"])},
        "fogline-partial-2": {unlucky: pytest.approx(table[unlucky, "x"])},
    }
    assert "fogline" not in made_up("a", "xy", [("a", "x", 1)]).to_marl_eval()


def test_marl_eval_gets_names_that_it_can_tell_apart():
    tasks = made_up(["ppo, wide", "PPO; wide", "Extra"], ["Duel", "duel"]).to_marl_eval()["fogline"]
    assert list(tasks) == ["Duel", "duel (2)"]
    assert list(tasks["Duel"]) == ["ppo; wide", "PPO; wide (2)", "Extra (2)"]

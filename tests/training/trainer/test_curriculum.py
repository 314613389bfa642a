"""A callback that sets the scenarios' weights and logs, and the names in a run's tables."""

import numpy as np
import pytest
from tiny_training import UPDATE, tiny_run, torch

from fogline import envs
from fogline.training import train
from fogline.training.runs.folder import TENSORBOARD

BOTH = ["duel", "skirmish"]  # An update of the one has UPDATE agent-steps, and of the other three times as many.


def in_place(row):
    row["scenario_weights"]["duel-v0"] = 0


def sizes(run):
    return (np.diff(run.history.steps, prepend=0) / UPDATE).tolist()


@pytest.mark.parametrize(
    "callback",
    [
        in_place,
        lambda row: {"scenario_weights": {"duel": 0}},
        lambda row: row.update(scenario_weights=np.array([0, 1])),
    ],
)
def test_the_games_follow_the_weights_also_after_a_resume(tmp_path, callback):
    run = tiny_run(tmp_path, BOTH, updates=5, callback=callback)
    train(BOTH, out=run, resume=True, progress=False, steps=8 * UPDATE)
    assert sizes(run) == [2, 3, 3]
    assert list(run.history["weight/duel-v0"]) == [1, 0, 0]


def test_the_games_are_shared_in_proportion(tmp_path):
    short = envs.load_scenario("duel").override(name="short", clock=1, zone=None)
    weights = {"scenario_weights": [3, 1]}
    run = tiny_run(tmp_path, [short, "duel"], updates=21, opponent="idle", callback=lambda row: weights)
    assert run.history.games[1:].sum() / (20 * UPDATE) == pytest.approx(0.75, abs=0.05)  # Each step of short is a game.


def test_what_it_logs_reaches_the_history_and_tensorboard(tmp_path):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    def callback(row):
        row["stage"] = "easy"
        return {"level": torch.tensor(row["steps"] // UPDATE)}

    run = tiny_run(tmp_path, callback=callback, save_seconds=0)
    assert (list(run.history.level), set(run.history.stage)) == ([1, 2, 3], {"easy"})
    log = EventAccumulator(str(run.path / TENSORBOARD)).Reload()
    assert [(event.step / UPDATE, event.value) for event in log.Scalars("train/level")] == [(1, 1), (2, 2), (3, 3)]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ({"scenario_weights": [0, 0]}, "all 0"),
        ({"scenario_weights": [1]}, "a number for each of duel-v0, skirmish-v0"),
        ({"scenario_weights": {"duel": -1}}, "duel-v0 must be a number of 0 or more"),
        ({"scenario_weights": {"duel": float("nan")}}, "duel-v0 must be a number of 0 or more"),
        ({"scenario_weights": {"duel": "1"}}, "duel-v0 must be a number of 0 or more"),
        ({"scenario_weights": {"raid": 1}}, "unknown scenario in scenario_weights 'raid'"),
        ({"steps": 3}, "cannot log 'steps'"),
    ],
)
def test_a_bad_answer_is_refused_and_the_update_is_kept(tmp_path, answer, cause):
    with pytest.raises(envs.InputError, match=cause):
        tiny_run(tmp_path, BOTH, updates=4, callback=lambda row: answer)
    assert sizes(train(BOTH, out=tmp_path, resume=True, progress=False)) == [2, 2]


def test_the_history_names_each_opponent(tmp_path):
    league = {"opponent": "league", "baselines": ("rush", "idle"), "self_play": 0.4, "max_cycles": 4}
    history = tiny_run(tmp_path, updates=16, **league).history
    assert set(history.opponent) == {"rush-v0", "idle-v0", "self"}
    for name in set(history.opponent):
        met = history.opponent == name
        assert history[f"score/{name}"].notna().equals(met)
        assert history[f"score/{name}"][met].equals(history.score[met])


def test_variants_of_one_name_are_told_apart(tmp_path):
    variants = [envs.load_scenario("duel").override(clock=clock, zone=None) for clock in (3, 4)]
    run = tiny_run(tmp_path, variants, updates=1, evaluations=1, evaluation_games=2)
    labels = ["duel-v0+custom", "duel-v0+custom #2"]
    assert list(run.evaluations.scenario) == labels
    assert all(f"score/rush-v0/{label}" in run.history for label in labels)

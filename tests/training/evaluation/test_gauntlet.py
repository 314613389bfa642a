"""`gauntlet`, and the intervals of its mean and its worst."""

import json

import numpy as np
import pytest

from fogline import envs
from fogline.envs.support.errors import InputError
from fogline.training import Evaluation, Gauntlet, TrainConfig, evaluate, gauntlet
from fogline.training.evaluation.gauntlet import OPPONENTS

TERMS = {"scenario": "duel", "games": 8, "seed": 2, "maps": "test", "threads": 1}


@pytest.fixture(scope="module")
def result():
    return gauntlet("rush", **TERMS)


def test_the_first_gauntlet_keeps_its_opponents(result):
    names = "ambusher camper goap kiter latecomer phantom runner rush sentry utility"
    assert sorted(result.scores) == [f"{name}-v0" for name in names.split()]


@pytest.mark.parametrize("opponent", ["utility-v0", "kiter-v0"])
def test_each_opponent_is_met_as_evaluate_would(result, opponent):
    assert result.evaluations[opponent] == evaluate("rush", opponent, **TERMS)


def test_the_worst_comes_first(result):
    scores = list(result.scores.values())
    assert scores == sorted(scores)
    assert result.worst == scores[0] < result.mean == pytest.approx(np.mean(scores))
    assert result.worst_opponent == next(iter(result.scores)) == result.table().index[0]
    heading, worst, mean, _, first, *_ = str(result).splitlines()
    assert "8 games of duel-v0 (test maps)" in heading
    assert (worst.split()[-1], first.split()[0]) == (result.worst_opponent,) * 2
    assert f"{result.mean:.3f}" in mean


def test_the_json_has_every_figure(result):
    summary = json.loads(result.to_json())
    assert (summary["version"], summary["gauntlet"], summary["policy"]) == (1, "gauntlet-v0", "rush-v0")
    assert (summary["scores"], summary["mean"], summary["worst"]) == (result.scores, result.mean, result.worst)
    assert {name: (row["low"], row["high"]) for name, row in summary["opponents"].items()} == result.intervals


def test_only_copies_of_an_object_play_and_its_illegal_actions_are_told():
    class Thirsty:
        calls = 0

        def act(self, state):
            self.calls += 1
            return np.full(state.shape, envs.actions.POTION)

    policy = Thirsty()
    result = gauntlet(policy, games=2, vision="private", threads=1)
    assert policy.calls == 0
    assert "private sight" in str(result)
    assert "illegal actions" in str(result)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"version": "gauntlet-v9"}, "gauntlet-v0"),
        ({"policy": "rsuh"}, "did you mean 'rush'"),
        ({"scenario": "dual"}, "did you mean 'duel'"),
        ({"games": 0}, "games must be"),
        ({"maps": "some"}, "train"),
        ({"vision": "none"}, "private"),
    ],
)
def test_bad_input_is_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        gauntlet(**{"policy": "rush"} | options)


def test_no_run_trains_against_a_searched_trick_by_default():
    config = TrainConfig()
    tricks = {name for name in OPPONENTS["gauntlet-v0"] if hasattr(envs.make_policy(name), "trick")}
    assert len(tricks) == 6
    assert not tricks & {envs.policy_name(name) for name in (config.opponent, *config.baselines)}


def simulated(chances, luck, dice):
    """A gauntlet with these true scores, in which a share `luck` of the seeds decides all its games alike."""
    seeds = 100
    shared = dice.random(seeds) < luck
    draws = np.where(shared, dice.random(seeds), dice.random((len(chances), seeds)))
    seats, blank = np.tile([True, False], (seeds, 1)), np.zeros(seeds, int)
    terms = ("duel-v0", "fixed", "fog", 0, ["red", "blue"], 0, 0, np.arange(seeds), seats)
    ranks = [np.stack([row >= chance, row < chance], 1).astype(int) for row, chance in zip(draws, chances, strict=True)]
    return Gauntlet("v", {str(n): Evaluation("a", str(n), *terms, each, blank) for n, each in enumerate(ranks)})


@pytest.mark.parametrize(
    ("chances", "luck"), [([0.6] * 10, 0), ([0.6] * 10, 0.8), ([0.3, *[0.9] * 4], 0)], ids=["level", "luck", "one foe"]
)
def test_the_intervals_of_the_mean_and_the_worst_cover_the_truth(chances, luck):
    dice = np.random.default_rng(0)
    results = [simulated(chances, luck, dice) for _ in range(150)]
    for name, truth in (("mean_interval", np.mean(chances)), ("worst_interval", min(chances))):
        low, high = np.transpose([getattr(result, name) for result in results])
        assert ((low <= truth) & (truth <= high)).mean() >= 0.91
        assert (high - low).mean() < 0.27

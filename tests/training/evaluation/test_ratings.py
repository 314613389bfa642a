import numpy as np
import pytest
from scipy.special import expit

from fogline.envs.support.scores import score_interval
from fogline.training.evaluation.nash import nash_mixture
from fogline.training.evaluation.ratings import ELO_PER_LOGIT, fit_ratings, rating_intervals

TRUE_RATINGS = np.array([1000.0, 700.0, 1050.0, 1300.0])


def simulate(generator, seeds, ratings=TRUE_RATINGS):
    """(seeds, policies, policies) points. On half the seeds both games of a pair end alike, as paired games can."""
    chance = expit((ratings[:, None] - ratings) / ELO_PER_LOGIT)
    first, second, alike = generator.random((3, seeds, *chance.shape))
    won = (first < chance).astype(float) + (np.where(alike < 0.5, first, second) < chance)
    return np.triu(won, 1) + np.triu(2 - won, 1).swapaxes(1, 2)


def test_ratings_recover_known_strengths():
    points = simulate(np.random.default_rng(0), 20_000).sum(axis=0)
    assert fit_ratings(points, anchor=0) == pytest.approx(TRUE_RATINGS, abs=6)


def test_ten_to_one_is_400_points():
    assert fit_ratings(np.array([[0, 1e6], [1e5, 0]]), anchor=1) == pytest.approx([1400, 1000], abs=0.01)


@pytest.mark.parametrize(
    ("trials", "resamples", "least", "most"),
    [(60, 120, 0.88, 0.99), pytest.param(500, 1000, 0.93, 0.97, marks=pytest.mark.slow)],
)
def test_rating_intervals_cover_the_truth_about_95_times_in_100(trials, resamples, least, most):
    generator = np.random.default_rng(1)
    covered = []
    for trial in range(trials):
        low, high = rating_intervals(simulate(generator, 200), 0, trial, resamples).T
        covered.append(((low <= TRUE_RATINGS) & (high >= TRUE_RATINGS))[1:])
    print(f"coverage {np.mean(covered):.3f}")
    assert least <= np.mean(covered) <= most


def test_a_policy_that_never_loses_has_a_finite_rating_and_a_real_interval():
    points = np.tile(np.triu(np.full((4, 4), 2.0), 1), (500, 1, 1))
    ratings = fit_ratings(points.sum(axis=0), anchor=3)
    low, high = rating_intervals(points, 3, seed=0, resamples=100).T
    assert np.isfinite([ratings, low, high]).all()
    assert (np.diff(ratings) < -400).all()
    assert (low[:3] < ratings[:3] - 50).all()
    assert (high[:3] > ratings[:3] + 50).all()


@pytest.mark.parametrize("chance", [0.5, 0.8, 0.97])
@pytest.mark.parametrize("alike", [0.0, 1.0])
def test_score_intervals_cover_the_truth_however_paired_games_agree(chance, alike):
    generator = np.random.default_rng(2)
    covered = []
    for _ in range(1000):
        first, second, same = generator.random((3, 250))
        points = (first < chance).astype(float) + (np.where(same < alike, first, second) < chance)
        low, high = score_interval(points, np.full(250, 2))
        covered.append(low <= chance <= high)
    assert 0.93 <= np.mean(covered) <= 0.99


def test_pairing_narrows_the_interval_when_the_side_decides_the_game():
    low, high = score_interval(np.ones(500), np.full(500, 2))
    assert 0.49 < low < 0.5 < high < 0.51


def test_a_clean_sweep_keeps_an_interval():
    low, high = score_interval(np.full(50, 2.0), np.full(50, 2))
    assert 0.9 < low < 0.97
    assert high == 1


CYCLE = np.array([[0.5, 0.9, 0.1], [0.1, 0.5, 0.9], [0.9, 0.1, 0.5]])


@pytest.mark.parametrize(
    ("payoff", "mixture"),
    [
        (CYCLE, [1 / 3, 1 / 3, 1 / 3]),
        (CYCLE[np.ix_([0, 1, 2, 2], [0, 1, 2, 2])], [1 / 3, 1 / 3, 1 / 6, 1 / 6]),
        ([[0.5, 0.6, 0.3], [0.4, 0.5, 0.8], [0.7, 0.2, 0.5]], [1 / 2, 1 / 3, 1 / 6]),
        ([[0.5, 0.51, 0.6], [0.49, 0.5, 1.0], [0.4, 0.0, 0.5]], [1, 0, 0]),
        (np.full((4, 4), 0.5), [0.25] * 4),
        # The first two are level, but the third would beat any mixture with more than a fifth of the second.
        ([[0.5, 0.5, 0.6], [0.5, 0.5, 0.1], [0.4, 0.9, 0.5]], [0.8, 0.2, 0]),
    ],
)
def test_nash_mixture(payoff, mixture):
    assert nash_mixture(np.array(payoff)) == pytest.approx(mixture, abs=1e-5)


def test_nothing_beats_the_nash_mixture_and_copies_share_evenly():
    generator = np.random.default_rng(3)
    for _ in range(25):
        upper = np.triu(generator.integers(-2, 3, (6, 6)) / 4, 1)
        entrants = [*range(6), 0]
        payoff = (0.5 + upper - upper.T)[np.ix_(entrants, entrants)]
        mixture = nash_mixture(payoff)
        assert (payoff @ mixture).max() <= 0.5 + 1e-6
        assert mixture[0] == pytest.approx(mixture[-1], abs=1e-4)

import numpy as np
import pytest

from fogline.training.studies.statistics import interquartile_mean, probability_of_improvement


def test_the_interquartile_mean_ignores_the_outer_quarters():
    assert interquartile_mean([np.array([-50.0, 1, 2, 3]), np.array([4.0, 5, 6, 90])]).value == 3.5


def test_the_bootstrap_draws_within_each_scenario():
    assert tuple(interquartile_mean([np.zeros(4), np.ones(4)])) == (0.5, 0.5, 0.5)
    assert np.isnan(interquartile_mean([np.zeros(1), np.ones(1)]).low)


def test_the_interval_covers_the_truth_about_as_often_as_it_says():
    runs = np.random.default_rng(1).normal(size=(3, 10, 200))
    _, low, high = interquartile_mean(list(runs))
    assert 0.88 < ((low < 0) & (high > 0)).mean() < 0.99


def test_the_probability_of_improvement_is_a_mean_over_scenarios_with_ties_as_half():
    ours, theirs = [np.array([1.0, 3]), np.array([5.0, 5])], [np.array([1.0, 2]), np.array([0.0, 1, 2])]
    value, low, high = probability_of_improvement(ours, theirs)
    assert value == pytest.approx((2.5 / 4 + 1) / 2)
    assert 0.5 <= low < value < high <= 1
    assert probability_of_improvement(theirs, ours).value == pytest.approx(1 - value)

"""Estimates from a few runs, after Agarwal et al. (2021), "Deep RL at the edge of the statistical precipice".

Scores come as one array for each scenario, whose first axis is the runs. Any further axes are kept apart.
`labels`, one for each array, are equal where arrays hold the same runs in the same order, judged in several scenarios.
"""

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

_RESAMPLES = 4000


class Estimate(NamedTuple):
    """With its 95% interval, which is NaN where no scenario has two runs."""

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray


def interquartile_mean(scores: Sequence[np.ndarray], labels: Sequence[Hashable] = ()) -> Estimate:
    """The mean of the middle half of all runs."""
    samples = np.concatenate(_resampled(scores, labels), axis=1)
    return _estimate(stats.trim_mean(np.concatenate(scores), 0.25), stats.trim_mean(samples, 0.25, axis=1), scores)


def probability_of_improvement(
    first: Sequence[np.ndarray], second: Sequence[np.ndarray], labels: Sequence[Hashable] = ()
) -> Estimate:
    """The probability that a run of `first` beats one of `second` in a scenario taken at random. A tie counts half."""

    def probability(both: Sequence[np.ndarray]) -> np.ndarray:
        pairs = zip(both[: len(first)], both[len(first) :], strict=True)
        leads = [np.sign(ours[..., None] - theirs[..., None, :]).mean(axis=(-2, -1)) for ours, theirs in pairs]
        return (1 + np.mean(leads, axis=0)) / 2

    both = [*first, *second]
    return _estimate(probability(both), probability(_resampled(both, labels)), both)


def _resampled(scores: Sequence[np.ndarray], labels: Sequence[Hashable]) -> list[np.ndarray]:
    """The stratified bootstrap: each scenario's runs are drawn anew, apart from those that are other runs."""
    rng, samples = np.random.default_rng(0), []
    draws: dict[Hashable, np.ndarray] = {}
    for label, runs in zip(labels or range(len(scores)), scores, strict=True):
        if label not in draws:
            draws[label] = rng.integers(len(runs), size=(_RESAMPLES, len(runs)))
        samples.append((runs if labels.count(label) > 1 else np.sort(runs, axis=0))[draws[label]])
    return samples


def _estimate(value: np.ndarray, samples: np.ndarray, scores: Sequence[np.ndarray]) -> Estimate:
    low, high = np.percentile(samples, [2.5, 97.5], axis=0) * (1 if max(map(len, scores)) > 1 else np.nan)
    return Estimate(value, low, high)


def jackknife(statistic: Callable[[list[int]], float], seeds: Sequence[int]) -> Estimate:
    """A statistic of these seeds, with Student's interval from leaving each out in turn. A mean gets its usual one."""
    value, margin = np.float64(statistic(list(seeds))), np.nan
    if (freedom := len(seeds) - 1) > 0:
        spread = np.std([statistic([seed for seed in seeds if seed != left_out]) for left_out in seeds])
        margin = stats.t.ppf(0.975, freedom) * spread * freedom**0.5
    return Estimate(*np.array([value, value - margin, value + margin]))

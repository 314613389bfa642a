"""Bradley-Terry ratings on the Elo scale, with bootstrap intervals."""

import numpy as np
from scipy.optimize import minimize, root
from scipy.special import expit, log_expit

ANCHOR_RATING = 1000.0
ELO_PER_LOGIT = 400 / np.log(10)
# Each pair also plays one imaginary draw, which keeps the rating of a policy that never loses finite.
PRIOR_POINTS = 0.5
RESAMPLES = 1000


def fit_ratings(points: np.ndarray, anchor: int) -> np.ndarray:
    """(policies,) ratings from `points[i, j]`, the wins and half the draws of i against j."""
    return _to_elo(_strengths(points + PRIOR_POINTS), anchor)


def rating_intervals(points: np.ndarray, anchor: int, seed: int, resamples: int = RESAMPLES) -> np.ndarray:
    """(policies, 2) the ends of 95% intervals, from `points` of shape (seeds, policies, policies).

    Seeds are resampled whole, across both sides and all pairs, as their games are not independent. The imaginary
    draw is resampled too (it is Jeffreys' prior), or a policy that never loses would get an interval of no width.
    """
    generator = np.random.default_rng(seed)
    seeds = len(points)
    fitted = _strengths(points.sum(axis=0) + PRIOR_POINTS)
    ratings = []
    for _ in range(resamples):
        drawn = np.bincount(generator.integers(seeds, size=seeds), minlength=seeds)
        prior = generator.gamma(PRIOR_POINTS, size=points.shape[1:])
        ratings.append(_to_elo(_strengths(np.einsum("s,sij->ij", drawn, points) + prior, near=fitted), anchor))
    return np.percentile(ratings, [2.5, 97.5], axis=0).T


def _to_elo(strengths: np.ndarray, anchor: int) -> np.ndarray:
    return ANCHOR_RATING + ELO_PER_LOGIT * (strengths - strengths[anchor])


def _strengths(points: np.ndarray, near: np.ndarray | None = None) -> np.ndarray:
    """The most likely log-strengths. The penalty on their sum only picks the one solution whose mean is 0."""
    games = points + points.T

    def loss(strengths: np.ndarray) -> float:
        return strengths.sum() ** 2 / 2 - (points * log_expit(strengths[:, None] - strengths)).sum()

    def gradient(strengths: np.ndarray) -> np.ndarray:
        return strengths.sum() + (games * expit(strengths[:, None] - strengths) - points).sum(axis=1)

    def hessian(strengths: np.ndarray) -> np.ndarray:
        probability = expit(strengths[:, None] - strengths)
        weight = games * probability * (1 - probability)
        return 1 + np.diag(weight.sum(axis=1)) - weight

    if near is not None:
        # From close by, finding the gradient's root is many times quicker.
        quick = root(gradient, near, jac=hessian)
        if quick.success:
            return quick.x
    start = np.zeros(len(points))
    return minimize(loss, start, jac=gradient, hess=hessian, method="trust-exact", options={"gtol": 1e-7}).x

"""Scores from ranks, and their intervals."""

from statistics import NormalDist

import numpy as np

Z = NormalDist().inv_cdf(0.975)


def leads(ranks: np.ndarray) -> np.ndarray:
    """(games, teams, teams): 1 where the first team ranks ahead of the second, -1 behind, 0 level."""
    return np.sign(ranks[:, None, :] - ranks[:, :, None])


def team_scores(ranks: np.ndarray) -> np.ndarray:
    """(games, teams): the share of the other teams that each finished ahead of, a tie counting half."""
    return (1 + leads(ranks).sum(axis=2) / (ranks.shape[1] - 1)) / 2


def score_interval(points: np.ndarray, games: np.ndarray, z: float = Z) -> tuple[float, float]:
    """A 95% interval for the score, from the points won and the games played on each seed.

    The seed is the unit, as its games are not independent. Another `z` gives another level.
    """
    score = points.sum() / games.sum()
    return interval(score, np.sqrt(games / games.mean()) * (points / games - score), len(games), z)


def interval(score: float, residuals: np.ndarray, count: float, z: float = Z) -> tuple[float, float]:
    """For a score from 0 to 1 that rests on `count` observations, and whose error is the residuals' sum over that.

    Like Agresti and Coull's, it adds about two wins and two losses, so that it keeps a width when all end alike.
    """
    means, weights = np.array([score, 0, 1]), np.array([count, z**2 / 2, z**2 / 2])
    centre = np.average(means, weights=weights)
    margin = z * np.sqrt(np.square(residuals).sum() + weights @ (means - centre) ** 2) / weights.sum()
    return float(np.clip(centre - margin, 0, score)), float(np.clip(centre + margin, score, 1))

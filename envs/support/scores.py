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

    The seed is the unit, as its games are not independent. Like Agresti and Coull's interval, it adds about two won
    and two lost seeds, so that it keeps a width when every seed ends alike. Another `z` gives another level.
    """
    means = np.append(points / games, [0.0, 1.0])
    weights = np.append(games / games.mean(), [z**2 / 2, z**2 / 2])
    centre = np.average(means, weights=weights)
    margin = z * np.sqrt(np.average((means - centre) ** 2, weights=weights) / weights.sum())
    score = points.sum() / games.sum()
    return float(np.clip(centre - margin, 0, score)), float(np.clip(centre + margin, score, 1))

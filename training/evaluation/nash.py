"""Nash averaging: rate policies against the mixture that none of them beats."""

import numpy as np
from scipy.linalg import null_space
from scipy.optimize import LinearConstraint, linprog, minimize
from scipy.special import xlogy

NEGLIGIBLE = 1e-7


def nash_mixture(payoff: np.ndarray) -> np.ndarray:
    """(policies,) the equilibrium of greatest entropy, where `payoff[i, j]` is the score of i against j.

    It is unique, and shares weight evenly among copies. Weight on several unlike policies means a cycle.
    """
    edge = payoff - 0.5
    size = len(edge)
    # For each policy, the equilibrium that favours it most. Their mean uses every policy that any equilibrium does.
    favouring = [
        linprog(-row, A_ub=edge, b_ub=np.zeros(size), A_eq=np.ones((1, size)), b_eq=[1]).x for row in np.eye(size)
    ]
    used = np.diag(favouring) > NEGLIGIBLE
    start = np.mean(favouring, axis=0)[used]
    mixture = np.zeros(size)
    mixture[used] = _spread(start, edge[used][:, used], edge[~used][:, used])
    return mixture / mixture.sum()


def _spread(start: np.ndarray, among_used: np.ndarray, of_unused: np.ndarray) -> np.ndarray:
    """Raise the entropy of an equilibrium, along the directions in which the policies it uses stay level."""
    directions = null_space(np.vstack([among_used, np.ones(len(start))]), rcond=NEGLIGIBLE)
    if not directions.size:
        return start

    def mixture(shift: np.ndarray) -> np.ndarray:
        return np.maximum(start + directions @ shift, NEGLIGIBLE**2)

    at_most_zero = np.vstack([of_unused, -np.eye(len(start))])
    best = minimize(
        lambda shift: xlogy(mixture(shift), mixture(shift)).sum(),
        np.zeros(directions.shape[1]),
        jac=lambda shift: directions.T @ np.log(mixture(shift)),
        constraints=LinearConstraint(at_most_zero @ directions, ub=-at_most_zero @ start),
        method="SLSQP",
        options={"ftol": 1e-12, "maxiter": 500},
    )
    return mixture(best.x)

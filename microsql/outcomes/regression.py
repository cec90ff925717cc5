"""Regression of any outcome on a few columns, by Newton's method."""

from typing import NamedTuple

import numpy as np

from microsql.arrays import Floats
from microsql.outcomes.base import Outcome

WEAK_RIDGE = 1 / 2.5**2
"""A normal prior of sd 2.5. It only keeps the coefficient of a perfect predictor finite."""
MAX_ITERATION_COUNT = 50
TOLERANCE = 1e-8


class Regression(NamedTuple):
    coefficients: Floats
    """(1 + columns, outputs), with the intercept first."""
    slope: float
    """Of the score, if there was one."""
    slope_error: float

    def predict(self, design: Floats) -> Floats:
        """The linear predictor (n, outputs) of `design` (n, columns), without the score's term."""
        return self.coefficients[0] + design @ self.coefficients[1:]


def regress(
    outcome: Outcome, design: Floats, score: Floats | None = None, offset: Floats | float = 0.0
) -> Regression:
    """Maximise the likelihood of `outcome` under WEAK_RIDGE.

    Each output has its own coefficients for `design` (n, columns), and all share one slope for
    `score` (n, outputs). `offset` is added to the linear predictor.
    """
    n, k = len(design), outcome.n_outputs
    columns = np.column_stack([np.ones(n), design])
    features = (columns[:, None, :, None] * np.eye(k)[:, None]).reshape(n, k, -1)
    n_design_terms = features.shape[2]
    if score is not None:
        features = np.concatenate([features, score[..., None]], axis=2)
    ridge = np.full(features.shape[2], WEAK_RIDGE)
    ridge[:k] /= 100
    terms, information = _maximize_likelihood(outcome, features, ridge, offset)
    coefficients = terms[:n_design_terms].reshape(-1, k)
    if score is None:
        return Regression(coefficients, 0.0, np.inf)
    return Regression(coefficients, terms[-1], np.sqrt(np.linalg.inv(information)[-1, -1]))


def _maximize_likelihood(
    outcome: Outcome, features: Floats, ridge: Floats, offset: Floats | float
) -> tuple[Floats, Floats]:
    step: np.ndarray = np.zeros(len(ridge))
    terms, best, curvature = step.copy(), -np.inf, np.diag(ridge)
    for _ in range(MAX_ITERATION_COUNT):
        candidate = terms + step
        objective, gradient, information = outcome.compute_derivatives(
            offset + features @ candidate, features
        )
        objective -= float(ridge @ candidate**2) / 2
        if not objective >= best:
            step /= 2
            continue
        terms, best, curvature = candidate, objective, information + np.diag(ridge)
        gradient -= ridge * terms
        step = np.linalg.solve(curvature, gradient)
        if step @ gradient < TOLERANCE:
            break
    return terms + step, curvature

"""The slopes that turn a panel's scores into logits, a log hazard ratio or a value."""

import numpy as np

from microsql.arrays import Floats, encode_one_hot
from microsql.methods.panel.cohorts import center_blocks
from microsql.outcomes.base import Outcome
from microsql.outcomes.classes import ClassOutcome
from microsql.outcomes.regression import regress

SCATTER_RIDGE = 0.02
"""As a proportion of a score's variance. It keeps the slope of a perfect score finite."""


def fit_slopes(outcome: Outcome, scores: Floats, blocks: Floats) -> tuple[Floats, Floats]:
    """Slopes (scores, outputs) within `blocks`, and the prediction (outputs,) at the mean score."""
    scores = center_blocks(scores, blocks)
    spreads = np.maximum(scores.std(axis=0), 1e-12)
    scores = scores / spreads
    if isinstance(outcome, ClassOutcome):
        slopes, intercepts = _fit_discriminant(outcome, scores, blocks)
    else:
        regression = regress(outcome, np.column_stack([scores, blocks[:, 1:]]))
        slopes = regression.coefficients[1 : 1 + len(spreads)]
        intercepts = outcome.compute_residuals(np.zeros((len(scores), 1)))[0].mean(axis=0)
    return slopes / spreads[:, None], intercepts


def _fit_discriminant(
    outcome: ClassOutcome, scores: Floats, blocks: Floats
) -> tuple[Floats, Floats]:
    """Linear discriminant analysis, which unlike logistic regression needs no iteration."""
    members = encode_one_hot(outcome.codes, outcome.n_classes)
    centred, proportions = center_blocks(members, blocks), members.mean(axis=0)
    means = np.linalg.lstsq(centred, scores, rcond=1e-9)[0]
    residuals = scores - centred @ means
    means -= proportions @ means
    scatter = residuals.T @ residuals / len(scores) + SCATTER_RIDGE * np.eye(scores.shape[1])
    slopes = np.linalg.solve(scatter, means.T)
    intercepts = np.log(np.maximum(proportions, 1e-12)) - (means.T * slopes).sum(axis=0) / 2
    return slopes - slopes.mean(axis=1, keepdims=True), intercepts - intercepts.mean()

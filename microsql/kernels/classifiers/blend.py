"""Ridge regressions on gene panels of several sizes, weighted on inner folds.

Every inner fold ranks and standardises the genes afresh, so its scores are unbiased.
"""

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.kernels.classifiers.ridge_panels import fit_ridge_panels
from microsql.kernels.jit import helper, kernel

TRUST = 0.25
"""The power of a member's inner likelihood in its weight. Below 1: folds are not independent."""


@kernel
def fit_panel_blend(
    genes: np.ndarray,
    fill: np.ndarray,
    rankings: Ints,
    sds: np.ndarray,
    y: Ints,
    targets: Floats,
    row_weights: Floats,
    folds: Ints,
    sizes: Ints,
    prior: Floats,
    ridges: Floats,
    limit: float,
) -> tuple[Floats, Floats, Floats, Floats, bool]:
    """Each member's weight and duals, the blend's held-out and final scores, and convergence.

    `rankings` and `sds` have a row without each inner fold, then one for the whole training set.
    """
    n_outputs, is_converged = targets.shape[1], True
    held_out = np.zeros((len(prior), len(y), n_outputs))
    inner = np.empty_like(y)
    # The last round leaves no fold out, and is the fit that is kept.
    for fold, ranking in enumerate(rankings):
        is_last = fold == len(rankings) - 1
        for i in range(len(y)):
            inner[i] = y[i] if is_last or folds[i] != fold else -1
        duals, scores, is_solved = fit_ridge_panels(
            genes, fill, ranking, sds[fold], inner, targets, row_weights, sizes, ridges, limit
        )
        is_converged &= is_solved
        for member in range(len(prior)):
            for i in range(len(y)):
                for k in range(n_outputs if inner[i] != y[i] else 0):
                    held_out[member, i, k] = scores[member, i, k]
    weights, factors = _compute_member_weights(held_out, y, targets, prior)
    for member in range(len(prior)):
        for i in range(len(y)):
            for k in range(n_outputs):
                duals[member, i, k] *= factors[member]
    return weights, duals, _combine(held_out, factors), _combine(scores, factors), is_converged


@helper
def _compute_member_weights(
    held_out: Floats, y: Ints, targets: Floats, prior: Floats
) -> tuple[Floats, Floats]:
    """Weights that sum to 1, and the same divided by the spread of each member's scores."""
    n_members, _, n_outputs = held_out.shape
    sums, n = np.zeros(n_outputs), 0
    for i in range(len(y)):
        n += y[i] >= 0
        for k in range(n_outputs if y[i] >= 0 else 0):
            sums[k] += targets[i, k]
    weights, factors = np.empty(n_members), np.empty(n_members)
    highest, weight_sum = -np.inf, 0.0
    for member in range(n_members):
        agreement, squares, target_squares = 0.0, 0.0, 1e-12
        for i in range(len(y)):
            for k in range(n_outputs if y[i] >= 0 else 0):
                target = targets[i, k] - sums[k] / n
                agreement += target * held_out[member, i, k]
                squares += held_out[member, i, k] ** 2
                target_squares += target * target
        factors[member] = 1 / np.sqrt(squares) if squares > 1e-12 else 0.0
        explained = min((max(agreement, 0.0) * factors[member]) ** 2 / target_squares, 0.999)
        weights[member] = -TRUST * n * max(n_outputs - 1, 1) / 2 * np.log(1 - explained)
        highest = max(highest, weights[member])
    for member in range(n_members):
        weights[member] = prior[member] * np.exp(weights[member] - highest)
        weight_sum += weights[member]
    for member in range(n_members):
        weights[member] /= weight_sum
        factors[member] *= weights[member]
    return weights, factors


@helper
def _combine(scores: Floats, factors: Floats) -> Floats:
    combined = np.zeros(scores.shape[1:])
    for i in range(scores.shape[1]):
        for k in range(scores.shape[2]):
            for member in range(len(factors)):
                combined[i, k] += factors[member] * scores[member, i, k]
    return combined

"""Naive Bayes on features cut into bins, with counts that start at one and equal priors."""

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.kernels.jit import inline, kernel


@inline
def _bin(value: float, cuts: Floats, fit: int, feature: int) -> int:
    passed = 0
    for cut in range(cuts.shape[1]):
        passed += value > cuts[fit, cut, feature]
    return passed


@kernel
def compute_bin_log_proportions(x: Floats, y: Ints, n_classes: int, cuts: Floats) -> Floats:
    """log(count / (class size + bins)), as (fits, p, bins, classes)."""
    n_fits, n, p = x.shape
    n_bins = cuts.shape[1] + 1
    logs = np.empty(n + n_bins + 1)
    for count in range(len(logs)):
        logs[count] = np.log(count)
    table = np.zeros((n_fits, p, n_bins, n_classes))
    sizes = np.zeros((n_fits, n_classes), np.int64)
    for fit in range(n_fits):
        for i in range(n):
            sizes[fit, y[fit, i]] += 1
            for j in range(p):
                table[fit, j, _bin(x[fit, i, j], cuts, fit, j), y[fit, i]] += 1
        for k in range(n_classes):
            for j in range(p):
                for b in range(n_bins):
                    count = int(table[fit, j, b, k]) + 1
                    table[fit, j, b, k] = logs[count] - logs[sizes[fit, k] + n_bins]
    return table


@kernel
def compute_log_likelihoods(x: Floats, cuts: Floats, table: Floats) -> Floats:
    """Each class's log likelihood less the mean over classes, so that samples can be compared."""
    n_classes = table.shape[3]
    n_fits, m, p = x.shape
    scores = np.empty((n_fits, m, n_classes))
    bins = np.empty(p, np.uint64)
    for fit in range(n_fits):
        for i in range(m):
            for j in range(p):
                bins[j] = _bin(x[fit, i, j], cuts, fit, j)
            mean = 0.0
            for k in range(n_classes):
                score = 0.0
                for j in range(p):
                    score += table[fit, j, bins[j], k]
                scores[fit, i, k] = score
                mean += score / n_classes
            for k in range(n_classes):
                scores[fit, i, k] -= mean
    return scores

"""Pairwise SVMs with the kernel exp(-gamma x distance), for a grid of gamma and C at once."""

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.kernels.classifiers.pairwise import vote_score
from microsql.kernels.classifiers.svm_ascent import solve_by_ascent
from microsql.kernels.classifiers.svm_least_squares import solve_least_squares
from microsql.kernels.jit import helper, inline, kernel
from microsql.kernels.simd.lanes import DOUBLES, Lanes, as_lanes, exp2, maximum, repeat, sqrt, where
from microsql.kernels.simd.products import ROWS, compute_four_products, count_blocks

LEAST_SQUARES = 0
"""As the number of sweeps, this asks for the least-squares SVM."""
SMALLEST_EXPONENT = -500.0
"""Far below any effect on a sum, and far above the denormal numbers, which are slow."""


@kernel
def fit_svm_grid(
    squared: Floats, y: Ints, n_classes: int, gammas: Floats, costs: Floats, sweeps: int
) -> tuple[Floats, Floats]:
    """Fit every gamma with the DOUBLES values of C in `costs`, from squared distances.

    Returns the weights (fits, gammas, pairs, n + 1, costs), of which the last is the bias, and
    the number of training samples classified correctly (fits, gammas, costs).
    """
    n_fits, n = y.shape
    n_pairs = n_classes * (n_classes - 1) // 2
    weights = np.zeros((n_fits, len(gammas), n_pairs, n + 1, DOUBLES))
    correct = np.zeros((n_fits, len(gammas), DOUBLES))
    all_weights, all_correct = as_lanes(weights), as_lanes(correct)
    c = as_lanes(costs.reshape((1, DOUBLES)))[0]
    rows = count_blocks(n, ROWS) * ROWS
    signed = as_lanes(np.zeros((1, rows, DOUBLES)))
    order, signs = np.empty(n, np.int64), np.empty(rows)
    for fit in range(n_fits):
        net_wins = as_lanes(np.zeros((len(gammas), n, n_classes, DOUBLES)))
        margins = as_lanes(np.zeros((len(gammas), n, n_classes, DOUBLES)))
        pair = 0
        for first in range(n_classes):
            for second in range(first + 1, n_classes):
                size = _pair_first(y[fit], first, second, order, signs)
                distances = _compute_distances_to_pair(squared[fit], order, size, rows)
                gram = np.empty((rows, distances.shape[1] * DOUBLES))
                side = size + 3 if sweeps == LEAST_SQUARES else 0
                factor = as_lanes(np.zeros((side, size + 1, DOUBLES)))
                for g in range(len(gammas)):
                    _fill_gram(gram, distances, gammas[g])
                    if sweeps == LEAST_SQUARES:
                        bias = solve_least_squares(gram, signs, size, c, factor, signed)
                    else:
                        bias = solve_by_ascent(gram, signs, size, c, sweeps, signed)
                    all_weights[fit, g, pair, n] = bias
                    for i in range(size):
                        all_weights[fit, g, pair, order[i]] = signed[0, i]
                    for start in range(0, n, ROWS):
                        outputs = compute_four_products(gram, start, signed, 0, size)
                        for row in range(min(ROWS, n - start)):
                            i, decision = order[start + row], outputs[row] + bias
                            _vote(net_wins, margins, (g, i, first), decision)
                            _vote(net_wins, margins, (g, i, second), 0.0 - decision)
                pair += 1
        for g in range(len(gammas)):
            all_correct[fit, g] = _count_correct(net_wins[g], margins[g], y[fit])
    return weights, correct


@helper
def _pair_first(y: Ints, first: int, second: int, order: Ints, signs: Floats) -> int:
    """Order the samples with the pair's own first, fill in their signs, and count them."""
    size, last = 0, len(y) - 1
    for i in range(len(signs)):
        signs[i] = 0.0
    for i in range(len(y)):
        if y[i] == first or y[i] == second:
            order[size], signs[size] = i, 1.0 if y[i] == first else -1.0
            size += 1
        else:
            order[last] = i
            last -= 1
    return size


@helper
def _compute_distances_to_pair(squared: Floats, order: Ints, size: int, rows: int) -> Lanes:
    gathered = np.zeros((rows, count_blocks(size, DOUBLES), DOUBLES))
    distances = as_lanes(gathered)
    for i in range(len(order)):
        for j in range(size):
            gathered[i, j // DOUBLES, j % DOUBLES] = squared[order[i], order[j]]
        for block in range(distances.shape[1]):
            distances[i, block] = sqrt(distances[i, block])
    return distances


@inline
def _fill_gram(gram: Floats, distances: Lanes, gamma: float) -> None:
    rows, n_vectors = distances.shape
    vectors = as_lanes(gram.reshape((rows, n_vectors, DOUBLES)))
    rate = -gamma / np.log(2.0)
    for i in range(rows):
        for block in range(n_vectors):
            vectors[i, block] = exp2(maximum(distances[i, block] * rate, SMALLEST_EXPONENT))


@inline
def _vote(net_wins: Lanes, margins: Lanes, index: tuple[int, int, int], decision: Lanes) -> None:
    net_wins[index] += where(
        decision > 0.0, 1.0, where(decision < 0.0, -1.0, repeat(0.0, decision))
    )
    margins[index] += decision


@helper
def _count_correct(net_wins: Lanes, margins: Lanes, y: Ints) -> Lanes:
    correct = zero = repeat(0.0, net_wins[0, 0])
    for i in range(len(y)):
        true_score = max_other_score = zero - np.inf
        for k in range(net_wins.shape[1]):
            margin = margins[i, k]
            score = vote_score(net_wins[i, k], margin, maximum(margin, 0.0 - margin))
            if k == y[i]:
                true_score = score
            else:
                max_other_score = maximum(max_other_score, score)
        correct += where(true_score > max_other_score, 1.0, zero)
    return correct

"""Welch's t, and the gene ranking in which the pairs of classes take turns."""

import math

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.kernels.jit import helper, kernel
from microsql.kernels.statistics.moments import compute_mean_and_variance

MAX_FRACTION_TERM_COUNT = 10_000


@kernel
def run_welch_tests(a: Floats, a_ends: Ints, b: Floats, b_ends: Ints) -> Floats:
    """`run_welch_test` for each row, as (3, rows).

    Row r owns `a[a_ends[r]:a_ends[r + 1]]`, and likewise of `b`. An empty side gives NaN.
    """
    results = np.full((3, len(a_ends) - 1), np.nan)
    for row in range(results.shape[1]):
        first, second = a[a_ends[row] : a_ends[row + 1]], b[b_ends[row] : b_ends[row + 1]]
        if len(first) and len(second):
            (mean_a, var_a), (mean_b, var_b) = (
                compute_mean_and_variance(first),
                compute_mean_and_variance(second),
            )
            test = run_welch_test(mean_a - mean_b, var_a, len(first), var_b, len(second))
            results[0, row], results[1, row], results[2, row] = test
    return results


@helper
def run_welch_test(
    difference: float, variance_a: float, n_a: int, variance_b: float, n_b: int
) -> tuple[float, float, float]:
    """t, its Welch-Satterthwaite degrees of freedom, and -ln of the two-sided p-value."""
    a, b = variance_a / n_a, variance_b / n_b
    if a + b == 0:
        if difference == 0:
            return 0.0, np.nan, 0.0
        # A perfect separator gets the exact permutation bound, which keeps sums finite.
        orders = math.lgamma(n_a + n_b + 1) - math.lgamma(n_a + 1) - math.lgamma(n_b + 1)
        return difference * np.inf, np.nan, orders - math.log(2)
    t, variance_ratio = difference / math.sqrt(a + b), a / (a + b)
    degrees_of_freedom = 1 / (
        variance_ratio**2 / max(n_a - 1, 1) + (1 - variance_ratio) ** 2 / max(n_b - 1, 1)
    )
    return t, degrees_of_freedom, -_compute_log_p_value(t, degrees_of_freedom)


@helper
def _compute_log_p_value(t: float, degrees_of_freedom: float) -> float:
    """ln I_x(freedom / 2, 1 / 2) at x = freedom / (freedom + t^2), which never underflows."""
    if t == 0:
        return 0.0
    a, b, ratio = degrees_of_freedom / 2, 0.5, t * t / degrees_of_freedom
    x = 1 / (1 + ratio)
    log_front = b * math.log(ratio) - (a + b) * math.log1p(ratio)
    log_front += math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b)
    if x < (a + 1) / (a + b + 2):
        return log_front - math.log(a * _evaluate_beta_fraction(a, b, x))
    return math.log1p(-math.exp(log_front) / (b * _evaluate_beta_fraction(b, a, ratio * x)))


@helper
def _evaluate_beta_fraction(a: float, b: float, x: float) -> float:
    """1 + d1 / (1 + d2 / ...), the continued fraction of the incomplete beta function."""
    value, upper, lower = 1.0, 1.0, 0.0
    for term in range(1, MAX_FRACTION_TERM_COUNT):
        m = term // 2
        d = -(a + m) * (a + b + m) if term % 2 else m * (b - m)
        d *= x / ((a + term - 1) * (a + term))
        upper, lower = 1 + d / upper, 1 / (1 + d * lower)
        value *= upper * lower
        if abs(upper * lower - 1) < 1e-15:
            break
    return value


@kernel
def rank_genes(
    sizes: Ints, means: Floats, variances: Floats, count: int, last: Ints
) -> tuple[Ints, Floats]:
    """The first `count` genes, and each one's -ln p in the pair of classes that chose it."""
    n_classes, p = means.shape
    n_pairs = n_classes * (n_classes - 1) // 2
    pairs = np.empty((n_pairs, 2), np.int64)
    top_genes = np.empty((n_pairs, count), np.int64)
    squared_t = np.empty(p)
    pair = 0
    for a in range(n_classes):
        for b in range(a + 1, n_classes):
            for j in range(p):
                difference = means[a, j] - means[b, j]
                error = variances[a, j] / sizes[a] + variances[b, j] / sizes[b]
                squared_t[j] = (
                    difference * difference / error if difference != 0 or error > 0 else -1.0
                )
            for j in last:
                squared_t[j] = -2.0
            _select_largest(squared_t, top_genes[pair])
            pairs[pair, 0], pairs[pair, 1] = a, b
            pair += 1
    genes, significance = np.empty(count, np.int64), np.empty(count)
    taken, cursors = np.zeros(p, np.bool_), np.zeros(n_pairs, np.int64)
    for rank in range(count):
        pair = rank % n_pairs
        while taken[top_genes[pair, cursors[pair]]]:
            cursors[pair] += 1
        j, a, b = top_genes[pair, cursors[pair]], pairs[pair, 0], pairs[pair, 1]
        genes[rank], taken[j] = j, True
        difference = means[a, j] - means[b, j]
        significance[rank] = run_welch_test(
            difference, variances[a, j], sizes[a], variances[b, j], sizes[b]
        )[2]
    return genes, significance


@helper
def _select_largest(squared_t: Floats, out: Ints) -> None:
    """The indices of the largest values, in order, with ties to the lower index."""
    size, smallest = 0, -np.inf
    for j in range(len(squared_t)):
        if size < len(out) or squared_t[j] > smallest:
            size = min(size + 1, len(out))
            slot = size - 1
            while slot > 0 and squared_t[out[slot - 1]] < squared_t[j]:
                out[slot] = out[slot - 1]
                slot -= 1
            out[slot] = j
            smallest = squared_t[out[size - 1]]

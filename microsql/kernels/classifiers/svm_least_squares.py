"""The least-squares SVM of Suykens and Vandewalle (1999). Each lane is a value of C."""

import numpy as np

from microsql.arrays import Floats
from microsql.kernels.jit import helper_as_written, inline_as_written
from microsql.kernels.simd.lanes import Lanes, repeat, sqrt


@inline_as_written
def _compute_tile(factor: Lanes, i: int, j: int) -> Lanes:
    """Rows i and i + 1 of columns j and j + 1, less the products of the columns before j."""
    upper, left = np.uint64(i), np.uint64(j)
    lower, right = upper + np.uint64(1), left + np.uint64(1)
    a, b, c, d = (
        factor[upper, left],
        factor[upper, right],
        factor[lower, left],
        factor[lower, right],
    )
    for k in range(j):
        a, b = a - factor[upper, k] * factor[left, k], b - factor[upper, k] * factor[right, k]
        c, d = c - factor[lower, k] * factor[left, k], d - factor[lower, k] * factor[right, k]
    return a, b, c, d


@helper_as_written
def solve_least_squares(
    gram: Floats, signs: Floats, n: int, c: Lanes, factor: Lanes, signed: Lanes
) -> Lanes:
    """Fill `signed[0]` with alpha x y, and return the bias. `factor` is (n + 3, n + 1) of scratch.

    In those terms the system is (K + I/C) signed + bias = y, with sum(signed) = 0. The right-hand
    sides y and 1 are appended below the Cholesky factor, which does their forward substitution.
    Columns are factored in pairs, so an odd n gains a sample that is unrelated to the others.
    """
    zero, ridge, size = repeat(0.0, c), 1.0 / c, n + n % 2
    for i in range(size):
        for j in range(i + 1):
            factor[i, j] = zero + (gram[i, j] if i < n else 0.0)
        factor[size, i], factor[size + 1, i] = zero + signs[i], zero + np.float64(i < n)
    for j in range(0, size, 2):
        first, _, shared, second = _compute_tile(factor, j, j)
        first = 1.0 / sqrt(first + ridge)
        shared *= first
        second = 1.0 / sqrt(second + ridge - shared * shared)
        factor[j, j], factor[j + 1, j], factor[j + 1, j + 1] = first, shared, second
        for i in range(j + 2, size + 2, 2):
            tile = _compute_tile(factor, i, j)
            for row in range(2):
                factor[i + row, j] = solved = tile[2 * row] * first
                factor[i + row, j + 1] = (tile[2 * row + 1] - solved * shared) * second
    numerator = denominator = zero
    for j in range(n):
        numerator += factor[size + 1, j] * factor[size, j]
        denominator += factor[size + 1, j] * factor[size + 1, j]
    bias = numerator / denominator
    for j in range(n):
        signed[0, j] = factor[size, j] - bias * factor[size + 1, j]
    for i in range(n - 1, -1, -1):
        solved = signed[0, i] * factor[i, i]
        signed[0, i] = solved
        for j in range(i):
            signed[0, j] -= factor[i, j] * solved
    return bias

"""How each sample compares with a typical one, on the genes that it has a value for."""

import numpy as np

from microsql.arrays import Floats
from microsql.kernels.jit import kernel


@kernel
def compute_relative_sizes(x: Floats, magnitudes: Floats) -> Floats:
    """Each row's total of absolute values over that of `magnitudes`, or 1 if that is 0."""
    sizes = np.empty(len(x))
    for i in range(x.shape[0]):
        own, typical = 0.0, 0.0
        for j in range(x.shape[1]):
            is_known = not np.isnan(x[i, j] + magnitudes[j])
            own += abs(x[i, j]) if is_known else 0.0
            typical += magnitudes[j] if is_known else 0.0
        sizes[i] = own / typical if typical else 1.0
    return sizes


@kernel
def compute_deviation_moments(x: Floats, means: Floats, variances: Floats, centre: float) -> Floats:
    """For each row, as (6, rows): the number of values, the mean deviation from `means` and its
    mean square, the variance of the values and that of `means`, and the mean of `variances`.

    `centre` is any number near the values, which keeps the squares small.
    """
    moments = np.empty((6, len(x)))
    for i in range(x.shape[0]):
        n, own, own_squares, typical, typical_squares = 0.0, 0.0, 0.0, 0.0, 0.0
        deviation_squares, within = 0.0, 0.0
        for j in range(x.shape[1]):
            is_known = not np.isnan(x[i, j])
            value = x[i, j] - centre if is_known else 0.0
            mean = means[j] - centre if is_known else 0.0
            n += 1.0 if is_known else 0.0
            own += value
            own_squares += value * value
            typical += mean
            typical_squares += mean * mean
            deviation_squares += (value - mean) ** 2
            within += variances[j] if is_known else 0.0
        n = max(n, 1.0)
        moments[0, i] = n
        moments[1, i] = (own - typical) / n
        moments[2, i] = deviation_squares / n
        moments[3, i] = max(own_squares / n - (own / n) ** 2, 0.0)
        moments[4, i] = max(typical_squares / n - (typical / n) ** 2, 0.0)
        moments[5, i] = within / n
    return moments

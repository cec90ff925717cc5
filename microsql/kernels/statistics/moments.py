"""Each gene's mean, variance or range, in one pass over the samples."""

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.kernels.jit import helper, kernel


@kernel
def compute_class_moments(x: Floats, y: Ints, n_classes: int) -> tuple[Ints, Floats, Floats]:
    """Sizes (fits, classes), then means and sample variances (fits, classes, p).

    Sums are taken from each class's first sample, so a constant has exactly no variance.
    """
    n_fits, n, p = x.shape
    sizes = np.zeros((n_fits, n_classes), np.int64)
    means = np.zeros((n_fits, n_classes, p))
    variances = np.zeros((n_fits, n_classes, p))
    first = np.zeros(n_classes, np.int64)
    for fit in range(n_fits):
        for i in range(n):
            k = y[fit, i]
            if sizes[fit, k] == 0:
                first[k] = i
            sizes[fit, k] += 1
            origin = first[k]
            for j in range(p):
                offset = x[fit, i, j] - x[fit, origin, j]
                means[fit, k, j] += offset
                variances[fit, k, j] += offset * offset
        for k in range(n_classes):
            size, origin = sizes[fit, k], first[k]
            for j in range(p if size else 0):
                shift = means[fit, k, j] / size
                squares = variances[fit, k, j] - shift * means[fit, k, j]
                variances[fit, k, j] = max(squares, 0.0) / max(size - 1, 1)
                means[fit, k, j] = x[fit, origin, j] + shift
    return sizes, means, variances


@kernel
def add_observed(x: Floats, totals: Floats, counts: Ints) -> None:
    """Add the values that are not NaN to each column's total and count."""
    for i in range(x.shape[0]):
        for j in range(x.shape[1]):
            is_known = x[i, j] == x[i, j]
            totals[j] += x[i, j] if is_known else 0.0
            counts[j] += is_known


@kernel
def compute_ranges(x: Floats) -> tuple[Floats, Floats]:
    """Each column's least and greatest value; both are NaN if any value is."""
    low, high = np.full(x.shape[1], np.inf), np.full(x.shape[1], -np.inf)
    for i in range(x.shape[0]):
        for j in range(x.shape[1]):
            value = x[i, j]
            low[j] = value if (value < low[j]) | (value != value) else low[j]
            high[j] = value if (value > high[j]) | (value != value) else high[j]
    return low, high


@helper
def compute_mean_and_variance(values: Floats) -> tuple[float, float]:
    """As `compute_class_moments` gives them, for one list of values."""
    summed = squares = 0.0
    for i in range(len(values)):
        offset = values[i] - values[0]
        summed += offset
        squares += offset * offset
    shift = summed / len(values)
    return values[0] + shift, max(squares - shift * summed, 0.0) / max(len(values) - 1, 1)


def compute_standard_scale(x: Floats) -> tuple[Floats, Floats]:
    """Each feature's mean and 1 / sd, as (fits, 1, p). A constant feature is scaled by zero."""
    _, mean, variance = compute_class_moments(x, np.zeros(x.shape[:2], np.int64), 1)
    return mean, np.divide(1.0, np.sqrt(variance), out=np.zeros_like(mean), where=variance > 0)

"""Quantiles of each feature. NumPy's vectorised sort is faster than any that numba compiles."""

from collections.abc import Sequence

import numpy as np

from microsql.arrays import Floats


def compute_feature_quantiles(x: Floats, probabilities: Sequence[float]) -> Floats:
    """Map (fits, n, p) to (fits, probabilities, p), interpolating linearly."""
    ordered = np.sort(x, axis=1)
    fraction, below = np.modf(np.multiply(probabilities, x.shape[1] - 1))
    low = ordered.take(below.astype(int), axis=1)
    high = ordered.take(below.astype(int) + (fraction > 0), axis=1)
    return low + fraction[:, None] * (high - low)


def compute_observed_medians(x: Floats) -> Floats:
    """The median of each column's values that are not NaN; NaN where there is none."""
    ordered = np.sort(x, axis=0)
    last = np.count_nonzero(~np.isnan(x), axis=0) - 1
    columns = np.arange(x.shape[1])
    return (ordered[last // 2, columns] + ordered[(last + 1) // 2, columns]) / 2

"""asinh of a matrix with missing values. NumPy's own is not vectorised, and ten times as slow."""

import numpy as np

from microsql.arrays import Floats
from microsql.kernels.jit import inline, kernel

SERIES_TERMS = 11
ROOT_HALF_BITS = int(np.sqrt(0.5).view(np.int64))
FRACTION_BITS = 52
LN_2 = float(np.log(2))
LARGE = 1e100
"""From here on, 1 adds nothing to a square, which would soon overflow."""


@kernel
def transform_rows_asinh(x: Floats, factors: Floats, out: Floats) -> None:
    """asinh of each row times its factor, to within 1e-15 of the larger of the result and 1."""
    for i in range(x.shape[0]):
        for j in range(x.shape[1]):
            value = x[i, j] * factors[i]
            size = abs(value)
            level = _log(size + (np.sqrt(size * size + 1) if size < LARGE else size))
            out[i, j] = np.copysign(level, value) if size < np.inf else value


@inline
def _log(value: float) -> float:
    """Of 2^e m, with m near 1: e ln 2 + 2 atanh((m - 1) / (m + 1))."""
    bits = np.float64(value).view(np.int64)
    exponent = np.uint64(bits - ROOT_HALF_BITS) >> np.uint64(FRACTION_BITS)
    near_one = np.int64(bits - (np.int64(exponent) << FRACTION_BITS)).view(np.float64)
    ratio = (near_one - 1) / (near_one + 1)
    series = 0.0
    for term in range(SERIES_TERMS - 1, -1, -1):
        series = series * ratio * ratio + 2 / (2 * term + 1)
    return np.int32(exponent) * LN_2 + ratio * series


@kernel
def compute_mean_magnitudes(x: Floats) -> Floats:
    """Of each row's values that are not NaN; 1 where that would be 0."""
    means = np.empty(len(x))
    for i in range(x.shape[0]):
        total, count = 0.0, 0
        for j in range(x.shape[1]):
            is_known = x[i, j] == x[i, j]
            total += abs(x[i, j]) if is_known else 0.0
            count += is_known
        means[i] = total / count if total > 0 else 1.0
    return means

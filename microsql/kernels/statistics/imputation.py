"""Filling in missing values, in one pass over the requested rows."""

import numpy as np

from microsql.arrays import Floats, Ints, as_kernel_array
from microsql.kernels.jit import kernel


def fill_with_means(x: Floats, rows: Ints, means_from: Ints) -> Floats:
    """`x[rows]`, with each NaN as its column's mean in `x[means_from]`. Without one, all is 0."""
    # NumPy asks for huge pages, which numba does not.
    out = np.empty((len(rows), x.shape[1]))
    _fill(as_kernel_array(x), np.ascontiguousarray(rows), np.ascontiguousarray(means_from), out)
    return out


@kernel
def _fill(x: Floats, rows: Ints, means_from: Ints, out: Floats) -> None:
    p = x.shape[1]
    means, counts = np.zeros(p), np.zeros(p)
    for row in means_from:
        for j in range(p):
            is_known = x[row, j] == x[row, j]
            means[j] += x[row, j] if is_known else 0.0
            counts[j] += is_known
    for j in range(p):
        means[j] /= max(counts[j], 1.0)
    for i, row in enumerate(rows):
        for j in range(p):
            value, mean = x[row, j], means[j]
            out[i, j] = value if (value == value) & (counts[j] > 0) else mean

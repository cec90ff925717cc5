"""Squared Euclidean distances between the rows of two batches of matrices."""

import numpy as np

from microsql.arrays import Floats
from microsql.kernels.jit import kernel
from microsql.kernels.simd.lanes import DOUBLES, as_lanes, repeat, store
from microsql.kernels.simd.products import ROWS, count_blocks

BLAS_FROM_FEATURES = 200
BLAS_FROM_TERMS = 4_000_000
"""With this many samples x samples x features, BLAS also wins on a quarter of those features."""
ROUNDING = 1e-13
CANCELLED = 1e-3


def compute_squared_distances(a: Floats, b: Floats) -> Floats:
    """Map (fits, n, p) and (fits, m, p) to (fits, n, m), with one vector of padding at the end."""
    shape = (len(a), a.shape[1], b.shape[1])
    buffer = np.empty(shape[0] * shape[1] * shape[2] + DOUBLES)
    buffer[-DOUBLES:] = 0.0
    distances = buffer[:-DOUBLES].reshape(shape)
    is_large = shape[1] * shape[2] * a.shape[2] >= BLAS_FROM_TERMS
    if a.shape[2] < BLAS_FROM_FEATURES // (4 if is_large else 1):
        _compute_by_differences(a, b, buffer)
    else:
        _compute_by_products(a, b, distances)
    return distances


def _compute_by_products(a: Floats, b: Floats, out: Floats, centred: bool = False) -> None:
    a_lengths = np.vecdot(a, a)
    b_lengths = a_lengths if b is a else np.vecdot(b, b)
    np.matmul(a, b.mT, out=out)
    means = _complete_squares(out, a_lengths, b_lengths)
    # Far from zero the three terms cancel. Centring cures that, but costs more than the product.
    if not centred and (means < CANCELLED * a_lengths.mean(axis=1)).any():
        centre = a.mean(axis=1, keepdims=True)
        _compute_by_products(a - centre, b - centre, out, centred=True)


@kernel
def _complete_squares(products: Floats, a_lengths: Floats, b_lengths: Floats) -> Floats:
    """Turn the products into squared distances, and give each fit's mean."""
    n_fits, n, m = products.shape
    means = np.empty(n_fits)
    for fit in range(n_fits):
        summed = 0.0
        for i in range(n):
            for j in range(m):
                lengths = a_lengths[fit, i] + b_lengths[fit, j]
                square = lengths - 2 * products[fit, i, j]
                products[fit, i, j] = 0.0 if square < ROUNDING * lengths else square
                summed += square
        means[fit] = summed / (n * m)
    return means


@kernel
def _compute_by_differences(a: Floats, b: Floats, out: Floats) -> None:
    n_fits, n, p = a.shape
    m = b.shape[1]
    transposed = np.zeros((count_blocks(m, DOUBLES), p, DOUBLES))
    columns = as_lanes(transposed)
    for fit in range(n_fits):
        for i in range(m):
            for j in range(p):
                transposed[i // DOUBLES, j, i % DOUBLES] = b[fit, i, j]
        for group in range(count_blocks(n, ROWS)):
            i = group * ROWS
            i1, i2, i3 = min(i + 1, n - 1), min(i + 2, n - 1), min(i + 3, n - 1)
            # A row's last vector spills into the next row, so first vectors are written last.
            for block in range(len(columns) - 1, -1, -1):
                d0 = d1 = d2 = d3 = repeat(0.0, columns[0, 0])
                for j in range(p):
                    column = columns[block, j]
                    e0, e1 = column - a[fit, i, j], column - a[fit, i1, j]
                    e2, e3 = column - a[fit, i2, j], column - a[fit, i3, j]
                    d0, d1, d2, d3 = d0 + e0 * e0, d1 + e1 * e1, d2 + e2 * e2, d3 + e3 * e3
                start = fit * n * m + block * DOUBLES
                store(out, start + i * m, d0)
                store(out, start + i1 * m, d1)
                store(out, start + i2 * m, d2)
                store(out, start + i3 * m, d3)

"""Products on vectors, shaped so that the CPU's multiply-add units stay full."""

import numpy as np

from microsql.arrays import Floats
from microsql.kernels.jit import inline, kernel
from microsql.kernels.simd.lanes import DOUBLES, Lanes, repeat, total

ROWS = 4
"""Rows multiplied at once: enough independent sums to hide a multiply-add's latency."""


@inline
def count_blocks(count: int, size: int) -> int:
    """How many blocks of `size` hold `count` items."""
    return (count + size - 1) // size


@inline
def compute_four_products(
    matrix: np.ndarray, row: int, vectors: Lanes, vector_row: int, length: int
) -> Lanes:
    """`matrix[r, :length] @ vectors[at, :length]` for the ROWS rows that start at `row`."""
    a = b = c = d = repeat(0.0, vectors[0, 0])
    # Unsigned indices spare the test for counting from the end.
    r, v = np.uint64(row), np.uint64(vector_row)
    for j in range(length):
        vector = vectors[v, j]
        a += matrix[r, j] * vector
        b += matrix[r + np.uint64(1), j] * vector
        c += matrix[r + np.uint64(2), j] * vector
        d += matrix[r + np.uint64(3), j] * vector
    return a, b, c, d


@inline
def dot(a: Lanes, i: int, b: Lanes, j: int) -> float:
    """The product of rows of two matrices laid out by `pad_rows`."""
    last = a.shape[1] - 1
    even = repeat(0.0, a[i, 0])
    odd = a[i, last] * b[j, last] if last % 2 == 0 else even
    # Two sums, so that each multiply-add need not wait for the one before.
    for half in range(a.shape[1] // 2):
        even += a[i, 2 * half] * b[j, 2 * half]
        odd += a[i, 2 * half + 1] * b[j, 2 * half + 1]
    return total(even + odd)


@inline
def add_multiple(a: Lanes, i: int, factor: float, b: Lanes, j: int) -> None:
    """Add `factor` times row j of `b` to row i of `a`."""
    for block in range(a.shape[1]):
        a[i, block] += factor * b[j, block]


@kernel
def pad_rows(x: Floats) -> Floats:
    """Map (fits, n, p) to (fits, n, vectors, DOUBLES), with zeros to fill the last vector."""
    n_fits, n, p = x.shape
    padded = np.zeros((n_fits, n, count_blocks(p, DOUBLES) * DOUBLES))
    for fit in range(n_fits):
        for i in range(n):
            for j in range(p):
                padded[fit, i, j] = x[fit, i, j]
    return padded.reshape((n_fits, n, count_blocks(p, DOUBLES), DOUBLES))


def strip_row_padding(padded: Floats, p: int) -> Floats:
    """The reverse of `pad_rows`."""
    return np.ascontiguousarray(padded.reshape(*padded.shape[:-2], -1)[..., :p])

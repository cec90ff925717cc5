"""The pseudo-inverse of a small matrix by Gram-Schmidt, at a tenth of the cost of LAPACK's SVD."""

import numpy as np

from microsql.arrays import Floats
from microsql.kernels.jit import helper, inline
from microsql.kernels.simd.lanes import DOUBLES, Lanes, as_lanes
from microsql.kernels.simd.products import add_multiple, count_blocks, dot

NEGLIGIBLE = 1e-12
"""A row this much shorter than the longest, once the others are projected out, is rounding."""
CANCELLED = 1e-3


@inline
def _scale(rows: Lanes, i: int, factor: float) -> None:
    for block in range(rows.shape[1]):
        rows[i, block] *= factor


@helper
def compute_pseudo_inverse_factors(rows: Lanes, n: int, left: Lanes) -> tuple[int, Floats]:
    """Factor pinv(A) as left' right, where A is the first `n` of `rows`, which this destroys.

    Returns the rank and `right`, whose rows are orthonormal. So pinv(A'A) = left' left.
    """
    max_rank = min(n, len(left))
    coordinates = np.zeros((max_rank, count_blocks(n, DOUBLES), DOUBLES))
    lengths = np.empty(n)
    for i in range(n):
        lengths[i] = dot(rows, i, rows, i)
    # First A = coordinates' left, with orthonormal rows in `left`, longest remainder first.
    rank, longest = 0, 0.0
    while rank < max_rank:
        pivot = 0
        for i in range(n):
            pivot = i if lengths[i] > lengths[pivot] else pivot
        longest = max(longest, lengths[pivot])
        if not lengths[pivot] > NEGLIGIBLE**2 * longest:
            break
        for block in range(rows.shape[1]):
            left[rank, block] = rows[pivot, block]
        # After so much cancellation, one pass has left the remainder non-orthogonal.
        for earlier in range(rank if lengths[pivot] < CANCELLED**2 * longest else 0):
            add_multiple(left, rank, -dot(left, rank, left, earlier), left, earlier)
        _scale(left, rank, 1 / np.sqrt(dot(left, rank, left, rank)))
        for i in range(n):
            if lengths[i] > 0:
                coordinate = dot(rows, i, left, rank)
                coordinates[rank, i // DOUBLES, i % DOUBLES] = coordinate
                add_multiple(rows, i, -coordinate, left, rank)
                lengths[i] = dot(rows, i, rows, i)
        lengths[pivot] = 0.0
        rank += 1
    # Then the row operations that make `coordinates` orthonormal turn `left` into the inverse.
    right = as_lanes(coordinates)
    for r in range(rank):
        inverse_length = 1 / np.sqrt(dot(right, r, right, r))
        _scale(right, r, inverse_length)
        _scale(left, r, inverse_length)
        for later in range(r + 1, rank):
            overlap = dot(right, later, right, r)
            add_multiple(right, later, -overlap, right, r)
            add_multiple(left, later, -overlap, left, r)
    return rank, coordinates

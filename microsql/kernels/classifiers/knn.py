"""The vote of the k nearest neighbours. Each lane is a test sample."""

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.kernels.jit import kernel
from microsql.kernels.simd.lanes import (
    DOUBLES,
    as_lanes,
    load,
    maximum,
    minimum,
    reinterpret,
    repeat,
)
from microsql.kernels.simd.products import count_blocks


@kernel
def count_neighbour_votes(distances: Floats, y: Ints, n_classes: int, k: int) -> Floats:
    """Map squared `distances` (fits, n, m) to scores (fits, m, classes) between 0 and 1.

    A class scores its votes, plus less than one vote for how near its nearest member is.
    """
    n_fits, n, m = distances.shape
    k = min(k, n)
    scores = np.zeros((n_fits, m, n_classes))
    rows = np.empty((count_blocks(m, DOUBLES), k, DOUBLES), np.int64)
    nearest = as_lanes(rows.view(np.float64))
    # A distance carries its sample's row in its last bits, so sorting needs only min and max.
    row_bits = 1
    while row_bits < n:
        row_bits = 2 * row_bits + 1
    vote = 1.0 / (k + 1)
    for fit in range(n_fits):
        for block in range(len(nearest)):
            for rank in range(k):
                nearest[block, rank] = repeat(np.inf, nearest[0, 0])
        for i in range(n):
            for block in range(len(nearest)):
                bits = reinterpret(load(distances, (fit * n + i) * m + block * DOUBLES), np.int64)
                key = reinterpret(bits & ~row_bits | i, np.float64)
                for rank in range(k):
                    current = nearest[block, rank]
                    nearest[block, rank], key = minimum(current, key), maximum(current, key)
        for sample in range(m):
            for rank in range(k):
                label = y[fit, rows[sample // DOUBLES, rank, sample % DOUBLES] & row_bits]
                previous = scores[fit, sample, label]
                rank_bonus = (k - rank) * vote * vote
                scores[fit, sample, label] = max(previous, rank_bonus) + vote
    return scores

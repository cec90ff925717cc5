"""Values as ranks, which no change of depth, brightness or scale can alter."""

import numpy as np

from microsql.arrays import Floats, Ints


def sort_indices(row: Floats) -> Ints:
    """`argsort`, with NaN last. NumPy's own is several times slower when it meets one."""
    return np.argsort(np.fmin(np.minimum(row, np.finfo(np.float64).max), np.inf))


def rank_rows(x: Floats) -> Floats:
    """Each value's place in its row, from 0 to 1. Ties share a place, and NaN stays NaN."""
    ranks = np.full(x.shape, np.nan)
    for row, ranked in zip(x, ranks, strict=True):
        order = sort_indices(row)[: np.count_nonzero(~np.isnan(row))]
        if len(order):
            ordered = row[order]
            ends = np.flatnonzero(np.append(ordered[1:] != ordered[:-1], True)) + 1
            ties = np.diff(ends, prepend=0)
            ranked[order] = np.repeat(ends - ties / 2, ties) / len(order)
    return ranks


def is_at_floor(x: Floats) -> np.ndarray:
    """Whether each value is missing, or the lowest of its row."""
    return ~(x > np.fmin.reduce(x, axis=1, keepdims=True))


def sample_columns_evenly(x: Floats, most: int) -> Floats:
    """At most so many columns, taken evenly."""
    return np.ascontiguousarray(x[:, :: 1 + (x.shape[1] - 1) // most])

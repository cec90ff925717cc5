"""The Mann-Whitney AUC."""

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.kernels.jit import kernel

MAX_PAIRS_COMPARED = 250_000


def compute_rank_aucs(high: Floats, high_ends: Ints, low: Floats, low_ends: Ints) -> Floats:
    """P(high > low) + P(equal) / 2 for each row r, which owns `high[high_ends[r]:high_ends[r + 1]]`
    and likewise of `low`. It is NaN where either side is empty."""
    aucs = _compute_by_pairs(high, high_ends, low, low_ends)
    for row in np.flatnonzero(np.diff(high_ends) * np.diff(low_ends) > MAX_PAIRS_COMPARED):
        upper = np.sort(high[high_ends[row] : high_ends[row + 1]])
        lower = np.sort(low[low_ends[row] : low_ends[row + 1]])
        rank_sums = lower.searchsorted(upper, "left") + lower.searchsorted(upper, "right")
        aucs[row] = rank_sums.mean() / (2 * len(lower))
    return aucs


@kernel
def _compute_by_pairs(high: Floats, high_ends: Ints, low: Floats, low_ends: Ints) -> Floats:
    """Comparing all pairs vectorises, and beats sorting for up to hundreds of values."""
    aucs = np.full(len(high_ends) - 1, np.nan)
    for row in range(len(aucs)):
        upper = high[high_ends[row] : high_ends[row + 1]]
        lower = low[low_ends[row] : low_ends[row + 1]]
        if len(upper) * len(lower) <= MAX_PAIRS_COMPARED:
            net_wins = 0
            for i in range(len(upper)):
                for j in range(len(lower)):
                    net_wins += (upper[i] > lower[j]) - (upper[i] < lower[j])
            aucs[row] = 0.5 + net_wins / (2 * len(upper) * len(lower))
    return aucs

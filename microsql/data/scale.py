"""What scale expression values appear to be on."""

from typing import Literal, get_args

import numpy as np

from microsql.arrays import Bools, Floats, Ints
from microsql.data.ranks import sample_columns_evenly

Scale = Literal["counts", "linear", "log"]
SCALES: tuple[Scale, ...] = get_args(Scale)

SCALE_WORDS: dict[Scale, str] = {
    "counts": "raw counts",
    "linear": "unlogged intensities or ratios",
    "log": "logged or standardised values",
}

MAX_CELL_COUNT = 200_000
# No instrument spans 2**40, so a logarithm or z-score is almost never this large.
LARGEST_LOG = 40.0
SMALL_COUNT = 60
INTEGER_PROPORTION = 0.3
"""Of estimated counts, those of genes whose reads map nowhere else are still whole numbers."""
SAMPLED_GENE_COUNT = 1000
MIN_DISTINCT_COUNTS = 8
UNLOGGED_PEAK = 5.0
"""Times the largest logarithm. The same values unlogged go far higher."""


def infer_scale(values: Floats) -> Scale:
    """The scale of a samples x features matrix, or of one sample. NaN is ignored.

    `counts` are whole numbers, or estimates of them. `linear` values are other intensities
    (which may be whole or negative) and ratios. `log` values can be used as they are.
    """
    matrix = np.atleast_2d(values)
    # Evenly spaced features of every sample, so that the order of samples has no effect.
    cells = matrix[:, :: max(1, matrix.size // MAX_CELL_COUNT)].reshape(1, -1)
    return SCALES[infer_row_scales(cells)[0]] if cells.size else "log"


def infer_row_scales(x: Floats) -> Ints:
    """The `infer_scale` of each row, as a position in `SCALES`."""
    return np.concatenate([_classify_scales(rows) for rows in iter_row_blocks(x)])


def compute_row_maxima(x: Floats) -> Floats:
    return np.nan_to_num(np.fmax.reduce(x, axis=1))


def find_logged_among_unlogged(scales: Ints, peaks: Floats) -> Bools:
    """The samples that are logged where others clearly are not, from their `infer_row_scales` and
    `compute_row_maxima`. All False unless the scales are mixed."""
    logged = (scales != SCALES.index("counts")) & (peaks > 0) & (peaks < LARGEST_LOG)
    others = peaks[~logged & (peaks > 0)]
    if not (logged.any() and len(others)):
        return np.zeros(len(peaks), dtype=bool)
    is_apart = others.min() > 2 * peaks[logged].max()
    return logged & is_apart & (np.median(others) > UNLOGGED_PEAK * peaks[logged].max())


def infer_count_log_bases(x: Floats) -> Floats:
    """For each row, the base in which it is the logarithm of one plus a count, or else 0."""
    x, bases = sample_columns_evenly(x, SAMPLED_GENE_COUNT), np.zeros(len(x))
    for row in np.flatnonzero(np.fmin.reduce(x, axis=1) >= 0):
        for base in (2.0, np.e, 10.0):
            counts = invert_log(x[row], base)
            counts = counts[counts < SMALL_COUNT]
            # Files round the logarithms, which moves large counts more than small ones.
            is_whole = np.abs(counts - np.rint(counts)) < 0.02 + 0.003 * counts
            if len(np.unique(np.rint(counts))) >= MIN_DISTINCT_COUNTS and is_whole.mean() > 0.95:
                bases[row] = base
    return bases


def invert_log(x: Floats, base: float) -> Floats:
    return np.expm1(np.clip(x, 0, LARGEST_LOG) * np.log(base))


def iter_row_blocks(x: Floats) -> list[Floats]:
    """Parts small enough for their sorted copies to stay in the cache."""
    size = max(1, MAX_CELL_COUNT // x.shape[1])
    return [x[start : start + size] for start in range(0, max(len(x), 1), size)]


def _classify_scales(x: Floats) -> Ints:
    ordered = np.sort(np.where(np.isinf(x), np.nan, x) if np.isinf(x).any() else x)
    n = x.shape[1] - np.isnan(ordered).sum(axis=1)
    share, below = np.modf(np.outer([0, 0.01, 0.5, 0.99, 0.999, 1], np.maximum(n - 1, 0)))
    rows, below = np.arange(len(x)), below.astype(np.int64)
    lower, upper = ordered[rows, below], ordered[rows, below + (share > 0)]
    smallest, low, median, high, highest, largest = lower + share * (upper - lower)
    # Filtered counts may start anywhere. Thresholded intensities pile up on their floor.
    is_floored = ordered[rows, np.minimum(2 + n // 50, x.shape[1] - 1)] == smallest
    is_floored &= n > 2
    spans_counts = np.where(smallest <= 2, largest > 10, (high > LARGEST_LOG) & ~is_floored)
    is_counts = (smallest >= 0) & spans_counts
    # Abundances such as TPM can be mostly zero, with only a thin tail of large values.
    is_large = (high > LARGEST_LOG) | ((smallest >= 0) & (highest > LARGEST_LOG))
    if is_counts.any():
        is_whole = ordered == np.rint(ordered)
        is_small = (ordered > smallest[:, None]) & (ordered < SMALL_COUNT)
        n_small, n_whole = is_small.sum(axis=1), (is_small & is_whole).sum(axis=1)
        is_estimated = is_large & (smallest <= 2) & (n_whole > INTEGER_PROPORTION * n_small + 2)
        is_counts &= is_estimated | (is_whole.sum(axis=1) == n)
    # Ratios lie on both sides of 1, and their long upper tail evens out under a logarithm.
    with np.errstate(all="ignore"):
        tails = (high - median) / np.maximum(median - low, 1e-12)
        logged_tails = np.log(high / median) / np.maximum(np.log(median / low), 1e-12)
        is_ratios = (tails > 1.5) & (tails * logged_tails > 1) & (logged_tails > 0.4)
    is_ratios &= (smallest >= 0) & (low > 0) & (low < 1) & (high > 1.5)
    is_ratios &= (median > 0.1) & (median < 2)
    unless_counts = np.where(is_large | is_ratios, SCALES.index("linear"), SCALES.index("log"))
    return np.where(is_counts, SCALES.index("counts"), unless_counts)

"""Whether a feature's values are unlike those of the genes beside it."""

import numpy as np

from microsql.arrays import Bools, Floats
from microsql.data.scale import LARGEST_LOG
from microsql.formats.text.numbers import are_whole

MIN_SAMPLE_COUNT = 8
# A trait is odd when no more features than this have it.
MAX_OUTLIER_COUNT = 4
MAX_DECIMAL_COUNT = 7


def is_outlier(own: Floats, typical: Floats) -> bool:
    """Whether a feature's level, spread or kind of number is beyond those of the usual ones."""
    typical = typical[~np.isnan(typical).all(axis=1)]
    if np.isnan(own).all() or not typical.size:
        return False
    means, spreads = np.nanmean(typical, axis=1), np.nanstd(typical, axis=1)
    margin = np.nanstd(own) / 2
    is_within = means.min() - margin <= np.nanmean(own) <= means.max() + margin
    is_coded = are_whole(own) and np.nanmax(own) <= 4 and np.median(means) > 4
    is_wide = np.nanstd(own) > 1.5 * spreads.max()
    return bool(not is_within or is_wide or is_coded or are_whole(own) != are_whole(typical))


def find_outliers(levels: Floats) -> Bools:
    """The few features whose numbers are of a kind that no other has, wherever they stand."""
    ordered = np.sort(np.where(np.isinf(levels), np.nan, np.abs(levels)), axis=1)
    n_present = (~np.isnan(ordered)).sum(axis=1)
    largest = np.fmax.reduce(ordered, axis=1, initial=0)
    n_steps = (np.diff(ordered, axis=1) > 0).sum(axis=1)
    decimals = np.zeros(len(levels))
    for _ in range(MAX_DECIMAL_COUNT):
        decimals += (np.abs(ordered - np.rint(ordered)) > 1e-6).any(axis=1)
        ordered *= 10
    # Four digits leave a large number fewer decimals than a small one.
    digits = decimals + np.floor(np.log10(np.maximum(largest, 1e-300)))
    typical_decimals, typical_digits = np.median(decimals), np.median(digits)
    is_coarse = (decimals < typical_decimals) & (digits < typical_digits)
    # Among logged counts, a gene that is barely seen has only 0 and 1.
    is_sparse = np.mean((levels == 0).any(axis=1)) > 0.05
    # Fewer digits, whole among fractions, fractions among counts, and large among logarithms.
    traits = (
        is_coarse & ((n_steps >= MIN_SAMPLE_COUNT) | ((decimals == 0) & ~is_sparse)),
        (decimals == 0) & (n_steps >= MIN_SAMPLE_COUNT) & ~is_sparse,
        (decimals > 0) & (typical_decimals == 0),
        (largest > LARGEST_LOG) & (np.sort(largest)[-MAX_OUTLIER_COUNT - 1] < LARGEST_LOG / 2),
    )
    is_testable = (n_present >= MIN_SAMPLE_COUNT) & (n_steps > 0)
    max_count = min(MAX_OUTLIER_COUNT, len(levels) / 10)
    rare = [trait & is_testable for trait in traits if (trait & is_testable).sum() <= max_count]
    return np.any([np.zeros(len(levels), bool), *rare], axis=0)


def are_dissimilar(levels: Floats, typical: Floats) -> bool:
    """Whole numbers among fractions, the reverse, or large numbers among logarithms."""
    present = levels[~np.isnan(levels)]
    if len(present) < MIN_SAMPLE_COUNT or not np.ptp(present):
        return False
    if np.median(present) > LARGEST_LOG and not (np.abs(typical) > LARGEST_LOG / 2).any():
        return True
    if are_whole(present):
        return not any(are_whole(feature) and np.nanmax(feature) for feature in typical)
    return are_whole(typical)

"""Whether a new sample is on the scale of the training samples.

Four statistics are near 0 for a typical sample: the level of its logged values, in standard
deviations, and the logarithms of their spread, of its size, and of its distance from the mean.
"""

import numpy as np

from microsql.arrays import Bools, Floats, Ints
from microsql.data.scale import infer_row_scales
from microsql.kernels.statistics.sample_statistics import compute_deviation_moments
from microsql.methods.core.arrays import ArraySpec
from microsql.methods.core.fit import Arrays
from microsql.models.input_checks.reference import MIN_DIVISOR, Reference

LEVEL, SPREAD, SIZE, DISTANCE = range(4)
MARGINS = np.array([0.75, np.log(1.75), np.log(3.0), np.log(1.5)])
"""How far past the training samples' range each statistic may go, given many genes."""
CENTRAL_MARGIN_FACTOR = 0.7
"""The proportion of those margins that applies around the middle 80% of the training samples."""
PEAK_MARGIN = np.log(1.25)
MAX_MISSING_FOR_PEAK = 0.1
MIN_GENES_FOR_SIGNS = 100
MIN_NEGATIVE_PROPORTION = 0.05
MAX_SAMPLES_FOR_SCALES = 50


ARRAY_SCHEMA = {
    "range": ArraySpec("224"),
    "middle": ArraySpec("224"),
    "peaks": ArraySpec("2", values="any"),
}


def fit_bounds(reference: Reference, x: Floats, needed: Ints) -> Arrays:
    """Bounds are (low and high, on all genes and on the needed alone, statistic)."""
    x = reference.remove_offsets(x)
    is_needed = np.isin(np.arange(x.shape[1]), needed)
    both = np.array(
        [_compute_statistics(reference, v)[0] for v in (x, np.where(is_needed, x, np.nan))]
    )
    # A training sample is nearer to the mean than a new one, having helped to make it.
    both[..., DISTANCE] += np.log(len(x) / (len(x) - 1))
    sampled = x[:: 1 + len(x) // MAX_SAMPLES_FOR_SCALES]
    return {
        "range": np.quantile(both, [0, 1], axis=1),
        "middle": np.quantile(both, [0.1, 0.9], axis=1),
        "scales": np.unique(infer_row_scales(sampled)),
        "peaks": _fit_peak_bounds(x),
    }


def _fit_peak_bounds(x: Floats) -> Floats:
    """The fewer the training samples, the further a new one may lie outside their range."""
    peaks = _compute_peaks(x)
    low, high = np.nanmin(peaks), np.nanmax(peaks)
    margin = PEAK_MARGIN + 2 * (high - low) / np.sqrt(len(x))
    return np.array([low - margin, high + margin])


def find_wrong_scale(reference: Reference, bounds: Arrays, x: Floats) -> Bools:
    """(m,): whether each row of `x` (m, features) is on another scale."""
    x = reference.remove_offsets(x)
    statistics, n_observed = _compute_statistics(reference, x)
    has_few_genes = (n_observed < len(reference.arrays["watched"]) / 2)[:, None]

    def compute_excess(kind: str, allowance: Floats) -> Floats:
        """How far each statistic is out of bounds, in margins."""
        low, high = bounds[kind]
        below = np.where(has_few_genes, low.min(axis=0), low[0]) - statistics
        below[:, DISTANCE] = 0
        above = statistics - np.where(has_few_genes, high.max(axis=0), high[0])
        return (np.maximum(below, above) - allowance) / MARGINS

    # On few genes a sample deviates far by chance. The middle of the training samples shows how
    # far, unless it was measured on more genes, so only the error of those bounds is left.
    chance = (2 / np.sqrt(n_observed) + 10 / n_observed)[:, None]
    error = chance / np.where(has_few_genes, 1, np.sqrt(reference.arrays["n_samples"]))
    is_outside, is_atypical = (
        compute_excess("range", chance) > 1,
        compute_excess("middle", error) > CENTRAL_MARGIN_FACTOR,
    )
    is_absolute = reference.arrays["takes_logs"] and not reference.normalizes
    decisive = [LEVEL, SPREAD, SIZE] if is_absolute else [LEVEL, SPREAD]
    is_wrong = np.array((is_outside | is_atypical)[:, decisive].any(axis=1))
    if not reference.arrays["takes_logs"]:
        is_wrong |= _has_other_log_base(bounds, x, statistics[:, SPREAD], chance[:, 0])
        # Unlogged ratios can have the level and spread of logged ones, but none is negative.
        if reference.arrays["least_negative_share"] > MIN_NEGATIVE_PROPORTION:
            is_wrong |= ~(x < 0).any(axis=1) & (n_observed >= MIN_GENES_FOR_SIGNS)
    # One sample's apparent scale can mislead, so it counts only with a second sign.
    signs = [SIZE, DISTANCE]
    for row in np.flatnonzero(~is_wrong & is_atypical[:, signs].any(axis=1)):
        is_wrong[row] = infer_row_scales(x[[row]])[0] not in bounds["scales"]
    return is_wrong


def _has_other_log_base(bounds: Arrays, x: Floats, spreads: Floats, chance: Floats) -> Bools:
    """Another base of the logarithm moves a sample's largest value and its spread alike.

    Arrays of ratios or z-scores differ too much in spread for that alone to tell, but their
    largest values are held together by the platform's range.
    """
    (low, high), peaks = bounds["peaks"], _compute_peaks(x)
    narrow, wide = bounds["middle"][:, 0, SPREAD]
    is_too_small = (peaks < low - chance) & (spreads < narrow)
    # Missing genes may be the ones with the largest values.
    is_too_small[is_too_small] = np.isnan(x[is_too_small]).mean(axis=1) < MAX_MISSING_FOR_PEAK
    return is_too_small | ((peaks > high + chance) & (spreads > wide))


def _compute_statistics(reference: Reference, x: Floats) -> tuple[Floats, Floats]:
    """Each sample's statistics, and the number of genes that they rest on."""
    means, variances = reference.arrays["mean"], reference.arrays["variance"]
    moments = compute_deviation_moments(
        reference.compute_watched_logs(x), means, variances, means.mean()
    )
    n_observed, gap, squared_gap, own, between, within = moments
    within = np.maximum(within, MIN_DIVISOR)
    total = between + within
    spread, distance = (
        _compute_log_ratio(own, total) / 2,
        _compute_log_ratio(squared_gap, within) / 2,
    )
    size = _compute_log_ratio(reference.compute_sizes(x), 1.0)
    return np.column_stack([gap / np.sqrt(total), spread, size, distance]), n_observed


def _compute_peaks(x: Floats) -> Floats:
    return _compute_log_ratio(np.fmax(np.fmax.reduce(x, axis=1), -np.fmin.reduce(x, axis=1)), 1.0)


def _compute_log_ratio(value: Floats, expected: Floats | float) -> Floats:
    return np.log(np.maximum(value, MIN_DIVISOR)) - np.log(expected)

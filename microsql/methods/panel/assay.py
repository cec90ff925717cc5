"""From one sample's values of the panel's genes, on any scale, to their log2 values.

Multiplying unlogged values, or adding to logged ones, adds one constant to the result.
"""

from __future__ import annotations

import numpy as np

from microsql.arrays import Bools, Floats
from microsql.data.scale import LARGEST_LOG
from microsql.methods.core.fit import Arrays, Fit

PLATFORM_VARIANCE = 4.0
"""Of the shift that another platform gives a gene's log2 value."""
TRAINING_SCALE_LOG_ODDS = 25.0
"""For the training scale, if a sample's largest value is like those of the training samples."""
PEAK_MARGIN = 2.0
"""How far, in log2 units, that value may lie outside their range."""
WHOLE_NUMBER_LOG_ODDS = 12.0
"""For counts, if all of a sample's values are whole numbers."""
MIN_TRANSCRIPTOME_SIZE = 100
"""Counts or intensities of this many genes always reach past LARGEST_LOG."""
CLEAR_MAJORITY = 0.75
UNBOUNDED = 1e30


def fit_profile(values: Floats, is_logged: Bools, summaries: Floats) -> Arrays:
    """What the other functions need, from training `values` (n, K) and their `summarize_rows`.

    `means` and `variances` (K,) describe the genes relative to each other, and `limits` (K,) are
    the values of undetected genes on that scale. `peaks` (2, 2) has the range of the samples'
    largest log2 values, for unlogged samples other than counts, and for logged ones.
    `has_small_values` says whether a whole unlogged sample stayed under LARGEST_LOG, as ratios do.
    """
    logs = _take_logs(values, is_logged)[0]
    means = _average(logs, axis=0)
    # With gaps, the genes' means and the samples' offsets depend on each other.
    for _ in range(2 if np.isnan(logs).any() else 1):
        relative = logs - _average(logs - means, axis=1)[:, None]
        means = _average(relative, axis=0)
    row_peaks = np.fmax.reduce(logs, axis=1)
    peaks = [
        (np.fmin.reduce(own, initial=UNBOUNDED), np.fmax.reduce(own, initial=-UNBOUNDED))
        for own in (row_peaks[~is_logged & ~_is_whole(values)], row_peaks[is_logged])
    ]
    return {
        "means": means,
        "variances": _average((relative - means) ** 2, axis=0),
        # Half of the lowest value that was detected.
        "limits": np.fmin(np.fmin.reduce(relative), means) - 1,
        "peaks": np.array(peaks),
        "has_small_values": np.array([int((summaries[~is_logged, 1] <= LARGEST_LOG).any())]),
    }


def compute_log_values(fit: Fit, values: Floats, is_logged: Bools | None = None) -> Floats:
    """Map `values` (m, K) to log2 values. Without `is_logged` (m,), each row's scale is inferred.

    An unlogged value of zero or less is put at the gene's detection limit, and a missing value at
    its mean. Both are relative to the sample's other genes, so they too follow its depth.
    """
    is_logged = infer_logged(fit, values) if is_logged is None else is_logged
    logs, is_undetected = _take_logs(values, is_logged)
    if not np.isnan(logs).any():
        return logs
    offsets = _average(logs - fit["means"], axis=1)[:, None]
    substitutes = offsets + np.where(is_undetected, fit["limits"], fit["means"])
    return np.where(np.isnan(logs), substitutes, logs)


def infer_logged(fit: Fit, values: Floats, summaries: Floats | None = None) -> Bools:
    """Whether each row of `values` (m, K) holds logarithms, judged by that sample alone.

    `summaries` are from `summarize_rows`, of more of the sample's genes if they are at hand.
    Where they leave it open, the more probable reading of `values` wins.
    """
    is_unlogged, is_logged = _find_certain_scales(
        fit, summarize_rows(values) if summaries is None else summaries
    )
    if (is_ambiguous := ~(is_unlogged | is_logged)).any():
        is_logged[is_ambiguous] = _compute_log_odds(fit, values[is_ambiguous]) >= 0
    return is_logged


def infer_file_logged(fit: Fit, values: Floats, summaries: Floats) -> Bools:
    """`infer_logged` for samples from one source, such as a file.

    A sample that could be on either scale takes that of a clear majority, if there is one.
    """
    is_logged = infer_logged(fit, values, summaries)
    if len(values) and max(proportion := is_logged.mean(), 1 - proportion) >= CLEAR_MAJORITY:
        is_logged[~np.logical_or(*_find_certain_scales(fit, summaries))] = proportion > 0.5
    return is_logged


def disambiguate_scale(fit: Fit, values: Floats, is_logged: Bools) -> Floats:
    """`values` (m, K), with each row that `infer_logged` would misread in an equivalent form.

    That form is log2 values less a constant that makes them negative, which changes no score.
    """
    logs = np.where(np.isnan(values), np.nan, compute_log_values(fit, values, is_logged))
    logs -= np.fmax.reduce(logs, axis=1, keepdims=True) + 1
    return np.where((infer_logged(fit, values) != is_logged)[:, None], logs, values)


def summarize_rows(x: Floats) -> Floats:
    """(rows, 3): the lowest value, the highest value, and the number of values that are known."""
    counts = x.shape[1] - np.count_nonzero(np.isnan(x), axis=1)
    return np.column_stack([np.fmin.reduce(x, axis=1), np.fmax.reduce(x, axis=1), counts])


def _find_certain_scales(fit: Fit, summaries: Floats) -> tuple[Bools, Bools]:
    """Which samples must be unlogged, and which must be logged, by their `summarize_rows`."""
    lowest, highest, counts = summaries.T
    is_unlogged = highest > LARGEST_LOG
    is_long = (counts >= MIN_TRANSCRIPTOME_SIZE) & (fit["has_small_values"] == 0)
    return is_unlogged, ~is_unlogged & ((lowest < 0) | is_long)


def _compute_log_odds(fit: Fit, values: Floats) -> Floats:
    """That each row holds logarithms. Only positive values count, as both readings allow those."""
    values = np.where(values > 0, values, np.nan)
    log_densities = []
    for logs, (low, high) in zip((np.log2(values), values), fit["peaks"], strict=True):
        peaks = np.fmax.reduce(logs, axis=1)
        is_familiar = ~((peaks < low - PEAK_MARGIN) | (peaks > high + PEAK_MARGIN)) & (low <= high)
        errors = logs - fit["means"]
        errors -= _average(errors, axis=1)[:, None]
        distances = np.nansum(errors**2 / (fit["variances"] + PLATFORM_VARIANCE), axis=1)
        log_densities.append(TRAINING_SCALE_LOG_ODDS * is_familiar - distances / 2)
    unlogged, logged = log_densities
    jacobians = np.nansum(np.log(values * np.log(2)), axis=1)
    return logged - unlogged + jacobians - WHOLE_NUMBER_LOG_ODDS * _is_whole(values)


def _is_whole(values: Floats) -> Bools:
    return np.count_nonzero(np.abs(values - np.rint(values)) > 0, axis=1) == 0


def _take_logs(values: Floats, is_logged: Bools) -> tuple[Floats, Bools]:
    """Log2 values, with NaN where one is missing or undetected, and which are undetected."""
    is_undetected = ~is_logged[:, None] & (values <= 0)
    if is_logged.all():
        return values, is_undetected
    logs = np.log2(np.where(values > 0, values, np.nan))
    return np.where(is_logged[:, None], values, logs), is_undetected


def _average(values: Floats, axis: int) -> Floats:
    """The mean of the values that are not NaN, or 0 if there are none."""
    totals = values.sum(axis)
    if not np.isnan(totals).any():
        return totals / max(values.shape[axis], 1)
    is_known = ~np.isnan(values)
    return np.where(is_known, values, 0).sum(axis) / np.maximum(is_known.sum(axis), 1)

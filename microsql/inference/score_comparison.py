"""How well a fixed score ranks an outcome, and a paired test of two scores on the same samples.

Variances come from each sample's influence on the metric. For the AUC that is the test of
DeLong et al. (1988), and for Harrell's C that of Kang et al. (2015).
"""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.inference.intervals import CONFIDENCE, Interval, compute_wilson_interval
from microsql.outcomes.base import Outcome
from microsql.outcomes.continuous import ContinuousOutcome

Z_QUANTILE = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)


class ScoreMetric(NamedTuple):
    estimate: float
    influences: Floats
    """(n,): their sum of squares is the estimate's variance, if the samples are independent."""


def measure_score(outcome: Outcome, score: Floats) -> ScoreMetric | None:
    """The AUC for class 1 of two, the C-index, or the squared correlation with its sign.

    A higher `score` (n,) stands for class 1, an earlier event or a higher value, so a score that
    points the wrong way is worse than chance. The result is None where it is undefined.
    """
    if isinstance(outcome, ContinuousOutcome):
        return _measure_correlation(outcome.values, score)
    strata = outcome.strata
    pairs = strata[:, None] > strata if outcome.kind == "class" else outcome.get_ordered_pairs()
    if not (pair_count := np.count_nonzero(pairs)):
        return None
    totals, wins, ties = (
        one.sum(axis=0) + one.sum(axis=1)
        for one in (pairs, pairs & (score[:, None] > score), pairs & (score[:, None] == score))
    )
    concordant = wins + ties / 2
    estimate = float(concordant.sum() / (2 * pair_count))
    sizes = np.bincount(strata)[strata]
    corrections = np.sqrt(sizes / np.maximum(sizes - 1, 1))
    return ScoreMetric(estimate, corrections * (concordant - estimate * totals) / pair_count)


def estimate_score_interval(outcome: Outcome, score: Floats, units: Ints) -> Interval | None:
    """`measure_score` with a confidence interval, which for a concordance is Wilson's."""
    if (metric := measure_score(outcome, score)) is None:
        return None
    estimate, error = metric.estimate, _compute_standard_error(metric.influences, units)
    if outcome.kind == "continuous":
        low, high = np.clip(estimate + Z_QUANTILE * error * np.array([-1, 1]), -1, 1).tolist()
        return Interval(estimate, low, high)
    unit_count = len(np.unique(units))
    smoothed = (estimate * unit_count + 1) / (unit_count + 2)
    width = Z_QUANTILE**2 * (error**2 + unit_count**-2) / (smoothed * (1 - smoothed))
    return compute_wilson_interval(estimate, width)


def compare_scores(first: ScoreMetric, second: ScoreMetric, units: Ints) -> tuple[Interval, float]:
    """The first metric minus the second, and its two-sided p-value. Each unit is one draw."""
    difference = first.estimate - second.estimate
    error = _compute_standard_error(first.influences - second.influences, units)
    if error < 1e-12:
        # Scores that rank alike, or perfect and useless ones, show no variance in this sample.
        error = 1 / len(np.unique(units))
    half = Z_QUANTILE * error
    interval = Interval(difference, difference - half, difference + half)
    return interval, 2 * NormalDist().cdf(-abs(difference) / error)


def _compute_standard_error(influences: Floats, units: Ints) -> float:
    return float(np.linalg.norm(np.bincount(units, influences)))


def _measure_correlation(values: Floats, score: Floats) -> ScoreMetric | None:
    if len(values) < 3 or not np.ptp(values):
        return None
    if not np.ptp(score):
        return ScoreMetric(0.0, np.zeros(len(values)))
    a, b = ((one - one.mean()) / one.std() for one in (values, score))
    r = float(np.mean(a * b))
    return ScoreMetric(r * abs(r), 2 * abs(r) * (a * b - r * (a**2 + b**2) / 2) / (len(a) - 2))

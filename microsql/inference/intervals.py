"""Intervals for cross-validated scores that include the variance of refitting.

The variance is that of the corrected resampled t (Nadeau and Bengio 2003): folds share training
samples, so it does not fall to zero however often the cross-validation is repeated.
"""

from collections.abc import Mapping
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from microsql.arrays import Floats
from microsql.outcomes.base import Support

CONFIDENCE = 0.95
ENDS = ("", "_low", "_high")
"""What the columns of an estimate and its interval end in."""
REFIT_INFLATION = 2.0
"""With weak signal, a sample sways a score as much by being trained on as by being tested."""


class FoldScores(NamedTuple):
    """A score as one value a fold, whose mean is the score."""

    values: Floats
    test_proportion: float
    """The proportion of the samples in one fold."""
    units: float
    """The number of independent samples that the score rests on."""
    support: Support = "concordance"
    """The interval of a `proportion`, whose few folds can agree by chance, is never narrower than
    the binomial one."""

    @property
    def std_error(self) -> float:
        """Of the method's expected score, for comparing methods."""
        return self._compute_standard_error(self.test_proportion / (1 - self.test_proportion))

    @property
    def model_error(self) -> float:
        """Of the score of the one model that these samples give, which is less certain."""
        return self._compute_standard_error(REFIT_INFLATION * self.test_proportion)

    def _compute_standard_error(self, overlap: float) -> float:
        inflation = 1 / len(self.values) + overlap
        # Folds that all agree do not show that one more sample could not have been wrong.
        return float(np.sqrt(inflation * self.values.var(ddof=1) + 1 / self.units**2))


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float


def compute_fold_values(hits: Floats, trials: Floats) -> Floats:
    """Linearise the mean over columns of sum(hits) / sum(trials); both are (folds, columns).

    Unlike each fold's own score, this is defined where a fold lacks a class.
    """
    rates = hits.sum(axis=0) / trials.sum(axis=0)
    return (rates + (hits - rates * trials) / trials.mean(axis=0)).mean(axis=1)


def compute_score_interval(scores: FoldScores) -> Interval:
    """For a score from 0 to 1, Wilson's interval at the sample size that has this variance."""
    if scores.support in ("real", "squared"):
        return _compute_error_interval(scores)
    score = float(np.clip(scores.values.mean(), 0, 1))
    smoothed = (score * scores.units + 1) / (scores.units + 2)
    width = (_compute_t_quantile(scores) * scores.model_error) ** 2 / (smoothed * (1 - smoothed))
    if scores.support == "proportion":
        width = max(width, NormalDist().inv_cdf((1 + CONFIDENCE) / 2) ** 2 / scores.units)
    return compute_wilson_interval(score, width)


def compute_wilson_interval(score: float, width: float) -> Interval:
    """`width` is the squared quantile over the effective sample size."""
    centre = (score + width / 2) / (1 + width)
    half = np.sqrt(width * score * (1 - score) + width**2 / 4) / (1 + width)
    low, high = np.clip([centre - half, centre + half], [0, score], [score, 1]).tolist()
    return Interval(score, low, high)


def _compute_error_interval(scores: FoldScores) -> Interval:
    """An R2 or RMSE, from a t interval for the logarithm of the squared error."""
    errors = 1 - scores.values if scores.support == "real" else scores.values
    mean = max(float(errors.mean()), np.finfo(float).tiny)
    factor = float(
        np.exp(_compute_t_quantile(scores) * scores._replace(values=errors / mean).model_error)
    )
    if scores.support == "real":
        return Interval(1 - mean, 1 - mean * factor, 1 - mean / factor)
    return Interval(mean**0.5, (mean / factor) ** 0.5, (mean * factor) ** 0.5)


def estimate_paired_difference(first: FoldScores, second: FoldScores) -> tuple[Interval, float]:
    """The first minus the second on the same folds, and its two-sided p-value."""
    from scipy.special import stdtr

    gaps = first._replace(values=first.values - second.values)
    gap, half = float(gaps.values.mean()), _compute_t_quantile(gaps) * gaps.std_error
    bound = np.inf if first.support == "real" else 1.0
    p_value = 2 * stdtr(len(gaps.values) - 1, -abs(gap) / gaps.std_error)
    return Interval(gap, max(gap - half, -bound), min(gap + half, bound)), float(p_value)


def _compute_t_quantile(scores: FoldScores) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(len(scores.values) - 1, (1 + CONFIDENCE) / 2))


def build_interval_columns(name: str, interval: Interval | None) -> dict[str, float | None]:
    return {name + end: value for end, value in zip(ENDS, interval or (None,) * 3, strict=True)}


def get_interval(row: Mapping[str, Any], name: str) -> Interval | None:
    """The inverse of `build_interval_columns`."""
    return None if row.get(name) is None else Interval(*(row[name + end] for end in ENDS))

"""How far probabilities can be believed, and where to cut them."""

import numpy as np

from microsql.arrays import Bools, Floats
from microsql.inference.intervals import Interval

MIN_PROBABILITY = 1e-9
MAX_STEP_COUNT = 50
Z = 1.959964


def find_threshold(probabilities: Floats, is_positive: Bools, measure: str, target: float) -> float:
    """The cut on held-out probabilities at which new samples are expected to reach `wanted`.

    On average the k-th lowest of m values has k / (m + 1) of new values below it. An ordinary
    quantile would promise more than a small class can keep.
    """
    is_sensitivity = measure == "sensitivity"
    own = probabilities[(is_positive == is_sensitivity) & np.isfinite(probabilities)]
    if not len(own):
        return np.nan
    cut = np.quantile(own, 1 - target if is_sensitivity else target, method="weibull")
    # Samples that tie with the cut fall on the side that was asked for.
    cut += MIN_PROBABILITY * (-1 if is_sensitivity else 1)
    return float(np.clip(cut, MIN_PROBABILITY, 1 - MIN_PROBABILITY))


def compute_predictive_value(hit_rate: float, rival_rate: float, share: float) -> float | None:
    """The share of calls that are right, for a class with this `share` of the population.

    It is called in `hit_rate` of its members and rejected in `rival_rate` of the others.
    """
    right, wrong = hit_rate * share, (1 - rival_rate) * (1 - share)
    return right / (right + wrong) if right + wrong else None


def compute_average_precision(probabilities: Floats, is_positive: Bools) -> float:
    """The mean, over the positive samples, of the precision at a cut just below each."""
    own, every = np.sort(probabilities[is_positive]), np.sort(probabilities)
    found, called = (len(side) - np.searchsorted(side, own) for side in (own, every))
    return float(np.mean(found / called))


def estimate_calibration_slope(
    probabilities: Floats, is_positive: Bools, n_units: int
) -> Interval | None:
    """Of the logistic regression of the truth on the log odds (Cox 1958); 1 is right.

    The interval counts `n_units` independent samples. None if the classes do not overlap.
    """
    clipped = probabilities.clip(MIN_PROBABILITY, 1 - MIN_PROBABILITY)
    odds = np.log(clipped / (1 - clipped))
    own, rest = odds[is_positive], odds[~is_positive]
    if own.min() >= rest.max() or rest.min() >= own.max():
        return None
    design, fitted = np.column_stack([np.ones(len(odds)), odds - odds.mean()]), np.zeros(2)
    for _ in range(MAX_STEP_COUNT):
        expected = (1 + np.tanh(design @ fitted / 2)) / 2
        inverse = np.linalg.pinv(design.T * (expected * (1 - expected)) @ design)
        step = inverse @ (design.T @ (is_positive - expected))
        fitted += step
        if np.abs(step).max() < 1e-9:
            break
    half = Z * np.sqrt(inverse[1, 1] * len(odds) / n_units)
    return Interval(float(fitted[1]), float(fitted[1] - half), float(fitted[1] + half))

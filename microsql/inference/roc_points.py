"""A point of a test set's ROC curve."""

import numpy as np

from microsql.arrays import Bools, Floats, Ints
from microsql.inference.intervals import CONFIDENCE, Interval

BOOTSTRAP_COUNT = 1000


def estimate_specificity_at(
    is_positive: Bools, scores: Floats, units: Ints, sensitivity: float, seed: int
) -> Interval:
    """The highest specificity among thresholds that reach `sensitivity` on these samples.

    The interval is from a Bayesian bootstrap of the units, which sets the threshold anew.
    """
    units = np.unique(units, return_inverse=True)[1]
    draws = np.random.default_rng(seed).exponential(size=(BOOTSTRAP_COUNT, units.max() + 1))
    weights = np.vstack([np.ones(len(units)), draws[:, units]])
    falling = np.flatnonzero(is_positive)[np.argsort(-scores[is_positive], kind="stable")]
    found = weights[:, falling].cumsum(axis=1)
    thresholds = scores[falling][(found >= (sensitivity - 1e-9) * found[:, -1:]).argmax(axis=1)]
    negatives = weights[:, ~is_positive]
    is_below = scores[~is_positive] < thresholds[:, None]
    estimate, *others = (negatives * is_below).sum(axis=1) / negatives.sum(axis=1)
    tail = (1 - CONFIDENCE) / 2
    low, high = np.quantile(others, [tail, 1 - tail])
    # Resampling cannot show an error that the samples lack, so the binomial limit is the least.
    bound = tail ** (1 / len(np.unique(units[~is_positive])))
    return Interval(
        float(estimate), min(low, estimate * bound), max(high, 1 - (1 - estimate) * bound)
    )

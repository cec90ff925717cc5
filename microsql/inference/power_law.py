"""Learning curves of the form score(n) = chance + gain / (1 + (midpoint / n)^exponent).

The score approaches its ceiling as an inverse power of n, and the curve is flat if the gain is 0 or
the midpoint is small. A few noisy points hardly determine three parameters, so every curve on a
grid is weighted by its prior and likelihood, and the band is the middle 95% of them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.inference.intervals import CONFIDENCE, REFIT_INFLATION

MIN_SIZE_COUNT = 3
GAINS = np.linspace(0, 1, 151)
"""As proportions of the distance from chance to a perfect score."""
NO_GAIN_PROBABILITY = 0.1
MIDPOINTS = np.geomspace(2, 500, 30)
EXPONENTS = np.geomspace(0.6, 3, 7)
CURVE_COUNT = 2000
MISFIT = 0.03
"""How far a score may be from any such curve, for each factor of e below the largest size."""


class CurvePoints(NamedTuple):
    sizes: Floats
    """Training sizes, ascending."""
    scores: Floats
    covariance: Floats


def summarize_curve(sizes: Floats, values: Sequence[Floats], units: Ints) -> CurvePoints:
    """The mean score at each size, and the means' covariance over cohorts and splits.

    `values` has a (fits, n) array for each size. Each test sample's entry is its term of a fit's
    score, which is their mean, and a training sample's is NaN.
    """
    residuals, scores, noise = [], [], []
    for fits in values:
        test_counts = np.sum(~np.isnan(fits), axis=0)
        means = np.nansum(fits, axis=0) / np.maximum(test_counts, 1)
        scores.append(means[test_counts > 0].mean())
        deviations = np.where(test_counts > 0, means - scores[-1], 0.0)
        residuals.append(np.bincount(units, deviations / np.count_nonzero(test_counts)))
        noise.append(np.nanmean(fits, axis=1).var() / max(len(fits) - 1, 1))
    by_unit = np.array(residuals)
    # As in `FoldScores`, no errors so far does not mean none to come.
    covariance = REFIT_INFLATION * by_unit @ by_unit.T + 1 / by_unit.shape[1] ** 2
    return CurvePoints(sizes, np.array(scores), covariance + np.diag(noise))


def predict_curve(points: CurvePoints, sizes: Floats, *, chance: float) -> Floats:
    """The lower limit, median and upper limit (3, sizes) of a score that is at most 1."""
    misfit = MISFIT * (np.log(points.sizes[-1] / points.sizes) + 0.1)
    precision = np.linalg.inv(points.covariance + np.diag(misfit**2))
    grid = np.array(np.meshgrid(GAINS, MIDPOINTS, EXPONENTS)).reshape(3, -1, 1)

    def compute_scores(curves: Floats, training_sizes: Floats) -> Floats:
        gain, midpoint, exponent = curves
        return chance + (1 - chance) * gain / (1 + (midpoint / training_sizes) ** exponent)

    residuals = compute_scores(grid, points.sizes) - points.scores
    distances = (residuals @ precision * residuals).sum(axis=1)
    prior = np.where(grid[0, :, 0], (1 - NO_GAIN_PROBABILITY) / len(GAINS), NO_GAIN_PROBABILITY)
    weights = np.cumsum(prior * np.exp((distances.min() - distances) / 2))
    drawn = np.searchsorted(weights, (np.arange(CURVE_COUNT) + 0.5) / CURVE_COUNT * weights[-1])
    tail = (1 - CONFIDENCE) / 2
    return np.quantile(compute_scores(grid[:, drawn], sizes), [tail, 0.5, 1 - tail], axis=0)

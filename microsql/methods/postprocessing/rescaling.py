"""A new intercept and slope for a predicted value or a risk."""

from dataclasses import dataclass, replace

import numpy as np

from microsql.arrays import Floats
from microsql.methods.core.arrays import AffineMap
from microsql.methods.core.fit import Fit
from microsql.methods.core.outliers import has_higher_scores, winsorize
from microsql.methods.core.postprocessor import PostProcessor
from microsql.outcomes.base import Outcome
from microsql.outcomes.continuous import ContinuousOutcome
from microsql.outcomes.predictions import Predictions
from microsql.outcomes.regression import regress
from microsql.outcomes.survival import get_survival

SLOPE_PRIOR_SD = 0.5
"""About a slope of 1, which a few samples with similar predictions should hardly move."""
CHANCE_STANDARD_ERRORS = 2
"""A slope further than this from 1 widens the prior, as a target in another unit needs."""
MIN_SLOPE = 0.05
"""A positive slope keeps the ranking."""


@dataclass(frozen=True)
class Rescaling(PostProcessor):
    """By least squares, or by Cox regression with the median risk at 0. It replaces the scores."""

    name = "rescaling"

    def fit(self, out_of_fold: Predictions | None, outcome: Outcome) -> Fit:
        assert out_of_fold is not None
        scores = out_of_fold.scores
        if isinstance(outcome, ContinuousOutcome):
            values = winsorize(
                outcome.values,
                lambda is_tail, side: has_higher_scores(side * scores[:, 0], is_tail),
            )
            slope = _estimate_slope(scores[:, 0] - scores.mean(), values - values.mean())
            intercept = values.mean() - slope * scores.mean()
        else:
            centered = scores - np.median(scores)
            change = regress(get_survival(outcome), scores[:, :0], centered, offset=centered)
            weight = SLOPE_PRIOR_SD**2 / (SLOPE_PRIOR_SD**2 + change.slope_error**2)
            slope = max(1 + weight * change.slope, MIN_SLOPE)
            intercept = -slope * np.median(scores)
        return Fit({"slope": np.array(slope), "intercept": np.array(intercept)})

    def apply(self, fit: Fit, predictions: Predictions, seed: int) -> Predictions:
        scores = fit["slope"] * predictions.scores + fit["intercept"]
        column = "value" if predictions.risk is None else "risk"
        return replace(predictions, scores=scores, **{column: scores[:, 0]})

    def get_affine_map(self, fit: Fit) -> AffineMap:
        return AffineMap(None, float(fit["slope"]), float(fit["intercept"]))


def _estimate_slope(x: Floats, y: Floats) -> float:
    """The least-squares slope of centred `y` on centred `x`, shrunk towards 1."""
    if not (x.any() and y.any()):
        return 1.0
    slope = x @ y / (x @ x)
    variance = np.square(y - slope * x).sum() / max(len(y) - 2, 1) / (x @ x)
    prior = max(SLOPE_PRIOR_SD**2, (slope - 1) ** 2 - CHANCE_STANDARD_ERRORS**2 * variance)
    shrunk = (prior * slope + variance) / (prior + variance)
    return float(max(shrunk, MIN_SLOPE * min(y.std() / x.std(), 1)))

"""The hazard ratio between two risk groups."""

from statistics import NormalDist

import numpy as np

from microsql.arrays import Bools, Floats, Ints
from microsql.inference.intervals import CONFIDENCE, REFIT_INFLATION, Interval
from microsql.outcomes.regression import regress
from microsql.outcomes.survival import SurvivalOutcome

INDICATOR_SCALE = 100.0
"""The group's column is this large, so that the weak ridge is as good as none."""


def estimate_hazard_ratio(
    survival: SurvivalOutcome,
    is_high: Bools,
    units: Ints,
    design: Floats | None = None,
    *,
    is_cross_validated: bool = True,
) -> Interval | None:
    """None unless both groups have an event, as the ratio would be zero or infinite.

    Wald's interval is widened for repeated samples of a patient, and for cross-validated groups,
    where each outcome helped to classify the other patients.
    """
    if not (survival.event[is_high].any() and survival.event[~is_high].any()):
        return None
    design = np.zeros((len(units), 0)) if design is None else design
    fit = regress(survival, design, np.where(is_high, INDICATOR_SCALE, 0.0)[:, None])
    sizes = np.bincount(units)
    inflation = sizes @ sizes / len(units) * (REFIT_INFLATION if is_cross_validated else 1)
    half = NormalDist().inv_cdf((1 + CONFIDENCE) / 2) * fit.slope_error * np.sqrt(inflation)
    logs = INDICATOR_SCALE * (fit.slope + np.array([0, -half, half]))
    return Interval(*np.exp(np.minimum(logs, 700)).tolist())

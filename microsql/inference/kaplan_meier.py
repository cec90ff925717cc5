"""The Kaplan-Meier estimate of event-free survival at one time."""

from statistics import NormalDist

import numpy as np

from microsql.inference.intervals import CONFIDENCE, Interval
from microsql.outcomes.survival import SurvivalOutcome


def estimate_survival(survival: SurvivalOutcome) -> Interval:
    """At `survival.horizon`, with Greenwood's variance on the log-log scale."""
    times, events = np.unique(survival.time[survival.is_case], return_counts=True)
    at_risk = len(survival) - np.sort(survival.time).searchsorted(times)
    estimate = float(np.prod(1 - events / at_risk))
    if estimate in (0, 1):
        # Greenwood's variance is undefined, so this is the exact binomial limit.
        limit = ((1 - CONFIDENCE) / 2) ** (
            1 / max((survival.is_case | survival.is_control).sum(), 1)
        )
        return Interval(1.0, limit, 1.0) if estimate else Interval(0.0, 0.0, 1 - limit)
    error = np.sqrt((events / (at_risk * (at_risk - events))).sum()) / -np.log(estimate)
    factor = float(np.exp(NormalDist().inv_cdf((1 + CONFIDENCE) / 2) * error))
    return Interval(estimate, estimate**factor, estimate ** (1 / factor))

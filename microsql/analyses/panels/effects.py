"""The effect of each of a panel's genes in each cohort, and pooled over the cohorts."""

from typing import Any

import numpy as np
import polars as pl

from microsql.arrays import Floats
from microsql.data.dataset import Dataset
from microsql.inference.meta_analysis import pool_effects
from microsql.inference.score_comparison import Z_QUANTILE
from microsql.methods.core.subsets import Training
from microsql.methods.panel.step import Panel
from microsql.outcomes.base import Outcome
from microsql.outcomes.continuous import ContinuousOutcome
from microsql.outcomes.regression import regress

MEASURES = {"class": "Hedges' g", "survival": "log hazard ratio per SD", "continuous": "Fisher's z"}
MIN_UNIT_COUNT = 4


def tabulate_effects(panel: Panel, training: Training, dataset: Dataset) -> pl.DataFrame:
    """Rows of `panel_effects`. A pooled row has no cohort."""
    path, rows = panel.get_path(training), list[dict[str, Any]]()
    positive = dataset.classes.index(dataset.positive) if dataset.classes else 0
    for column in path.candidates.columns[path.select(panel.genes)]:
        key = {"feature": dataset.features[column], "measure": MEASURES[training.outcome.kind]}
        found = []
        for cohort in panel.get_cohorts(training):
            firsts = np.unique(training.samples.units[cohort.indices], return_index=True)[1]
            values = cohort.get_centred_values(np.array([column]))[firsts, 0]
            outcome = training.outcome.take(cohort.indices[firsts])
            if estimate := _estimate_effect(outcome, values, positive):
                found.append(estimate)
                effect, half = estimate[0], Z_QUANTILE * np.sqrt(estimate[1])
                name = dataset.cohorts and dataset.cohorts[cohort.indices[0]]
                limits = {"effect_size": effect, "low": effect - half, "high": effect + half}
                rows.append(key | {"cohort": name} | limits)
        if len(found) > 1:
            pooled = pool_effects(*np.array(found).T)
            limits = dict(zip(("effect_size", "low", "high"), pooled.interval, strict=True))
            rows.append(key | limits | {"i_squared": pooled.i_squared})
    return pl.DataFrame(rows, infer_schema_length=None)


def _estimate_effect(outcome: Outcome, values: Floats, positive: int) -> tuple[float, float] | None:
    """One of MEASURES and its variance, or None where the cohort cannot show it."""
    from statsmodels.stats.meta_analysis import effectsize_smd

    if len(values) < MIN_UNIT_COUNT or not np.ptp(values) or not np.ptp(outcome.levels):
        return None
    if isinstance(outcome, ContinuousOutcome):
        correlation = np.corrcoef(values, outcome.values)[0, 1].clip(-0.999999, 0.999999)
        return np.arctanh(correlation), 1 / (len(values) - 3)
    if outcome.kind == "survival":
        regression = regress(outcome, np.empty((len(values), 0)), values[:, None] / values.std())
        return regression.slope, regression.slope_error**2
    sides = values[outcome.strata == positive], values[outcome.strata != positive]
    if min(map(len, sides)) < 2:
        return None
    return effectsize_smd(*(one for x in sides for one in (x.mean(), x.std(ddof=1), len(x))))

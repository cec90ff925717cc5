"""Performance within each level of the categorical characteristics."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from microsql.analyses.clinical_tables.characteristics import Characteristic
from microsql.analyses.clinical_tables.multivariable import count_events
from microsql.analyses.clinical_tables.scores import HeldOutScores
from microsql.arrays import Bools, Floats, Ints
from microsql.findings import SIGNIFICANCE, Finding
from microsql.inference.intervals import CONFIDENCE, REFIT_INFLATION, Interval
from microsql.inference.multiplicity import adjust_holm
from microsql.inference.score_comparison import Z_QUANTILE, estimate_score_interval
from microsql.outcomes.base import Outcome
from microsql.outcomes.continuous import ContinuousOutcome
from microsql.outcomes.survival import SurvivalOutcome

METRICS = {"class": "auc", "survival": "c_index", "continuous": "rmse"}
MIN_EVENT_COUNT = 10
"""Patients with an event, or on each side of a class, for a subgroup to get an estimate."""
MIN_UNIT_COUNT = 20


def tabulate_subgroups(
    scores: HeldOutScores, characteristics: Sequence[Characteristic]
) -> pl.DataFrame:
    """The rows of `subgroup_performance`: all samples, and then each subgroup. It may be empty."""
    rows: list[dict[str, Any]] = []
    for name, values, levels in characteristics:
        members = {level: values[scores.rows] == code for code, level in enumerate(levels)}
        own = [
            {"variable": name, "subgroup": level, **_estimate_subgroup(scores, is_member)}
            for level, is_member in members.items()
            if is_member.any()
        ]
        p_value = _test_heterogeneity([row for row in own if "estimate" in row])
        rows += [row | {"heterogeneity_p_value": p_value} for row in own] * (len(own) > 1)
    if not rows:
        return pl.DataFrame()
    overall = _estimate_subgroup(scores, np.ones(len(scores.rows), bool))
    table = pl.DataFrame([overall, *rows], infer_schema_length=None)
    key = {"class": pl.lit(scores.label, pl.String), "metric": pl.lit(METRICS[scores.outcome.kind])}
    return table.with_columns(pl.col("heterogeneity_p_value").cast(float), **key).with_row_index(
        "position", 1
    )


def check_heterogeneity(subgroups: pl.DataFrame, cohort: str | None) -> list[Finding]:
    """A finding on the variables in whose levels performance differs, after Holm's adjustment."""
    tests = subgroups.drop_nulls("heterogeneity_p_value")
    tests = tests.unique(["class", "variable"], maintain_order=True)
    differing = tests.filter(adjust_holm(tests["heterogeneity_p_value"].to_numpy()) < SIGNIFICANCE)
    variables = differing["variable"].unique(maintain_order=True).to_list()
    values = {"metric": subgroups["metric"][0], "variables": variables}
    return [Finding("subgroup_difference", values, cohort)] * bool(variables)


def _estimate_subgroup(scores: HeldOutScores, is_member: Bools) -> dict[str, Any]:
    rows = np.flatnonzero(is_member)
    outcome, values = scores.outcome.take(rows), scores.values[rows]
    units = np.unique(scores.units[rows], return_inverse=True)[1]
    row: dict[str, Any] = {"n_samples": len(rows), "n_events": count_events(outcome)}
    if not _is_large_enough(outcome, units):
        return row
    if isinstance(outcome, ContinuousOutcome):
        interval = _estimate_rmse(outcome.values - values, units)
    elif found := estimate_score_interval(outcome, values, units):
        interval = found
    else:
        return row
    # Refitting adds variance through pairs of the subgroup's samples, so in proportion to its size.
    inflation = 1 + (REFIT_INFLATION - 1) * is_member.mean() * scores.is_cross_validated
    limits = interval.estimate + np.sqrt(inflation) * (np.array(interval[1:]) - interval.estimate)
    low, high = limits.clip(0, np.inf if outcome.kind == "continuous" else 1).tolist()
    return row | {"estimate": interval.estimate, "low": low, "high": high}


def _is_large_enough(outcome: Outcome, units: Ints) -> bool:
    if isinstance(outcome, SurvivalOutcome):
        sides = [outcome.event == 1]
    else:
        sides = [outcome.strata == code for code in (0, 1) if outcome.kind == "class"]
    has_events = all(len(set(units[side])) >= MIN_EVENT_COUNT for side in sides)
    return has_events and len(set(units)) >= MIN_UNIT_COUNT


def _estimate_rmse(errors: Floats, units: Ints) -> Interval:
    """With a t interval for its logarithm, in which each unit is one draw."""
    from scipy.special import stdtrit

    squares, count = np.square(errors), units.max() + 1
    mean = max(float(squares.mean()), np.finfo(float).tiny)
    error = (
        np.linalg.norm(np.bincount(units, squares / mean - 1)) / len(units) * count / (count - 1)
    )
    factor = float(np.exp(stdtrit(count - 1, (1 + CONFIDENCE) / 2) * error / 2))
    return Interval(mean**0.5, mean**0.5 / factor, mean**0.5 * factor)


def _test_heterogeneity(rows: Sequence[dict[str, Any]]) -> float | None:
    """Cochran's Q, with standard errors from the limit on the side of the estimates' mean."""
    from scipy.special import chdtrc

    if len(rows) < 2:
        return None
    estimates, lows, highs, sizes = (
        np.array([row[name] for row in rows]) for name in ("estimate", "low", "high", "n_samples")
    )
    is_above = estimates > np.average(estimates, weights=sizes)
    errors = np.where(is_above, estimates - lows, highs - estimates) / Z_QUANTILE
    weights = np.maximum(errors, 1e-9) ** -2
    q = weights @ (estimates - np.average(estimates, weights=weights)) ** 2
    return float(chdtrc(len(rows) - 1, q))

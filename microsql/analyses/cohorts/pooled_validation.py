"""What do the left-out cohorts show together, and what can the next lab expect?"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from microsql.analyses.base import Analysis, Results, Summary
from microsql.analyses.cohorts.context import Validation
from microsql.analyses.cohorts.left_out import LeftOutScores, filter_left_out, read_left_out_scores
from microsql.arrays import Ints
from microsql.findings import Finding
from microsql.inference.intervals import Interval, build_interval_columns, get_interval
from microsql.inference.meta_analysis import pool_metric
from microsql.inference.roc_points import estimate_specificity_at
from microsql.inference.validation import compute_validation_measures
from microsql.messages.numbers import METRIC_LABELS
from microsql.outcomes.base import Support

DEFAULT_SENSITIVITY = 0.9
RATES = ("sensitivity", "specificity")


class PooledValidation(Analysis[Validation]):
    def finish(self, results: Results) -> Summary:
        context, points, pooled = self.context, [], []
        for method in context.methods:
            own = list(self._estimate_operating_points(results, method))
            tests = filter_left_out(results["cohort_scores"], context, method).sort("tested_on")
            for metric in context.first.outcome.get_metrics():
                pooled += _pool(method, metric.name, metric.support, tests.to_dicts())
            for rate in RATES:
                pooled += _pool(method, rate, "proportion", own)
            points += own
        tables = {"cohort_operating_points": points, "pooled_validation": pooled}
        rows = {name: pl.DataFrame(one, infer_schema_length=None) for name, one in tables.items()}
        return Summary(rows, list(self._find_evidence(pooled, points)))

    def _estimate_operating_points(self, results: Results, method: str) -> Iterator[dict[str, Any]]:
        context = self.context
        if not all(len(one.classes) == 2 for one in context.cohorts.values()):
            return
        target = context.settings.sensitivity or DEFAULT_SENSITIVITY
        for name, test in read_left_out_scores(context, results, method).items():
            if np.ptp(test.outcome.strata):
                units = context.cohorts[name].design.units[test.rows]
                reached = estimate_specificity_at(
                    test.outcome.strata == 1, test.scores, units, target, context.seed
                )
                key = {"method": method, "tested_on": name, "class": context.first.positive}
                key |= {"trained_on": "+".join(context.get_training_cohorts(name))}
                columns = build_interval_columns("specificity_at_target", reached)
                yield key | _estimate_rates(test, units) | columns | {"target_sensitivity": target}

    def _find_evidence(
        self, pooled: list[dict[str, Any]], points: list[dict[str, Any]]
    ) -> Iterator[Finding]:
        context, method = self.context, next(iter(self.context.methods))
        rows = {row["metric"]: row for row in pooled if row["method"] == method}
        estimates = {
            name: [row[n] for n in ("estimate", "low", "high")] for name, row in rows.items()
        }
        metric = context.first.outcome.get_ranking_metric().name
        if row := rows.get(label := METRIC_LABELS[metric]):
            values: dict[str, Any] = {"metric": metric, "estimate": estimates[label]}
            values |= {name: row[name] for name in ("n_cohorts", "i_squared")}
            limits = [row["prediction_low"], row["prediction_high"]]
            yield Finding(
                "pooled_validation", values | {"prediction": None if None in limits else limits}
            )
        if context.target and all(rate in rows for rate in RATES):
            own = [point for point in points if point["method"] == method]
            values = {"measure": context.target.measure, "target": context.target.value}
            values["missed_in"] = [
                point["tested_on"]
                for point in own
                if point[f"{context.target.measure}_high"] < context.target.value
            ]
            values |= {rate: estimates[rate] for rate in RATES}
            yield Finding("external_threshold", values, context.first.positive)


def _estimate_rates(test: LeftOutScores, units: Ints) -> dict[str, float | None]:
    assert test.is_predicted_positive is not None
    probabilities = np.column_stack([1 - test.scores, test.scores])
    predicted, columns = test.is_predicted_positive.astype(np.int64), dict[str, float | None]()
    for name, code, interval, _ in compute_validation_measures(
        test.outcome.strata, predicted, probabilities, units
    ):
        if code == 1:
            columns |= build_interval_columns(name, interval)
    return columns


def _pool(
    method: str, metric: str, support: Support, tests: list[dict[str, Any]]
) -> list[dict[str, Any]]:
    """The row of `pooled_validation`, if two or more of `tests` have the metric."""
    intervals: list[Interval] = list(filter(None, (get_interval(row, metric) for row in tests)))
    if len(intervals) < 2:
        return []
    pooled = pool_metric(intervals, support)
    row = {
        "method": method,
        "metric": METRIC_LABELS.get(metric, metric),
        "n_cohorts": len(intervals),
    }
    row |= zip(("estimate", "low", "high"), pooled.interval, strict=True)
    row |= zip(
        ("prediction_low", "prediction_high"), pooled.prediction or (None, None), strict=True
    )
    names = ("tau_squared", "i_squared", "heterogeneity_p_value")
    return [row | {name: getattr(pooled, name) for name in names}]

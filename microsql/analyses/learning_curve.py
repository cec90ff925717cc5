"""Accuracy, the C-index or R2 against training size, and the size that a target score needs."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import polars as pl

from microsql.analyses.base import Analysis, Results, Summary, Work
from microsql.analyses.context import Evaluation
from microsql.analyses.score_terms import METRICS, compute_score_terms
from microsql.analyses.task import Rows
from microsql.data.samples import Samples
from microsql.findings import Finding
from microsql.inference.intervals import get_interval
from microsql.inference.power_law import MIN_SIZE_COUNT, CurvePoints, predict_curve, summarize_curve
from microsql.resampling.engine import fit_splits
from microsql.resampling.splitters.hold_out import compute_training_sizes, split_hold_out
from microsql.seeds import derive_seed

FRACTIONS = (0.15, 0.22, 0.3, 0.42, 0.55, 0.7, 0.87)
MIN_STRATUM_SIZE = 2
MAX_SIZE_MULTIPLE = 10
"""The curve is extended to this many times the samples at hand."""
FITTED_SIZE_COUNT = 150
REPORTED_MULTIPLES = (2, 4)
FULLY_TESTED_SAMPLE_COUNT = 100
"""A larger cohort gets no more tests in all: sampling error, not their number, limits the curve."""
MIN_FIT_COUNT = 2
DEFAULT_TARGETS = {"survival": 0.7, "continuous": 0.5}


class Plan(NamedTuple):
    """Training sizes at which the fitted curve and the limits of its band reach the target."""

    method: str
    metric: str
    target_accuracy: float
    horizon: int
    verdict: str = "cannot tell"
    samples_needed: int | None = None
    samples_needed_low: int | None = None
    samples_needed_high: int | None = None


class LearningCurve(Analysis[Evaluation]):
    @property
    def applies(self) -> bool:
        return self.context.settings.curve_tests > 0

    @property
    def chance(self) -> float:
        classes = self.context.dataset.classes
        return 1 / len(classes) if classes else 0.5 * (self.context.kind == "survival")

    def plan(self) -> Mapping[str, Work]:
        context = self.context
        count = len(list_fractions(context.dataset.design, context.settings.curve_tests))
        return {"fits": Work(count, context.estimate_fit_seconds() / len(context.methods))}

    def compute(self, part: str, items: range) -> Rows:
        context, samples = self.context, self.context.dataset.design
        fractions = list_fractions(samples, context.settings.curve_tests)[items.start : items.stop]
        splits = [
            split_hold_out(samples, fraction, 1, derive_seed(context.seed, "curve", index))
            for index, fraction in zip(items, fractions, strict=True)
        ]
        result = fit_splits({0: context.methods[context.reference_method]}, context.data, splits)[0]
        values = np.full((len(splits), len(samples)), np.nan)
        for index, split in enumerate(splits):
            predictions = result.predictions.take(result.rows(index))
            values[index, split.test] = compute_score_terms(
                samples.outcome, split.test, predictions
            )
        columns = {"fit": items, "train_fraction": fractions, "is_right": values.tolist()}
        return {"curve_fits": pl.DataFrame(columns)}

    def finish(self, results: Results) -> Summary:
        if results.is_confounded:
            return Summary({})
        context, settings, n = (
            self.context,
            self.context.settings,
            len(self.context.dataset.samples),
        )
        target = settings.target_score or DEFAULT_TARGETS.get(
            context.kind, settings.target_accuracy
        )
        plan = Plan(context.reference_method, METRICS[context.kind], target, MAX_SIZE_MULTIPLE * n)
        is_trivial = target <= (
            results.get_row("headlines").get("baseline_accuracy") or self.chance
        )
        curve, findings = self._tabulate_curve(results["curve_fits"]), []
        values = {"is_credible": results.is_credible, "metric": plan.metric}
        if "fitted" in curve.columns:
            rows = [curve.filter(n_train=k * n).row(0, named=True) for k in REPORTED_MULTIPLES]
            estimates = {"estimates": [get_interval(row, "fitted") for row in rows]}
            findings.append(Finding("extrapolation", values | estimates, plan.method))
            if results.is_credible and not is_trivial:
                plan = _find_sizes(plan, curve, n)
        values |= plan._asdict() | {"n_samples": n, "is_trivial": is_trivial}
        tables = {"curve_points": curve, "sample_size_plans": pl.DataFrame([plan._asdict()])}
        return Summary(tables, [*findings, Finding("sample_size", values)])

    def _tabulate_curve(self, fits: pl.DataFrame) -> pl.DataFrame:
        if fits.is_empty():
            return pl.DataFrame()
        points, n = (
            measure_points(fits, self.context.dataset.design),
            len(self.context.data.samples),
        )
        measured = pl.DataFrame({"n_train": points.sizes, "accuracy": points.scores})
        if len(set(points.sizes)) < MIN_SIZE_COUNT:
            return measured
        grid = np.geomspace(np.ceil(points.sizes.min()), MAX_SIZE_MULTIPLE * n, FITTED_SIZE_COUNT)
        sizes = np.unique([*grid.round(), *points.sizes, n, *np.multiply(REPORTED_MULTIPLES, n)])
        low, fitted, high = predict_curve(points, sizes, chance=self.chance)
        band = {"n_train": sizes, "fitted": fitted, "fitted_low": low, "fitted_high": high}
        return pl.DataFrame(band).join(measured, "n_train", "left", maintain_order="left")


def list_fractions(samples: Samples, test_count: int) -> list[float]:
    """The training fraction of each fit."""
    sizes = np.bincount(samples.y)
    by_size = {compute_training_sizes(sizes, fraction, 1).sum(): fraction for fraction in FRACTIONS}
    usable = [fraction for n, fraction in by_size.items() if n >= MIN_STRATUM_SIZE * len(sizes)]
    tests_each = test_count * min(FULLY_TESTED_SAMPLE_COUNT / len(samples), 1)
    minimum = min(MIN_FIT_COUNT, test_count)
    return [one for one in usable for _ in range(max(round(tests_each / (1 - one)), minimum))]


def measure_points(fits: pl.DataFrame, samples: Samples) -> CurvePoints:
    """From the rows of `curve_fits`."""
    parts = fits.sort("fit").partition_by("train_fraction")
    values = [np.array(part["is_right"].to_list()) for part in parts]
    sizes = np.array([np.isnan(rows).sum(axis=1).mean() for rows in values])
    return summarize_curve(sizes, values, samples.units)


def _find_sizes(plan: Plan, curve: pl.DataFrame, sample_count: int) -> Plan:
    def find_first_size(column: str) -> int | None:
        sizes = curve.filter(pl.col(column) >= plan.target_accuracy)["n_train"]
        return int(np.ceil(sizes[0])) if len(sizes) else None

    if (high := find_first_size("fitted_low")) is not None:
        plan = plan._replace(verdict="reached" if high <= sample_count else "estimated")
    return plan._replace(
        samples_needed=find_first_size("fitted"),
        samples_needed_low=find_first_size("fitted_high"),
        samples_needed_high=high,
    )

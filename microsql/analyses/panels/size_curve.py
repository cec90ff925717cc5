"""A panel's performance against its gene count, and with the count chosen inside each fold."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from microsql.arrays import Floats, Ints
from microsql.data.samples import Samples
from microsql.inference.intervals import (
    FoldScores,
    build_interval_columns,
    compute_fold_values,
    compute_score_interval,
    estimate_paired_difference,
)
from microsql.methods.core.pipeline import Pipeline
from microsql.methods.core.subsets import Subset
from microsql.outcomes.base import Outcome
from microsql.outcomes.predictions import Predictions
from microsql.outcomes.softmax import softmax
from microsql.resampling.engine import fit_splits
from microsql.resampling.splitters.split import Split

SIZE_TOLERANCE = 0.01
"""The smallest panel whose metric is this close to the best one's is chosen."""
FULL_MODEL = 0
"""In place of a gene count."""


def score_sizes(
    pipelines: Mapping[int, Pipeline],
    data: Subset,
    split: Split,
    inner_splits: Sequence[Split],
    blocks: Ints | None = None,
) -> pl.DataFrame:
    """Rows of `panel_folds` for one split. `pipelines` are by gene count, with FULL_MODEL.

    With `blocks`, a code for each test sample, there is a row for each block's jackknife value.
    """
    panels = {size: one for size, one in pipelines.items() if size != FULL_MODEL}
    inner = {
        size: np.array([_count_metric(*test) for test in tests])
        for size, tests in _predict_splits(panels, data, inner_splits).items()
    }
    selected = select_size({size: _compute_metric(counts) for size, counts in inner.items()})
    rows = [
        (block, size, size == selected, *counts.tolist())
        for size, [test] in _predict_splits(pipelines, data, [split]).items()
        for block, counts in enumerate(
            [_count_metric(*test)] if blocks is None else _count_by_jackknife(*test, blocks)
        )
    ]
    names = ("block", "gene_count", "is_selected", "numerators", "denominators")
    return pl.DataFrame(rows, names, orient="row")


def select_size(metrics: Mapping[int, float]) -> int:
    """The smallest gene count within SIZE_TOLERANCE of the best metric."""
    best = max(metrics.values())
    return min(size for size, metric in metrics.items() if metric >= best - SIZE_TOLERANCE)


def summarize_sizes(folds: pl.DataFrame, samples: Samples, test_proportion: float) -> pl.DataFrame:
    """`panel_sizes` with `std_error`: each gene count, the nested choice and the full model.

    `test_proportion` is the proportion of the samples in one fold, or 0 for jackknife values.
    """
    folds, rows = folds.sort("fold", "block", "gene_count"), []
    full = _to_fold_scores(folds.filter(gene_count=FULL_MODEL), samples, test_proportion)
    parts = [("nested", None, folds.filter("is_selected"))]
    for (size,), own in folds.partition_by("gene_count", as_dict=True).items():
        parts.append(("panel", size, own) if size != FULL_MODEL else ("full", None, own))
    for model, size, own in parts:
        if (scores := _to_fold_scores(own, samples, test_proportion)) is None:
            continue
        row: dict[str, Any] = {"model": model, "gene_count": size}
        row |= zip(("estimate", "low", "high"), compute_score_interval(scores), strict=True)
        row["std_error"] = scores.model_error
        row["selection_frequency"] = own["is_selected"].mean() if size else None
        difference, p_value = None, None
        if full and model != "full":
            difference, p_value = estimate_paired_difference(scores, full)
        rows.append(row | build_interval_columns("difference", difference) | {"p_value": p_value})
    return pl.DataFrame(rows, infer_schema_length=None)


def _predict_splits(
    pipelines: Mapping[int, Pipeline], data: Subset, splits: Sequence[Split]
) -> dict[int, list[tuple[Outcome, Predictions]]]:
    outcome, tests = data.samples.outcome, {}
    for size, result in fit_splits(pipelines, data, splits).items():
        predictions = result.predictions
        if outcome.kind == "class" and predictions.probabilities is None:
            predictions = replace(predictions, probabilities=softmax(predictions.scores))
        tests[size] = [
            (outcome.take(split.test), predictions.take(result.rows(index)))
            for index, split in enumerate(splits)
        ]
    return tests


def _count_metric(outcome: Outcome, predictions: Predictions) -> Floats:
    """(2, columns): the numerators and denominators of the ranking metric."""
    return np.array(outcome.get_ranking_metric().count(outcome, predictions))


def _count_by_jackknife(outcome: Outcome, predictions: Predictions, blocks: Ints) -> list[Floats]:
    """Counts for each block. Their mean is the test set's, and their spread its sampling error."""
    numerators, denominators = _count_metric(outcome, predictions)
    subsets = [np.flatnonzero(blocks != block) for block in np.unique(blocks)]
    counts = np.array(
        [_count_metric(outcome.take(rows), predictions.take(rows)) for rows in subsets]
    )
    whole = numerators / np.maximum(denominators, 1e-300)
    ratios = np.where(counts[:, 1] > 0, counts[:, 0] / np.maximum(counts[:, 1], 1e-300), whole)
    values = whole + (len(ratios) - 1) * (ratios.mean(axis=0) - ratios)
    return [np.array([one * denominators, denominators]) for one in values]


def _compute_metric(counts: np.ndarray) -> float:
    """Minus infinity where it is undefined."""
    numerators, denominators = counts.sum(axis=0) if len(counts) else np.zeros((2, 1))
    ratios = numerators[denominators > 0] / denominators[denominators > 0]
    return float(np.nan_to_num(ratios.mean(), nan=-np.inf)) if len(ratios) else -np.inf


def _to_fold_scores(
    folds: pl.DataFrame, samples: Samples, test_proportion: float
) -> FoldScores | None:
    numerators, denominators = (
        np.array(folds[name].to_list(), float) for name in ("numerators", "denominators")
    )
    is_defined, metric = denominators.any(axis=0), samples.outcome.get_ranking_metric()
    if len(folds) < 2 or not is_defined.any() or np.isnan(numerators).any():
        return None
    values = compute_fold_values(numerators[:, is_defined], denominators[:, is_defined])
    units = metric.count_units(samples.outcome, samples.units)
    return FoldScores(values, test_proportion, units, metric.support)

"""From stored out-of-fold predictions to a metric in each fold, for intervals and paired tests."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from microsql.arrays import Ints
from microsql.data.dataset import Dataset
from microsql.data.samples import Samples
from microsql.inference.intervals import (
    FoldScores,
    Interval,
    compute_fold_values,
    compute_score_interval,
)
from microsql.outcomes.base import UNKNOWN, Metric, Outcome
from microsql.outcomes.predictions import Predictions

FOLD = ["repeat", "fold"]


class TestedFold(NamedTuple):
    rows: Ints
    predictions: Predictions


def read_folds(frame: pl.DataFrame, dataset: Dataset, kind: str | None = None) -> list[TestedFold]:
    """One method's rows, as `compute_fold_rows` gives them, by fold in order.

    `kind` is what its scores are of, if that is not the data set's outcome.
    """
    kind = kind or dataset.outcome.kind
    index = pl.col("sample").cast(pl.Enum(dataset.samples)).to_physical().cast(pl.Int64)
    frame = frame.with_columns(row=index).sort(*FOLD, "row")
    width = len(dataset.classes) if kind == "class" else 1
    scores = frame["scores"].fill_null([np.nan] * width).explode().to_numpy().reshape(-1, width)
    columns = {}
    if kind == "class":
        codes = frame["predicted"].cast(pl.Enum(dataset.classes)).to_physical().cast(pl.Int64)
        columns["predicted_class"] = codes.fill_null(UNKNOWN).to_numpy()
    else:
        names = {"baseline", "survival_probability"} & set(frame.columns)
        columns = {name: frame[name].cast(pl.Float64).to_numpy() for name in names}
    predictions = Predictions(**(vars(Predictions.from_scores(scores, kind)) | columns))
    sizes = frame.group_by(FOLD, maintain_order=True).len()["len"].to_numpy()
    ends, rows = sizes.cumsum().tolist(), frame["row"].to_numpy()
    parts = map(slice, [0, *ends[:-1]], ends)
    return [TestedFold(rows[part], predictions.take(part)) for part in parts]


def score_folds(
    metric: Metric, folds: Sequence[TestedFold], samples: Samples, outcome: Outcome | None = None
) -> FoldScores | None:
    """None if no fold defines the metric, or a failed fit leaves it undefined.

    Only the samples of one fold are compared, as each fit's scores have their own scale.
    """
    outcome = samples.outcome if outcome is None else outcome
    counts = [metric.count(outcome.take(rows), predictions) for rows, predictions in folds]
    numerators, denominators = np.array(counts).swapaxes(0, 1)
    is_defined = denominators.any(axis=0)
    if not is_defined.any() or np.isnan(numerators).any():
        return None
    return FoldScores(
        compute_fold_values(numerators[:, is_defined], denominators[:, is_defined]),
        float(np.mean([len(fold.rows) for fold in folds])) / len(samples),
        metric.count_units(outcome, samples.units),
        metric.support,
    )


def estimate_metric(
    metric: Metric, folds: Sequence[TestedFold], samples: Samples, outcome: Outcome | None = None
) -> Interval | None:
    """`score_folds`, as an estimate with its confidence interval."""
    scores = score_folds(metric, folds, samples, outcome)
    return scores and compute_score_interval(scores)

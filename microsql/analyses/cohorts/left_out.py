"""The stored results of the test in which a cohort was left out, one sample at a time."""

from typing import NamedTuple

import numpy as np
import polars as pl

from microsql.analyses.base import Results
from microsql.analyses.cohorts.context import Validation
from microsql.arrays import Bools, Floats, Ints
from microsql.outcomes.base import Outcome
from microsql.outcomes.classes import ClassOutcome


class LeftOutScores(NamedTuple):
    rows: Ints
    """Of the samples that were scored, in their cohort."""
    outcome: Outcome
    """For classes, 1 is the positive class and 0 any other."""
    scores: Floats
    """The positive class's probability, the risk or the predicted value."""
    is_predicted_positive: Bools | None


def filter_left_out(frame: pl.DataFrame, context: Validation, method: str) -> pl.DataFrame:
    """The rows of `cohort_scores` or `cohort_predictions` that are of those tests."""
    training = {name: "+".join(context.get_training_cohorts(name)) for name in context.cohorts}
    is_left_out = pl.col("trained_on") == pl.col("tested_on").replace_strict(training)
    return frame.filter(is_left_out, method=method, adjustment="sample")


def read_left_out_scores(
    context: Validation, results: Results, method: str
) -> dict[str, LeftOutScores]:
    """By cohort. One without scored samples, or tested without the positive class, is absent."""
    predictions = filter_left_out(results["cohort_predictions"], context, method)
    tests = filter_left_out(results["cohort_scores"], context, method)
    classes, found = dict(tests.select("tested_on", "classes").rows()), {}
    for name, dataset in context.cohorts.items():
        index = pl.col("sample").cast(pl.Enum(dataset.samples)).to_physical().cast(pl.Int64)
        own = predictions.filter("is_scored", tested_on=name).with_columns(row=index).sort("row")
        if own.is_empty():
            continue
        rows = own["row"].to_numpy()
        if not dataset.classes:
            scores = own["risk" if dataset.outcome.kind == "survival" else "predicted_value"]
            found[name] = LeftOutScores(rows, dataset.outcome.take(rows), scores.to_numpy(), None)
        elif (positive := context.first.positive) in classes[name]:
            found[name] = LeftOutScores(
                rows,
                ClassOutcome((own["class"] == positive).to_numpy().astype(np.int64), 2),
                own["probabilities"].list.get(classes[name].index(positive)).to_numpy(),
                (own["predicted"] == positive).to_numpy(),
            )
    return found

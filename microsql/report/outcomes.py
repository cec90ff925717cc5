"""What a report needs to know of each kind of outcome."""

from typing import NamedTuple

import polars as pl

from microsql.messages.numbers import METRIC_LABELS
from microsql.report.words import capitalize_first


class OutcomeTerms(NamedTuple):
    metrics: tuple[str, ...]
    """The columns of its metrics. The first selects among methods."""
    ranking_metric: str
    """The one that needs no decision threshold."""
    definition: str
    """A caption's sentence that defines `ranking_metric`."""


OUTCOMES = {
    "class": OutcomeTerms(
        ("balanced_accuracy", "accuracy", "auc"), "auc", "AUC, area under the ROC curve."
    ),
    "survival": OutcomeTerms(("c_index",), "c_index", "C-index, Harrell's concordance index."),
    "continuous": OutcomeTerms(
        ("r2", "rmse"), "r2", "R², proportional reduction in squared error from the training mean."
    ),
}


def get_metric_name(metric: str) -> str:
    """As inside a sentence. `metric` is a column, or the label that a view gives it."""
    return METRIC_LABELS.get(metric, metric).replace("R2", "R²")


def get_metric_title(metric: str) -> str:
    return capitalize_first(get_metric_name(metric))


def assign_outcome_groups(samples: pl.DataFrame) -> pl.DataFrame:
    """`run_samples` with a `class` to colour by for every outcome, and an `order` within it."""
    median = pl.median("target").over("dataset")
    group = pl.coalesce(
        "class",
        (pl.col("target") > median).replace_strict(
            {True: "above median", False: "at or below median"}, default=None
        ),
        pl.col("event").replace_strict({True: "event", False: "censored"}, default=None),
    )
    order = pl.coalesce(-pl.col("target"), -pl.col("time"), 0.0)
    return samples.select("dataset", "sample", group.alias("class"), order=order)

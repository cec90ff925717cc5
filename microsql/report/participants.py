"""The flow of samples, and their baseline characteristics."""

from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from microsql.report.parts import Part, Table
from microsql.report.words import DASH, format_significant

STAGES = {
    "available": "In the data set",
    "excluded": "Excluded: {}",
    "analysed": "Analysed",
    "outcome": "Outcome: {}",
    "tested": "Scored in external validation",
}
CAPTION = (
    "Values are median (interquartile range) or number of samples (percentage of those with a "
    "value)."
)


def report_participants(flow: pl.DataFrame, baseline: pl.DataFrame) -> Iterator[Part]:
    """From the rows of `sample_flow` and `baseline_characteristics` for one data set or more."""
    yield _tabulate_flow(flow)
    baseline = baseline.sort("dataset", "cohort", "outcome_group", "position")
    datasets = baseline.partition_by("dataset")
    overall = baseline.filter(pl.col("outcome_group").is_null())
    if len(datasets) > 1:
        by_dataset = overall.filter(pl.col("cohort").is_null())
        yield _tabulate_baseline(by_dataset, "dataset", "by cohort")
    elif overall["cohort"].count():
        yield _tabulate_baseline(overall, "cohort", "by cohort")
    for own in datasets:
        rows = own.filter(pl.col("cohort").is_null(), pl.col("characteristic") != "outcome")
        if len(rows):
            subject = f"of {own['dataset'][0]} by outcome"
            yield _tabulate_baseline(rows, "outcome_group", subject, folded=len(datasets) > 1)


def _tabulate_flow(flow: pl.DataFrame) -> Table:
    names = sorted(set(flow["dataset"]))
    flow = flow.sort(pl.col("stage").cast(pl.Enum(list(STAGES))), "description")
    rows = []
    for (stage, description), own in flow.partition_by(
        "stage", "description", as_dict=True
    ).items():
        counts = dict(own.select("dataset", "n_samples").rows())
        rows.append([STAGES[stage].format(description), *(f"{counts.get(n, 0):,}" for n in names)])
    caption = "Numbers of samples."
    if "tested" in flow["stage"]:
        caption += (
            " A sample is not scored if its patient was trained on, its class was not, or the "
            "model gave it no prediction."
        )
    cells = pl.DataFrame(rows, [" ", *names], orient="row")
    return Table("Flow of samples", caption, cells, name="sample-flow")


def _tabulate_baseline(
    baseline: pl.DataFrame, column: str, subject: str, *, folded: bool = False
) -> Table:
    """A column for each value of `column`, of which null stands for all samples."""
    heading = pl.format("{} (n = {})", pl.col(column).fill_null("All"), "n_samples")
    baseline = baseline.with_columns(heading=heading)
    headings, rows = baseline["heading"].unique(maintain_order=True).to_list(), []
    for own in baseline.partition_by("characteristic"):
        name = own["characteristic"][0]
        for part in own.partition_by("level"):
            cells = {row["heading"]: _format_summary(row) for row in part.iter_rows(named=True)}
            label = name if part["level"][0] is None else f"{name}: {part['level'][0]}"
            rows.append([label, *(cells.get(one, DASH) for one in headings)])
        if own["n_missing"].sum():
            counts = {one: f"{count:,}" for one, count in own["heading", "n_missing"].rows()}
            rows.append([f"{name}: missing", *(counts.get(one, DASH) for one in headings)])
    table = pl.DataFrame(rows, ["Characteristic", *headings], orient="row")
    return Table(f"Baseline characteristics {subject}", CAPTION, table, 1, folded, "baseline")


def _format_summary(row: Mapping[str, Any]) -> str:
    if row["proportion"] is not None:
        return f"{row['n_with_level']:,} ({row['proportion']:.0%})"
    if row["median"] is None:
        return DASH
    low, high = (format_significant(row[f"{side}_quartile"]) for side in ("lower", "upper"))
    return f"{format_significant(row['median'])} ({low} to {high})"

"""What a run keeps of its data sets, so that its report does not change when they do."""

from dataclasses import replace
from typing import Any

import msgspec
import numpy as np
import polars as pl
from duckdb import DuckDBPyConnection as Connection

from microsql.data.dataset import Dataset
from microsql.outcomes.continuous import ContinuousOutcome
from microsql.outcomes.survival import get_survival
from microsql.warehouse.datasets import list_dataset_names, load_whole_dataset
from microsql.warehouse.frames import append_frame

OF_INPUT = "where run_id = ? and dataset = ?"


def collect_provenance(dataset: Dataset) -> pl.DataFrame:
    """The columns of `run_datasets` that the methods paragraph is written from."""
    row = {
        key: getattr(dataset, key)
        for key in ("source", "accession", "platform", "grouping", "target")
    }
    row["outcome"] = dataset.outcome.kind
    row["follow_up"] = dataset.follow_up and msgspec.json.encode(dataset.follow_up).decode()
    return pl.DataFrame([row])


def tabulate_outcome(dataset: Dataset) -> dict[str, Any]:
    """The columns of `run_samples` for a continuous outcome or for follow-up."""
    if isinstance(dataset.outcome, ContinuousOutcome):
        return {"target": dataset.outcome.values}
    if not dataset.follow_up:
        return {}
    survival = get_survival(dataset.outcome)
    return {"time": survival.time, "event": survival.event == 1}


def keep_for_report(connection: Connection, run_id: int, spec: str, dataset: Dataset) -> None:
    """Copy the citation and positive class into the run, and for a ROC run an example gene."""
    update = f"update _store.run_datasets set citation = ?, positive_class = ? {OF_INPUT}"
    connection.execute(
        update, [dataset.citation, dataset.positive if dataset.classes else None, run_id, spec]
    ).fetchall()
    select = "from _store.runs where run_id = ? and summary = 'roc'"
    if connection.execute(select, [run_id]).fetchall():
        column = _find_best_separating_gene(dataset)
        gene = {
            "run_id": [run_id],
            "dataset": spec,
            "feature": dataset.features[column],
            "samples": [list(dataset.samples)],
            "levels": [dataset.values[:, column].tolist()],
        }
        append_frame(connection, "example_genes", pl.DataFrame(gene))


def keep_for_format_1_runs(connection: Connection) -> None:
    """They kept nothing, so they get it from those data sets that are still as they were."""
    inputs = connection.execute("select run_id, dataset from _store.run_datasets").fetchall()
    for name in list_dataset_names(connection):
        if readers := [row for row in inputs if row[1].partition(":")[0] == name]:
            stored = load_whole_dataset(connection, name)
            for run_id, spec in readers:
                if dataset := _as_run(connection, run_id, spec, stored):
                    keep_for_report(connection, run_id, spec, dataset)


def load_dataset_as_run(connection: Connection, run_id: int, spec: str) -> Dataset | None:
    """The data set with the labels that it had in the run, or None if its values are gone."""
    name = spec.partition(":")[0]
    if name not in list_dataset_names(connection):
        return None
    return _as_run(connection, run_id, spec, load_whole_dataset(connection, name).to_expression())


def _as_run(connection: Connection, run_id: int, spec: str, stored: Dataset) -> Dataset | None:
    def read(columns: str, table: str) -> list[tuple]:
        select = f"select {columns} from _store.{table} {OF_INPUT}"
        return connection.execute(select, [run_id, spec]).fetchall()

    run_samples = {sample: rest for sample, *rest in read("sample, class, group_id", "run_samples")}
    rows = [row for row, sample in enumerate(stored.samples) if sample in run_samples]
    if len(rows) < len(run_samples):
        return None
    labels, groups = zip(*(run_samples[stored.samples[row]] for row in rows), strict=True)
    dataset = replace(stored.take(rows), labels=labels, groups=None if None in groups else groups)
    [(checksum,)] = read("checksum", "run_datasets")
    # The checksum also covers whether the positive class was chosen, which a run does not keep.
    choices = dict.fromkeys((stored.positive_class, None, *labels))
    candidates = (replace(dataset, positive_class=choice) for choice in choices)
    return next((candidate for candidate in candidates if candidate.checksum == checksum), None)


def _find_best_separating_gene(dataset: Dataset) -> int:
    """The gene without missing values whose variance lies most between the classes."""
    members = dataset.codes == np.arange(len(dataset.classes))[:, None]
    with np.errstate(all="ignore"):
        means = members @ dataset.values / members.sum(axis=1)[:, None]
        between = members.mean(axis=1) @ (means - dataset.values.mean(axis=0)) ** 2
        explained_proportions = between / dataset.values.var(axis=0)
    return int(
        np.argmax(
            np.where(np.ptp(dataset.values, axis=0) > 0, np.nan_to_num(explained_proportions), -1)
        )
    )

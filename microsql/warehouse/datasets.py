"""Storing and loading data sets."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from math import ceil
from typing import Any

import msgspec
import numpy as np
import polars as pl
from duckdb import DuckDBPyConnection as Connection

from microsql.arrays import Floats
from microsql.blocks import as_slice, map_in_threads, split_into_blocks
from microsql.data.clinical import FollowUp
from microsql.data.dataset import Annotations, Dataset
from microsql.errors import SettingError, make_unknown_name_error
from microsql.warehouse.frames import append_frame, read_frame

# These hold until the connection closes. A commit would write the matrix to the log, and then
# again to the file; with no room in the log it writes only the file, which is as safe. Trying
# run lengths on measurements and sharing an insert among threads only cost time.
BULK_SETTINGS = (
    "set checkpoint_threshold = '1KB'; set disabled_compression_methods = 'rle'; set threads = 1;"
    "set write_buffer_row_group_count = 1"
)
SAMPLES_PER_PART = 128


def list_dataset_names(connection: Connection) -> list[str]:
    rows = connection.execute("select dataset from _store.datasets order by dataset").fetchall()
    return [name for (name,) in rows]


def save_dataset(connection: Connection, name: str, dataset: Dataset) -> None:
    """Store the values, samples and annotations of `dataset` under the unused `name`."""
    save_values(connection, name, dataset)
    save_description(connection, name, dataset)


def save_values(connection: Connection, name: str, dataset: Dataset) -> None:
    """The slow half of `save_dataset`, which needs no label or group."""
    connection.execute(BULK_SETTINGS).fetchall()
    ids = pl.Series(dataset.features, dtype=pl.String)

    def build_rows(part: int, features: slice) -> dict:
        values = dataset.values[part * SAMPLES_PER_PART :][:SAMPLES_PER_PART, features]
        levels = np.ascontiguousarray(values.T, dtype=np.float64)
        return {
            "part": part,
            "position": np.arange(features.start, features.stop),
            "feature": ids[features],
            "levels": pl.Series(levels.ravel(), nan_to_null=True).reshape(levels.shape),
        }

    # Another thread turns the blocks round, at most a part ahead.
    with ThreadPoolExecutor(1) as pool:
        for part in range(ceil(len(dataset.samples) / SAMPLES_PER_PART)):
            for columns in pool.map(
                partial(build_rows, part), split_into_blocks(len(ids), SAMPLES_PER_PART)
            ):
                _append(connection, "features", name, columns)


def save_description(connection: Connection, name: str, dataset: Dataset) -> None:
    """The other half, in the same transaction."""
    _describe(connection, name, dataset, dataset.content_digest, SAMPLES_PER_PART)


def update_dataset(connection: Connection, name: str, dataset: Dataset) -> None:
    """Store new labels, groups and annotations for the same values."""
    query = "select ingested_digest, samples_per_part from _store.datasets where dataset = ?"
    [(ingested, samples_per_part)] = connection.execute(query, [name]).fetchall()
    _delete_rows(connection, name, ("datasets", "samples", "annotations"))
    _describe(connection, name, dataset, ingested, samples_per_part)


def read_content_digests(connection: Connection, name: str) -> tuple[str | None, str | None]:
    """The data set's digest when it was ingested and now, or None twice if there is none."""
    query = "select ingested_digest, digest from _store.datasets where dataset = ?"
    rows = connection.execute(query, [name]).fetchall()
    return rows[0] if rows else (None, None)


def delete_dataset(connection: Connection, name: str) -> None:
    """Runs and models made from the data set stay, with their own copy of its labels."""
    _require(connection, name)
    _delete_rows(connection, name, ("datasets", "samples", "annotations", "features"))


def load_dataset(connection: Connection, spec: str, *, as_stored: bool = False) -> Dataset:
    """The data set that `NAME` or `NAME:ANNOTATION=VALUE,VALUE` stands for.

    Ct values and protein levels are converted to log2 expression, unless `as_stored`.
    """
    name, colon, condition = spec.partition(":")
    dataset = load_whole_dataset(connection, name)
    dataset = dataset if as_stored else dataset.to_expression()
    if not colon:
        return dataset
    annotation, equals, values = condition.partition("=")
    if not equals:
        raise SettingError(f"Cannot read {spec!r}. Narrow a data set as in 'golub:part=train'.")
    return dataset.filter_samples(annotation, [values])


def load_whole_dataset(connection: Connection, name: str) -> Dataset:
    """The stored data set `name`, including its unlabelled samples."""
    _require(connection, name)

    def read(table: str, columns: str = "*", rest: str = "order by position") -> pl.DataFrame:
        query = f"select {columns} from _store.{table} where dataset = ? {rest}"
        return read_frame(connection, query, [name])

    def read_annotations(axis: str) -> Annotations:
        rows = annotation_rows.filter(axis=axis)
        in_order = pl.col("value").sort_by("position")
        parts = rows.group_by("annotation", maintain_order=True).agg(in_order)
        return dict(zip(parts["annotation"], map(tuple, parts["value"].to_list()), strict=True))

    stored = read("datasets", rest="").row(0, named=True)
    samples = read("samples")
    annotation_rows = read("annotations", rest="order by rowid")
    features = read("features", "feature", "and part = 0 order by position")["feature"]
    return Dataset(
        values=_load_values(
            connection, name, len(samples), len(features), stored["samples_per_part"]
        ),
        samples=tuple(samples["sample"]),
        features=tuple(features.to_list()),
        labels=tuple(samples["class"]),
        groups=None if samples["group_id"].has_nulls() else tuple(samples["group_id"]),
        batches=None if samples["batch"].has_nulls() else tuple(samples["batch"]),
        cohorts=None if samples["cohort"].has_nulls() else tuple(samples["cohort"]),
        target=stored["target"],
        assay=stored["assay"],
        is_converted=stored["is_converted"],
        sample_annotations=read_annotations("sample"),
        feature_annotations=read_annotations("feature"),
        positive_class=stored["positive_class"] if stored["positive_is_set"] else None,
        grouping=stored["grouping"],
        source=stored["source"],
        citation=stored["citation"],
        accession=stored["accession"],
        platform=stored["platform"],
        follow_up=msgspec.json.decode(stored["follow_up"] or "null", type=FollowUp | None),
    )


def _require(connection: Connection, name: str) -> None:
    if name not in (names := list_dataset_names(connection)):
        raise make_unknown_name_error("data set", name, names)


def _delete_rows(connection: Connection, name: str, tables: tuple[str, ...]) -> None:
    for table in tables:
        connection.execute(f"delete from _store.{table} where dataset = ?", [name]).fetchall()


def _append(connection: Connection, table: str, name: str, columns: dict) -> None:
    append_frame(connection, table, pl.DataFrame(columns).with_columns(dataset=pl.lit(name)))


def _describe(
    connection: Connection, name: str, dataset: Dataset, ingested_digest: str, samples_per_part: int
) -> None:
    summary = {
        "digest": dataset.content_digest,
        "ingested_digest": ingested_digest,
        "checksum": [dataset.checksum],
        "n_features": len(dataset.features),
        "samples_per_part": samples_per_part,
        "missing_cells": dataset.missing_cells,
        "scale": dataset.scale,
        "assay": dataset.assay,
        "is_converted": dataset.is_converted,
        "positive_class": dataset.positive if dataset.classes else None,
        "positive_is_set": dataset.positive_class in dataset.classes,
        "grouping": dataset.grouping,
        "outcome": dataset.outcome.kind,
        "target": dataset.target,
        "source": dataset.source,
        "citation": dataset.citation,
        "accession": dataset.accession,
        "platform": dataset.platform,
        "follow_up": dataset.follow_up and msgspec.json.encode(dataset.follow_up).decode(),
    }
    _append(connection, "datasets", name, summary)
    samples = {
        "position": range(len(dataset.samples)),
        "sample": dataset.samples,
        "class": dataset.labels,
        "group_id": dataset.groups,
        "batch": dataset.batches,
        "cohort": dataset.cohorts,
    }
    _append(connection, "samples", name, samples)
    rows = [
        pl.DataFrame({"value": pl.Series(cells, dtype=pl.String)})
        .with_row_index("position")
        .with_columns(dataset=pl.lit(name), axis=pl.lit(axis), annotation=pl.lit(key))
        for axis in ("sample", "feature")
        for key, cells in getattr(dataset, f"{axis}_annotations").items()
    ]
    if rows:
        append_frame(connection, "annotations", pl.concat(rows))


def _load_values(
    connection: Connection, name: str, n_samples: int, n_features: int, samples_per_part: int
) -> Floats:
    values = np.empty((n_samples, n_features))
    query = "select part, position, levels from _store.features where dataset = ?"

    def copy_batch(batch: Any) -> None:
        for (part,), block in pl.DataFrame(batch).partition_by("part", as_dict=True).items():
            levels = block["levels"].explode().to_numpy().reshape(len(block), -1)
            rows = values[part * samples_per_part :][:samples_per_part]
            rows[:, as_slice(block["position"].to_numpy())] = levels.T

    batch_rows = split_into_blocks(n_features, min(n_samples, samples_per_part))[0].stop
    map_in_threads(copy_batch, connection.sql(query, params=[name]).to_arrow_reader(batch_rows))
    return values

"""`predict(model, feature ids, values)`: a stored model's prediction for one sample."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from threading import Lock

import numpy as np
import polars as pl
import pyarrow as pa
from duckdb import DuckDBPyConnection as Connection

from microsql.arrays import Floats, Ints
from microsql.data.dataset import Dataset
from microsql.errors import DataError
from microsql.findings import Finding
from microsql.messages import render_finding
from microsql.models.input_checks.assay import align_dataset
from microsql.models.input_checks.covariates import split_covariates
from microsql.models.model import TrainedModel
from microsql.models.outputs import list_findings, tabulate_predictions
from microsql.models.prediction import NewSamples, score_samples
from microsql.warehouse.models import load_model
from microsql.warehouse.udfs import arrow

FIELDS = {
    "predicted": ("varchar", pa.string()),
    "probabilities": ("map(varchar, double)", pa.map_(pa.string(), pa.float64())),
    "status": ("varchar", pa.string()),
    "predicted_value": ("double", pa.float64()),
    "predicted_low": ("double", pa.float64()),
    "predicted_high": ("double", pa.float64()),
    "risk": ("double", pa.float64()),
    "risk_group": ("varchar", pa.string()),
    "survival_probability": ("double", pa.float64()),
    "batch": ("bigint", pa.int64()),
}
"""Of the result, with their types in SQL and Arrow. Those that do not apply are NULL."""

log = logging.getLogger(__name__)


def register(connection: Connection) -> None:
    # The query's own connection is busy while the function runs, in several threads.
    reader, lock = connection.cursor(), Lock()
    load = cache(lambda name: load_model(reader, name))
    reported: set[tuple[str, str, str | None]] = set()

    def predict_rows(name: str, model: TrainedModel, samples: NewSamples) -> pa.Array:
        scored = score_samples(model, samples)
        predictions = scored.postprocess(model)
        rows = [f"one or more rows of predict({name!r}, ...)"] * len(predictions)
        with lock:
            for finding in list_findings(model, samples, predictions, scored.batches, rows):
                if (key := (name, finding.code, finding.subject)) not in reported:
                    reported.add(key)
                    log.warning(render_finding(_name_once(finding)))
        return _build_structs(model, tabulate_predictions(model, predictions, scored.batches))

    def predict(models: pa.Array, features: pa.Array, values: pa.Array) -> pa.Array:
        if not np.array_equal(arrow.list_ends(features), arrow.list_ends(values)):
            raise DataError("predict needs one value for each feature id.")
        results, order = [], []
        names = arrow.as_numpy(models)
        for name in dict.fromkeys(names):
            with lock:
                model = load(name)
            rows = np.flatnonzero(names == name)
            own = (
                (features, values)
                if len(rows) == len(models)
                else (lists.take(arrow.as_arrow(rows)) for lists in (features, values))
            )
            for group, samples in _group_rows_by_ids(model, *own):
                results.append(predict_rows(name, model, samples))
                order.append(rows[group])
        return pa.concat_arrays(results).take(arrow.as_arrow(np.argsort(np.concatenate(order))))

    result = ", ".join(f"{name} {sql_type}" for name, (sql_type, _) in FIELDS.items())
    arrow.register_udf(
        connection, predict, ["varchar", "varchar[]", "double[]"], f"struct({result})"
    )


def _name_once(finding: Finding) -> Finding:
    """A query's rows come in parts and have no ids, so a count of them would mislead."""
    if "samples" not in finding.values:
        return finding
    details = {"count": 1, "samples": finding.values["samples"][:1]}
    return replace(finding, values={**finding.values, **details})


def _group_rows_by_ids(
    model: TrainedModel, features: pa.Array, values: pa.Array
) -> Iterator[tuple[list[int], NewSamples]]:
    """Each set of rows that have the same ids, with their samples as the model takes them."""
    ids, x, counts = _pivot_lists(features, values)
    if counts.max(initial=0) > 1:
        repeated = ids[counts.max(axis=0).argmax()]
        raise DataError(f"predict got the feature {repeated!r} twice in one row. Group by sample.")
    groups = defaultdict(list)
    for row, is_given in enumerate(counts > 0):
        groups[is_given.tobytes()].append(row)
    for rows in groups.values():
        given = np.flatnonzero(counts[rows[0]])
        own = x[rows].take(given, axis=1)
        covariates, is_gene = split_covariates(model, ids[given].tolist(), own)
        names, labels = tuple(map(str, rows)), (None,) * len(rows)
        genes = own if is_gene.all() else own[:, is_gene]
        dataset = Dataset(genes, names, tuple(ids[given[is_gene]]), labels)
        yield rows, align_dataset(model, dataset)[0]._replace(covariates=covariates)


def _pivot_lists(features: pa.Array, values: pa.Array) -> tuple[np.ndarray, Floats, Ints]:
    """The ids that any row has, each row's values for them, and how often each was given."""
    encoded = features.flatten().dictionary_encode()
    n, p = len(features), len(encoded.dictionary)
    columns = pl.Series(encoded.indices).fill_null(p).to_numpy()
    # One more column takes the values whose id is NULL.
    cells = np.repeat(np.arange(n) * (p + 1), np.diff(arrow.list_ends(features))) + columns
    x = np.full(n * (p + 1), np.nan)
    x[cells] = arrow.to_float_array(values.flatten())
    counts = np.bincount(cells, minlength=len(x))
    ids = np.array(encoded.dictionary.to_pylist(), dtype=object)
    return ids, x.reshape(n, -1)[:, :p], counts.reshape(n, -1)[:, :p]


def _build_structs(model: TrainedModel, rows: pl.DataFrame) -> pa.Array:
    columns, n = {column.name: column.to_arrow() for column in rows}, len(rows)
    if classes := model.description.classes:
        columns["probabilities"] = pa.MapArray.from_arrays(
            arrow.as_arrow(np.arange(n + 1, dtype=np.int32) * len(classes)),
            pa.concat_arrays([arrow.as_arrow(classes)] * n),
            arrow.as_arrow(np.column_stack([rows[f"p_{name}"] for name in classes]).ravel()),
            mask=arrow.as_arrow((rows["status"] != "ok").to_numpy()),
        )
    elif "predicted" in columns:
        columns["predicted_value"] = columns["predicted"]
    arrays = [
        columns[name].cast(kind) if name in columns else pa.nulls(n, kind)
        for name, (_, kind) in FIELDS.items()
    ]
    return pa.StructArray.from_arrays(arrays, list(FIELDS))

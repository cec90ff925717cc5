"""Storing and loading trained models."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

import msgspec
import polars as pl
from duckdb import DuckDBPyConnection as Connection

from microsql.errors import WarehouseError, make_unknown_name_error
from microsql.warehouse.file import WarehouseFile
from microsql.warehouse.frames import append_frame, read_frame

if TYPE_CHECKING:
    from microsql.models.model import TrainedModel

TABLES = (
    "models",
    "models_arrays",
    "models_classes",
    "models_coefficients",
    "models_features",
    "models_outputs",
    "models_pairs",
    "models_preparation",
    "models_samples",
)
SAMPLE_COLUMNS = {"sample": "samples", "class": "labels", "group_id": "groups"}
SUMMARY_FIELDS = (
    "method",
    "steps",
    "dataset",
    "dataset_checksum",
    "classes",
    "positive_class",
    "scale",
    "seed",
    "version",
    "artefacts",
)
"""Those of a description that have a column in `_store.models`. `details` has the others."""


def read_model_checksums(connection: Connection) -> dict[str, str]:
    return dict(connection.execute("select model, checksum from _store.models").fetchall())


def delete_model(connection: Connection, name: str) -> None:
    _require_model(connection, name)
    for table in TABLES:
        connection.execute(f"delete from _store.{table} where model = ?", [name]).fetchall()


def save_model(
    connection: Connection,
    name: str,
    model: TrainedModel,
) -> None:
    """Add `model` under the unused `name`."""
    # Deleting a model needs no kernel, and numba is slow to import.
    from microsql.models.inspection.tables import tabulate_model
    from microsql.models.model import MODEL_FORMAT
    from microsql.models.serialization.arrays import pack_array

    details, tables = msgspec.to_builtins(model.description), tabulate_model(model)
    features = pl.DataFrame({"feature": details.pop("features")}).with_row_index("position")
    ranks = pl.DataFrame({"position": model.needed}).with_row_index("rank", offset=1)
    tables["models_features"] = features.cast({"position": pl.Int64}).join(
        ranks, "position", "left"
    )
    columns = {column: details.pop(key) for column, key in SAMPLE_COLUMNS.items()}
    if columns["sample"]:
        tables["models_samples"] = pl.DataFrame(columns).with_row_index("position")
    summary = {key: details.pop(key) for key in SUMMARY_FIELDS}
    summary["covariates"] = json.dumps(details.pop("covariates"))
    summary |= {"details": json.dumps(details), "n_samples": model.n_samples}
    summary |= {"format": MODEL_FORMAT, "checksum": model.checksum}
    tables["models"] = pl.DataFrame({key: [value] for key, value in summary.items()})
    arrays = [(key, *pack_array(array)) for key, array in model.arrays.items()]
    schema = {"key": pl.String, "dtype": pl.String, "shape": pl.List(pl.Int64), "data": pl.Binary}
    tables["models_arrays"] = pl.DataFrame(arrays, schema, orient="row")  # type: ignore[arg-type]
    for table, rows in tables.items():
        append_frame(connection, table, rows.with_columns(model=pl.lit(name)))


def load_current_model(file: WarehouseFile, name: str) -> TrainedModel:
    with file.open_for_reading() as connection:
        return load_model(connection, name)


def load_model(connection: Connection, name: str) -> TrainedModel:
    """The model in the current format, checked against its checksum and its probe."""
    from microsql.models.description import Description
    from microsql.models.model import MODEL_FORMAT, TrainedModel
    from microsql.models.serialization.arrays import unpack_array
    from microsql.models.serialization.migration import compute_stored_checksum, migrate_model

    def read(table: str, order: str) -> pl.DataFrame:
        query = f"select * exclude (model) from _store.{table} where model = ? order by {order}"
        return read_frame(connection, query, [name])

    _require_model(connection, name)
    summary = read("models", "model").row(0, named=True)
    if summary["format"] > MODEL_FORMAT:
        raise WarehouseError(f"A newer release stored the model {name!r}. Upgrade microsql.")
    samples = read("models_samples", "position")
    content = summary | {
        "samples": samples["sample"].to_list(),
        "labels": samples["class"].to_list(),
        "groups": samples["group_id"].drop_nulls().to_list() or None,
        "features": read("models_features", "position")["feature"].to_list(),
    }
    damaged = WarehouseError(f"The stored model {name!r} was changed. Train or import it again.")
    try:
        content["covariates"] = json.loads(summary["covariates"] or "[]")
        content |= json.loads(summary["details"] or "{}")
        rows = read("models_arrays", "key").iter_rows()
        arrays = {key: unpack_array(*packed) for key, *packed in rows}
        model = TrainedModel(msgspec.convert(content, Description), arrays)
        if compute_stored_checksum(model, summary["format"]) != summary["checksum"]:
            raise damaged
        model = migrate_model(model, summary["format"])
    except (msgspec.ValidationError, ValueError, TypeError):
        raise damaged from None
    # Any library may have changed since, and one sample costs little.
    model.require_same_answers()
    return model


def _require_model(connection: Connection, name: str) -> None:
    if name not in (known := read_model_checksums(connection)):
        raise make_unknown_name_error("model", name, known)

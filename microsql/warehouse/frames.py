"""Moving polars frames in and out of DuckDB."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import duckdb
import polars as pl
from duckdb import DuckDBPyConnection as Connection

Parameters = Sequence[object] | Mapping[str, object] | None

BATCH_ROWS = 32_768


def read_frame(connection: Connection, query: str, parameters: Parameters = None) -> pl.DataFrame:
    """The result of `query`, with `parameters` bound to its `?` or `$name` marks."""
    return to_frame(connection.sql(query, params=parameters))


def to_frame(rows: duckdb.DuckDBPyRelation | None) -> pl.DataFrame:
    with _unwrap_duckdb_errors():
        return pl.DataFrame(rows)


def to_batches(rows: duckdb.DuckDBPyRelation | None) -> Iterator[pl.DataFrame]:
    """The rows as they are computed. An empty result is one frame, with the columns."""
    if rows is None:
        return
    with _unwrap_duckdb_errors(), rows.to_arrow_reader(BATCH_ROWS) as reader:
        first = next(reader, None)
        yield pl.DataFrame(reader.read_all() if first is None else first)
        yield from map(pl.DataFrame, reader)


def register_frame(connection: Connection, name: str, frame: Any) -> None:
    """Make a frame of polars, pandas or Arrow a temporary view."""
    connection.register(
        name, _cast_null_columns(frame) if isinstance(frame, pl.DataFrame) else frame
    )


def append_frame(connection: Connection, table: str, frame: pl.DataFrame) -> None:
    """Add rows to a stored table, matching columns by name. `table` is never a user's text."""
    # The transaction keeps whatever was registered in it, and a stream that was read is empty.
    connection.register("new_rows", _cast_null_columns(frame).__arrow_c_stream__())
    connection.execute(f"insert into _store.{table} by name from new_rows").fetchall()
    connection.unregister("new_rows")


def _cast_null_columns(frame: pl.DataFrame) -> pl.DataFrame:
    """DuckDB rejects polars' form of a column that holds nothing but nulls."""
    return frame.cast({pl.Null: pl.String, pl.List(pl.Null): pl.List(pl.String)})


@contextmanager
def _unwrap_duckdb_errors() -> Iterator[None]:
    """Rows stream through polars or Arrow, which report DuckDB's errors as their own."""
    try:
        yield
    except (pl.exceptions.ComputeError, OSError) as error:
        message = str(error).removeprefix("got external error: ").split("\n\nAt:")[0]
        if "KeyboardInterrupt" in message or "Interrupted!" in message:
            raise KeyboardInterrupt from None
        raise duckdb.Error(message) from None

"""Running a user's SQL."""

import re
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import duckdb
import polars as pl
from duckdb import DuckDBPyConnection as Connection
from duckdb import StatementType as Kind

from microsql.errors import SettingError, WarehouseError
from microsql.warehouse import engine, schema, sql_files
from microsql.warehouse.connections import find_known_cause
from microsql.warehouse.file import WarehouseFile
from microsql.warehouse.frames import Parameters, register_frame, to_batches, to_frame
from microsql.warehouse.udfs import UDFS, register_udfs

# MULTI is a PIVOT, and CALL includes CHECKPOINT.
MAY_ONLY_READ = {
    *(Kind.SELECT, Kind.EXPLAIN, Kind.COPY, Kind.EXPORT, Kind.MULTI),
    *(Kind.SET, Kind.PRAGMA, Kind.CALL, Kind.LOAD),
}
NO_RESULT = (["Success"], ["Count"])
TYPES_THAT_POLARS_LACKS = re.compile(r"\b(BIGNUM|BIT|INTERVAL|UNION|VARIANT)\b")

Fetch = Callable[[duckdb.DuckDBPyRelation | None], Iterable[pl.DataFrame]]


class _WritesError(WarehouseError):
    """A statement that might have only read does write."""


@dataclass(frozen=True)
class Query:
    text: str
    parameters: Parameters = None
    frames: Mapping[str, Any] = field(default_factory=dict)
    """The user's own frames, by the names that the text calls them."""


def run_query(file: WarehouseFile, query: Query) -> pl.DataFrame:
    """The result of the query's last statement. The file is write-locked only if it must be."""
    statement_types = _parse_statement_types(query.text)
    [frame] = _run(file, query, set(statement_types), lambda rows: [to_frame(rows)])
    has_result = statement_types[-1] == Kind.SELECT or len(frame) or frame.columns not in NO_RESULT
    return frame if has_result else pl.DataFrame()


def stream_query(file: WarehouseFile, query: Query) -> Generator[pl.DataFrame]:
    """The same rows in at least one frame, without holding them all where the query only reads."""
    statement_types = _parse_statement_types(query.text)
    if statement_types[-1] == Kind.SELECT:
        yield from _run(file, query, set(statement_types), to_batches)
    else:
        yield run_query(file, query)


def _parse_statement_types(text: str) -> list[Kind]:
    with _translate_query_errors(), engine.open_in_memory() as parser:
        statement_types = [statement.type for statement in parser.extract_statements(text)]
    if not statement_types:
        raise WarehouseError("The query is empty.")
    return statement_types


def _run(
    file: WarehouseFile, query: Query, statement_types: set[Kind], fetch: Fetch
) -> Iterator[pl.DataFrame]:
    if statement_types <= MAY_ONLY_READ and (file.exists() or Kind.MULTI not in statement_types):
        with suppress(_WritesError), file.open_for_reading() as connection:
            for frame in _execute_query(connection, query, fetch):
                with file.mark_in_use():
                    yield frame
            return
    if Kind.TRANSACTION not in statement_types:
        with file.open_for_writing() as connection:
            frames = list(_execute_query(connection, query, fetch))
    else:
        with file.open_exclusively() as connection:
            connection.begin()
            schema.upgrade_schema(connection)
            connection.commit()
            frames = list(_execute_query(connection, query, fetch))
    yield from frames


def _execute_query(connection: Connection, query: Query, fetch: Fetch) -> Iterator[pl.DataFrame]:
    register_udfs(connection, _find_referenced_udfs(connection, query.text))
    with _translate_query_errors():
        for name, frame in query.frames.items():
            if name.lower() in {view.name for view in sql_files.read_directory("views")}:
                raise SettingError(f"{name} is one of microsql's views. Rename the frame.")
            register_frame(connection, name, frame)
        rows = connection.sql(query.text, params=query.parameters)
        yield from fetch(None if rows is None else _fit_for_polars(rows))


def _find_referenced_udfs(connection: Connection, text: str) -> set[str]:
    """Those that the text names, or the user's saved views and macros that it leads to."""
    saved = connection.execute(sql_files.query("users_definitions")).fetchall()
    text = text.lower()
    while reached := [entry for entry in saved if entry[0] in text]:
        saved = [entry for entry in saved if entry not in reached]
        text += " " + " ".join(definition for _, definition in reached)
    return UDFS.keys() & re.findall(r"\w+", text)


def _fit_for_polars(rows: duckdb.DuckDBPyRelation) -> duckdb.DuckDBPyRelation:
    """Repeated column names get a number, and types that polars lacks become text."""
    is_unsupported = [bool(TYPES_THAT_POLARS_LACKS.search(str(kind))) for kind in rows.types]
    if not any(is_unsupported) and len(set(rows.columns)) == len(rows.columns):
        return rows
    names = [engine.quote_identifier(name) for name in rows.select("*").columns]
    casts = ["::varchar" if as_text else "" for as_text in is_unsupported]
    return rows.select(
        ", ".join(f"{name}{cast} as {name}" for name, cast in zip(names, casts, strict=True))
    )


@contextmanager
def _translate_query_errors() -> Iterator[None]:
    """Raise query errors with DuckDB's message. I/O and corruption errors propagate."""
    try:
        yield
    except duckdb.Error as error:
        message = str(error).split("\n\nAt:")[0]
        if message.startswith(("IO Error", "FATAL", "Serialization")) and find_known_cause(error):
            raise
        if "KeyboardInterrupt" in message:
            raise KeyboardInterrupt from None
        if message.startswith("Catalog Error: Table with name"):
            message += "\n`show tables` lists the views. Data sets are in samples and expression."
        writes = re.search("read-only (mode|transaction)", message)
        raise (_WritesError if writes else WarehouseError)(message) from None

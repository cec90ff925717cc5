"""The warehouse's file, and SQL on it."""

from collections.abc import Generator, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Self

import polars as pl

from microsql.forking import require_original_process
from microsql.warehouse.file import WarehouseFile
from microsql.warehouse.frames import Parameters
from microsql.warehouse.queries import Query, run_query, stream_query


class Queries:
    def __init__(self, path: str | PathLike[str] | None = None) -> None:
        self._warehouse_file = WarehouseFile(path)

    @property
    def _file(self) -> WarehouseFile:
        """Every method begins by asking for the file."""
        require_original_process()
        return self._warehouse_file

    @property
    def path(self) -> Path:
        return self._warehouse_file.path

    def sql(self, query: str, parameters: Parameters = None, **frames: Any) -> pl.DataFrame:
        """Run SQL, with the UDFs available. `parameters` fill its `?` or `$name` marks.

        Each other keyword is a polars or pandas frame that the query can read by that name, as in
        `sql("from samples join clinic using (sample)", clinic=frame)`.
        """
        return run_query(self._file, Query(query, parameters, frames))

    def sql_batches(
        self, query: str, parameters: Parameters = None, **frames: Any
    ) -> Generator[pl.DataFrame]:
        """As `sql`, a frame at a time, for a result that is too large for memory.

        It holds the warehouse until the last frame is taken or the iterator is closed.
        """
        return stream_query(self._file, Query(query, parameters, frames))

    def close(self) -> None:
        """Optional: the file is never held between calls."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"microsql.open({str(self.path)!r})"


def to_name_list(names: str | Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names

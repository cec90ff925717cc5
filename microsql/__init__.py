"""Fast, leak-free prediction studies on gene-expression data."""

from __future__ import annotations

from os import PathLike
from typing import TYPE_CHECKING

from microsql.errors import MicrosqlError
from microsql.genes import set_gene_table
from microsql.version import __version__

if TYPE_CHECKING:
    from microsql.api import Warehouse

__all__ = ["MicrosqlError", "__version__", "open", "set_gene_table"]


def open(path: str | PathLike[str] | None = None) -> Warehouse:
    """Open the warehouse at `path`, else `$MICROSQL_DB`, else `warehouse/microsql.duckdb`.

    The file is held only while a call needs it, so the object blocks no other process.
    """
    from microsql.api import Warehouse

    return Warehouse(path)

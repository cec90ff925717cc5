"""Gene identifiers, the gene table that relates them, the matcher, and gene lists and sets."""

import os
from pathlib import Path

TABLE_VARIABLE = "MICROSQL_GENE_TABLE"


def set_gene_table(path: str | os.PathLike[str] | None) -> None:
    """Use the gene table at `path` in this process and in those that it starts.

    It is a table of HGNC, NCBI, MGI or BioMart, with tabs or (if named .csv) commas. None restores
    the built-in human table. The environment variable MICROSQL_GENE_TABLE does the same.
    """
    if path is None:
        os.environ.pop(TABLE_VARIABLE, None)
    else:
        os.environ[TABLE_VARIABLE] = str(Path(path).expanduser().resolve())

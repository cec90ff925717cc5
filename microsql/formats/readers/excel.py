"""Excel workbooks."""

import re
import sys
import zipfile
from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl

from microsql.blocks import map_in_threads
from microsql.errors import DataError, make_unknown_name_error
from microsql.formats.limits import check_bytes, check_shape
from microsql.formats.readers.exports import QPCR_SECTION
from microsql.formats.text.files import CHUNK_BYTES, wrap_reader_errors
from microsql.formats.text.records import SEPARATOR, Line
from microsql.words import format_examples

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
CELL_ADDRESS = re.compile(rb' r="([A-Z]+)(\d+)"')


def is_workbook(archive: zipfile.ZipFile) -> bool:
    return any(name.startswith(("xl/", "content.xml")) for name in archive.namelist())


def read_worksheet_records(path: Path, worksheet: str | None, notes: list[str]) -> list[Line]:
    """The rows of the named worksheet, else of the first that is not hidden."""
    import fastexcel

    with wrap_reader_errors("Excel"):
        if zipfile.is_zipfile(path):
            _check_size(path)
        content = path.read_bytes()
        book = fastexcel.read_excel(content)
        shown = (n for n in book.sheet_names if book.load_sheet(n, n_rows=0).visible == "visible")
        first, *later = book.sheet_names
        name = worksheet or (next(shown, first) if later else first)
        if not worksheet and "Results" in later and first in QPCR_SECTION:
            name = "Results"
        if name not in book.sheet_names:
            raise make_unknown_name_error("worksheet", name, book.sheet_names)
        if others := format_examples(other for other in book.sheet_names if other != name):
            notes.append(f"Read the worksheet {name!r}, and not {others} (see --worksheet).")

        def load(kind: Any) -> list[pl.Series]:
            sheet = fastexcel.read_excel(content).load_sheet(
                name, header_row=None, skip_rows=0, dtypes=kind
            )
            return sheet.to_polars().get_columns() if sheet.width else []

        # As text, a number is rounded to nine decimals, so the cells are read both ways.
        columns, floats = map_in_threads(load, ("string", "float"))
    if not columns:
        return []
    text, exact, width = pl.concat(columns), pl.concat(floats), len(columns)
    is_rounded = (text.cast(pl.Float64, strict=False) != exact).fill_null(False)
    by_column = exact.cast(pl.String).zip_with(is_rounded, text).fill_null("")
    by_row = by_column.gather(np.arange(len(text)).reshape(width, -1).T.ravel())
    rows = by_row.reshape((-1, width)).arr.join(SEPARATOR).to_list()
    return [(number, row) for number, row in enumerate(rows, 1) if row.strip()]


def _check_size(path: Path) -> None:
    """The reader unpacks whatever is there, and allocates the rectangle around all the cells."""
    size = path.stat().st_size
    with zipfile.ZipFile(path) as archive:
        if not is_workbook(archive):
            raise DataError("It is a zip archive and no workbook. Unpack it first.")
        check_bytes(sum(member.file_size for member in archive.infolist()), size)
        for member in archive.infolist():
            declared = member.file_size
            # Else zipfile would stop at the declared size, which the reader does not.
            member.file_size = sys.maxsize
            with archive.open(member) as file:
                _check_member(file, declared)


def _check_member(file: IO[bytes], declared_bytes: int) -> None:
    n_rows = n_columns = 0
    chunk = b""
    while more := file.read(CHUNK_BYTES):
        if (declared_bytes := declared_bytes - len(more)) < 0:
            raise DataError("It expands past the size that it declares, so it is damaged.")
        chunk = chunk[-200:] + more
        for row in chunk.split(b"row>"):
            # The row's last cell that holds anything. A cell with only a style has no end tag.
            start = row.rfind(b' r="', 0, max(0, row.rfind(b"c>")))
            if start >= 0 and (found := CELL_ADDRESS.match(row, start)):
                letters = enumerate(reversed(found[1]))
                n_columns = max(n_columns, sum((code - 64) * 26**n for n, code in letters))
                n_rows = max(n_rows, int(found[2]))
        check_shape(n_rows, n_columns)

"""Small tables of text: sample sheets and feature annotations."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from microsql.data import column_roles as roles
from microsql.data.ids import match_ids
from microsql.errors import DataError
from microsql.formats import names
from microsql.formats.layout.header import split_header
from microsql.formats.limits import check_shape
from microsql.formats.matrix import Columns, Sheet, build_named_columns
from microsql.formats.readers import excel, frames, genepattern, geo
from microsql.formats.text.files import decompress_to_file, read_first_bytes
from microsql.formats.text.grid import Cells
from microsql.formats.text.lines import TextFile
from microsql.formats.text.records import Line, count_filled_cells, split_cells

ID_ROLES = ("sample", "patient")


def read_sheet(source: Any, cls_from: str | None = None) -> Sheet:
    """A file or frame with ids, a mapping from id to class, or classes in the samples' order."""
    if isinstance(source, str | PathLike):
        with decompress_to_file(Path(source)) as path:
            return _read_file(path, cls_from)
    if frames.is_frame(source):
        return Sheet(frames.extract_text_columns(source))
    if frames.has_row_names(source) or isinstance(source, Mapping):
        pairs = list(source.items())
        ids, labels = (frames.as_text([pair[side] for pair in pairs]) for side in (0, 1))
        return Sheet({"sample": ids, "class": labels}, label="class")
    if not isinstance(source, Iterable):
        raise DataError(f"Labels cannot be read from {type(source).__name__}.")
    return Sheet({"class": frames.as_text(source)}, label="class", by_position=True)


def orient_sheet(sheet: Sheet, samples: Sequence[str]) -> Sheet:
    """The sheet with a row for each sample, though it lack a header or have a column for each."""
    if sheet.by_position:
        return sheet
    columns, headed = sheet.columns, demote_header(sheet.columns)
    row_names, *others = headed.values()
    id_rows = [0, *(n for n, k in enumerate(row_names) if roles.get_role(k or "") in ID_ROLES)]

    def count_matches(cells: Cells) -> int:
        return len({*match_ids(samples, [*dict.fromkeys(cells)]).positions} - {None})

    # No row can match more samples than it has cells, which spares the slow matching.
    if any(len({*cells} & {*samples}) >= len(others) for cells in headed.values()):
        id_rows = []
    in_row = max((count_matches([cells[row] for cells in others]) for row in id_rows), default=0)
    if in_row > 2 and in_row > max(map(count_matches, headed.values())):
        rows = zip(*headed.values(), strict=True)
        columns = build_named_columns((name or "sample", cells) for name, *cells in rows)
    elif next(iter(columns)) in samples:
        columns = headed
    return replace(sheet, columns=columns)


def demote_header(columns: Columns) -> Columns:
    """For a table whose first line turns out to be data."""
    rows = ([name.partition("__")[0], *column] for name, column in columns.items())
    return {f"column {number}": cells for number, cells in enumerate(rows, 1)}


def _read_file(path: Path, cls_from: str | None) -> Sheet:
    start = read_first_bytes(path)
    if start.startswith(frames.PARQUET):
        return Sheet(frames.extract_text_columns(frames.read_parquet(path)))
    if start.startswith(excel.SIGNATURES):
        return Sheet(_extract_text_columns(excel.read_worksheet_records(path, None, [])))
    file = TextFile(path)
    check_shape(file.max_lines - 2, 1)
    if genepattern.is_cls(file):
        return genepattern.read_cls(file, cls_from)
    if geo.is_series(file):
        return geo.read_series_sheet(file)
    if geo.is_platform(file):
        return Sheet(_extract_text_columns(geo.iter_platform_records(file)))
    return Sheet(_extract_text_columns(file.iter_records()))


def _extract_text_columns(records: Iterable[Line]) -> Columns:
    headed = split_header(records)
    width = len(headed.header)
    rows: list[list[str]] = []
    for number, record in headed.body:
        if count_filled_cells(record) > width:
            raise DataError(f"Line {number} has more cells than the header's {width}.")
        rows.append((split_cells(record) + [""] * width)[:width])
        check_shape(len(rows), width)
    # A title with a comma in it is as wide as a sheet of two columns.
    is_title = width <= 3 and " " in headed.header[0] and headed.header[0] not in roles.SAMPLE_ID
    if is_title and rows and names.is_heading(rows[0][0]):
        headed.header = rows.pop(0)
    if not rows:
        raise DataError("The table has a header but no rows.")
    columns: list[tuple[str, Cells]] = [
        (name or f"column {number}", [cell or None for cell in column])
        for number, (name, *column) in enumerate(zip(headed.header, *rows, strict=True), 1)
        if name or any(column)
    ]
    return build_named_columns(columns)

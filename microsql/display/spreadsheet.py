"""CSV that a spreadsheet opens as data, never as formulas."""

import polars as pl

from microsql.display.cells import as_json

FORMULA_START = r"^\s*[=+\-@]|^[\t\r]"


def format_csv(frame: pl.DataFrame, *, header: bool = True) -> str:
    """Text that would start a formula gets a leading apostrophe; lists and maps become JSON."""
    columns = [_flatten_column(column) for column in frame]
    names = _as_text(pl.Series(frame.columns, dtype=pl.String))
    return pl.DataFrame(dict(zip(names, columns, strict=True))).write_csv(include_header=header)


def _flatten_column(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration):
        cells = [
            None if cell is None else as_json(cell, ensure_ascii=True) for cell in column.to_list()
        ]
        return pl.Series(cells, dtype=pl.String)
    is_text = column.dtype in (pl.String, pl.Categorical, pl.Enum)
    return _as_text(column.cast(pl.String)) if is_text else column


def _as_text(cells: pl.Series) -> pl.Series:
    # A label such as -1 is harmless, and scripts need it unchanged.
    is_formula = cells.str.contains(FORMULA_START) & cells.cast(pl.Float64, strict=False).is_null()
    return ("'" + cells).zip_with(is_formula.fill_null(False), cells)

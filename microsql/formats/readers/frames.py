"""polars and pandas frames, Parquet files and arrays."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from microsql.arrays import Floats
from microsql.blocks import as_slice, split_into_blocks
from microsql.errors import DataError
from microsql.formats.limits import check_shape, check_table
from microsql.formats.matrix import Columns, Hints, Matrix, build_named_columns
from microsql.formats.text.files import wrap_reader_errors
from microsql.formats.text.grid import EDGE_COLUMNS, Cells, Grid, build_text_cells
from microsql.formats.text.numbers import format_cell_number, parse_numbers

PARQUET = b"PAR1"


def is_frame(source: Any) -> bool:
    return isinstance(source, pl.DataFrame) or (hasattr(source, "iloc") and source.ndim == 2)


def has_row_names(source: Any) -> bool:
    """Whether a pandas object has an index other than 0, 1, 2 and so on."""
    if not hasattr(source, "iloc"):
        return False
    return any(source.index.names) or source.index.tolist() != list(range(len(source)))


def as_text(column: Iterable[Any]) -> Cells:
    cells = np.ravel(column) if isinstance(column, np.ndarray) else column
    return [(cell.strip() or None) if type(cell) is str else _format_cell(cell) for cell in cells]


def extract_text_columns(frame: Any) -> Columns:
    columns = _get_row_names(frame)
    columns += [(name, _get_column(frame, n)) for n, name in enumerate(_get_header(frame))]
    if not columns:
        raise DataError("The frame has no columns.")
    return build_named_columns((k or f"column {n}", v) for n, (k, v) in enumerate(columns, 1))


def list_categorical_columns(frame: Any) -> list[str]:
    kinds = list(map(type, _get_dtypes(frame)))
    categorical = {kind for kind in set(kinds) if kind.__name__.startswith(("Categor", "Enum"))}
    pairs = zip(_get_header(frame), kinds, strict=True) if categorical else ()
    return [name for name, kind in pairs if kind in categorical]


def build_frame_grid(frame: Any) -> Grid:
    check_table(*frame.shape)
    row_names = _get_row_names(frame)
    header = [name for name, _ in row_names] + _get_header(frame)
    n_rows, width, first = len(frame), len(header), len(row_names)
    is_polars = isinstance(frame, pl.DataFrame)
    dtypes = _get_dtypes(frame)
    is_numeric = np.array([d.is_numeric() if is_polars else d.kind in "iuf" for d in dtypes], bool)
    # A frame is stored column by column, and so is this copy.
    numbers = np.empty((n_rows, width), order="F")
    numeric = np.flatnonzero(is_numeric)
    for block in (numeric[part] for part in split_into_blocks(len(numeric), n_rows)):
        numbers[:, as_slice(first + block)] = (
            frame[:, block.tolist()].to_numpy()
            if is_polars
            else frame.iloc[:, as_slice(block)].to_numpy(dtype=float, na_value=np.nan)
        )
    others = np.flatnonzero(~is_numeric)
    columns = [cells for _, cells in row_names] + [_get_column(frame, n) for n in others.tolist()]
    worded = np.concatenate([np.arange(first), first + others])
    cells = pl.Series([cell for column in columns for cell in column], dtype=pl.String)
    parsed, text_at = parse_numbers(cells, None)
    numbers[:, worded] = parsed.reshape(len(worded), n_rows).T
    which, rows = np.divmod(text_at, max(1, n_rows))
    text = build_text_cells(cells.gather(text_at), rows * width + worded[which], max(1, width))
    leading = enumerate(worded[: 10 * EDGE_COLUMNS].tolist())
    texts = {column: cells[n * n_rows : (n + 1) * n_rows] for n, column in leading}
    return Grid(header, numbers, text, texts, np.arange(1, n_rows + 1))


def read_parquet(path: Path) -> pl.DataFrame:
    """A pandas index comes first, as it would in the frame."""
    with wrap_reader_errors("Parquet"):
        scan = pl.scan_parquet(path, glob=False)
        check_table(scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
        frame = scan.collect()
        stored = json.loads(pl.read_parquet_metadata(path).get("pandas", "{}"))
        index = [_find_index_column(level, frame) for level in stored.get("index_columns", [])]
        levels = [level for level in index if level is not None]
        named = {level.name for level in levels}
        return pl.DataFrame(levels + [column for column in frame if column.name not in named])


def _find_index_column(level: str | dict[str, Any], frame: pl.DataFrame) -> pl.Series | None:
    """Of a range, pandas stores only the ends. One that counts from 0 is no index of ids."""
    if isinstance(level, str):
        return frame[level]
    ids = range(level["start"], level["stop"], level["step"])
    is_default = not level["name"] and ids == range(len(frame))
    if is_default or len(ids) != len(frame) or level["name"] in frame:
        return None
    return pl.Series(level["name"] or "__index_level_0__", list(map(str, ids)))


def to_dense_array(array: Any) -> Floats:
    """A two-dimensional float copy of a dense or sparse array."""
    if hasattr(array, "toarray"):
        check_shape(*array.shape)
        return np.ascontiguousarray(array.astype(np.float64).toarray())
    try:
        values = np.atleast_2d(array)
        if isinstance(array, np.ndarray) and values.dtype == object:
            values = values.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise DataError(f"The array is no table of numbers: {error}") from None
    if values.ndim != 2 or values.dtype.kind not in "iufb":
        kind = f"{type(array).__name__} of {values.dtype}, shaped {values.shape}"
        raise DataError(f"Expected a path, a frame, an AnnData or a table of numbers, not {kind}.")
    check_shape(*values.shape)
    return np.ma.filled(values.astype(np.float64, order="C"), np.nan)


def read_array(array: Any, hints: Hints, format: str = "array") -> Matrix:
    """Samples are rows, unless the user or the number of labels says otherwise."""
    values = to_dense_array(array)
    n_rows, n_columns = values.shape
    fits_only_columns = n_rows != hints.n_samples == n_columns
    if hints.samples_in == "columns" or (fits_only_columns and not hints.samples_in):
        return Matrix(f"{format}, samples in columns", np.ascontiguousarray(values.T))
    return Matrix(f"{format}, samples in rows", values)


def _get_row_names(frame: Any) -> list[tuple[str, Cells]]:
    """The levels of a pandas index, as columns."""
    count = frame.index.nlevels if has_row_names(frame) else 0
    levels = (frame.index.get_level_values(n) for n in range(count))
    return [(str(level.name or "").strip(), as_text(level.tolist())) for level in levels]


def _get_header(frame: Any) -> list[str]:
    names = frame.columns if isinstance(frame, pl.DataFrame) else frame.columns.tolist()
    return [str(name).strip() for name in names]


def _get_dtypes(frame: Any) -> list[Any]:
    return frame.dtypes if isinstance(frame, pl.DataFrame) else frame.dtypes.tolist()


def _get_column(frame: Any, position: int) -> Cells:
    is_polars = isinstance(frame, pl.DataFrame)
    return as_text((frame.to_series(position) if is_polars else frame.iloc[:, position]).to_list())


def _format_cell(cell: Any) -> str | None:
    if isinstance(cell, (float, np.floating)):
        return format_cell_number(float(cell))
    text = cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)
    return None if cell is None or text in ("<NA>", "NaT") else text.strip() or None

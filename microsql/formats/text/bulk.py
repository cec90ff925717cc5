"""The plain bulk of a large table, parsed by polars on every core."""

import os
from collections.abc import Iterator

import numpy as np
import polars as pl
from polars.exceptions import PolarsError, ShapeError

from microsql.blocks import map_in_threads
from microsql.formats.limits import check_table
from microsql.formats.text.grid import EDGE_COLUMNS, Grid, build_text_cells
from microsql.formats.text.lines import TextFile, count_line_breaks
from microsql.formats.text.numbers import detect_decimal_mark, parse_numbers
from microsql.formats.text.records import Line, split_cells

MIN_BYTES = 10_000_000
CHUNK_BYTES = 16_000_000
"""Chunks spare a second copy of the matrix. Each column costs time in each, so wide ones grow."""


def read_bulk_grid(
    file: TextFile, header: list[str], first: list[Line], decimal: str | None, can_be_long: bool
) -> Grid | None:
    """What `read_grid` gives, or None unless each line from the `first` on is a whole row with
    plain numbers between its edges. polars is slow on more columns than rows."""
    width = len(header)
    is_large = file.path.stat().st_size >= MIN_BYTES and 2 * EDGE_COLUMNS < width < file.max_lines
    if not is_large or not first or file.delimiter == " ":
        return None
    check_table(file.max_lines, width, can_be_long)
    probe = [cell for _, record in first for cell in split_cells(record)]
    if (decimal or detect_decimal_mark(pl.Series(probe), width)) == ",":
        return None
    start = first[0][0]
    edges = [*range(EDGE_COLUMNS), *range(width - EDGE_COLUMNS, width)]
    inner = slice(EDGE_COLUMNS, width - EDGE_COLUMNS)
    schema = {str(n): pl.String if n in edges else pl.Float64 for n in range(width)}
    numbers = np.empty((_read_last_line(file) - start + 1, width), order="F")

    def parse(block_at: tuple[slice, bytes]) -> pl.DataFrame:
        rows, text = block_at
        frame = pl.read_csv(
            text,
            has_header=False,
            separator=file.delimiter,
            schema=schema,
            null_values=dict.fromkeys(list(schema)[inner], "NA"),
        )
        # polars fills a short row with nulls, and lets a lone quote swallow the lines after it.
        if len(frame) != len(numbers[rows]) or frame.to_series(-1).has_nulls():
            raise ShapeError
        for target, series in zip(numbers[rows, inner].T, frame.get_columns()[inner], strict=True):
            target[:] = series.to_numpy()
        return frame[:, edges].select(pl.all().fill_null("") + "")

    try:
        chunks = _iter_chunks(file, start, CHUNK_BYTES * (1 + width // 2000))
        edge_cells = pl.concat(map_in_threads(parse, chunks) or [pl.DataFrame()], rechunk=True)
    except PolarsError:
        return None
    if len(edge_cells) != len(numbers):
        return None
    spelled, texts = dict(zip(edges, edge_cells, strict=True)), []
    if any(spelled[column].str.starts_with("#").any() for column in range(EDGE_COLUMNS)):
        return None
    for column, series in spelled.items():
        numbers[:, column], rows = parse_numbers(series, decimal)
        texts.append(build_text_cells(series.gather(rows), rows * width + column, width))
    return Grid(header, numbers, pl.concat(texts), spelled, start + np.arange(len(numbers)))


def _read_last_line(file: TextFile) -> int:
    with file.path.open("rb") as stream:
        stream.seek(-1, os.SEEK_END)
        return file.max_lines - (stream.read() == b"\n")


def _iter_chunks(file: TextFile, start: int, size: int) -> Iterator[tuple[slice, bytes]]:
    """Whole lines from line `start` on, with their positions."""
    with file.path.open("rb") as stream:
        for _ in range(start - 1):
            stream.readline()
        done = 0
        while text := stream.read(size) + stream.readline():
            n_lines = count_line_breaks(text) + (not text.endswith(b"\n"))
            yield slice(done, done + n_lines), text
            done += n_lines

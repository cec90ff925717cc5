"""A table as one array of numbers, with the few cells of text kept beside it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

import numpy as np
import polars as pl

from microsql.arrays import Floats, Ints
from microsql.blocks import BLOCK_CELLS, as_slice, map_in_threads, split_into_blocks
from microsql.errors import DataError
from microsql.formats.limits import check_table
from microsql.formats.text.numbers import (
    NO_SIGNAL,
    PROBED_CELLS,
    detect_decimal_mark,
    parse_numbers,
)
from microsql.formats.text.records import SEPARATOR, Line, count_filled_cells

Cells = list[str | None]

# Ids stand near an edge. Their spelling is kept there, so that 007 does not become 7.
EDGE_COLUMNS = 4


@dataclass
class Grid:
    """`text` has the row, column and text of each cell that is neither a number nor missing.

    Within a column, its rows must come in order. `words` is `text` without the instruments'
    words for no signal, which are missing values among numbers.
    """

    header: list[str]
    numbers: Floats
    text: pl.DataFrame
    spelled: dict[int, pl.Series]
    line_numbers: Ints
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.text = self.text.sort("column", maintain_order=True)

    @cached_property
    def words(self) -> pl.DataFrame:
        return self.text.filter(~pl.col("text").str.contains(NO_SIGNAL))

    @cached_property
    def word_rows(self) -> Ints:
        return self.words["row"].to_numpy()

    @cached_property
    def word_columns(self) -> Ints:
        return self.words["column"].to_numpy()

    def series(self, column: int) -> pl.Series:
        if column in self.spelled:
            return self.spelled[column].str.strip_chars().replace("", None)
        start, stop = np.searchsorted(self.text["column"].to_numpy(), [column, column + 1]).tolist()
        return _merge_cells(self.numbers[:, column], self.text[start:stop], "row")

    def column(self, column: int) -> Cells:
        return self.series(column).to_list()

    def row(self, row: int) -> Cells:
        return _merge_cells(self.numbers[row], self.text.filter(row=row), "column").to_list()

    def values(
        self, rows: Sequence[int] | Ints, columns: Sequence[int], *, transpose: bool
    ) -> Floats:
        """These cells, which must be numbers or missing, with each row in one piece."""
        row_index, column_index = np.asarray(rows, np.int64), np.asarray(columns, np.int64)
        is_invalid = np.isin(self.word_rows, row_index) & np.isin(self.word_columns, column_index)
        if is_invalid.any():
            row, column, text = self.words.filter(is_invalid).sort("row", "column").row(0)
            raise DataError(
                f"Line {self.line_numbers[row]}, column {column + 1} ({self.header[column]!r}) "
                f"has {text[:60]!r} where a number belongs. Write a missing value as NA. If the "
                "column holds no measurements, name it with --annotation."
            )
        kept_rows, kept_columns = as_slice(row_index), as_slice(column_index)
        if isinstance(kept_rows, slice) and isinstance(kept_columns, slice):
            view = self.numbers[kept_rows, kept_columns]
            if (view := view.T if transpose else view).flags.c_contiguous:
                return view
        shape = (len(rows), len(columns))
        values = np.empty(shape[::-1] if transpose else shape)
        target = values.T if transpose else values

        def copy(block: slice) -> None:
            target[block] = self.numbers[as_slice(row_index[block])][:, kept_columns]

        map_in_threads(copy, split_into_blocks(len(rows), len(self.header)))
        return values


def read_grid(
    header: list[str],
    body: Iterable[Line],
    max_rows: int,
    decimal: str | None = None,
    id_columns: int = EDGE_COLUMNS,
    can_be_long: bool = False,
) -> Grid:
    """Parse records block by block, so that the text is never all in memory."""
    width = len(header)
    check_table(max_rows, width, can_be_long)
    numbers = np.empty((max_rows, width))
    edges = sorted({*range(min(id_columns, width)), *range(max(0, width - EDGE_COLUMNS), width)})
    line_numbers: list[int] = []

    def iter_parsed_blocks(decimal: str | None) -> Iterator[tuple[int, list[Line], str | None]]:
        for block in _iter_blocks(body, width):
            probe = block[: 1 + PROBED_CELLS // width]
            decimal = decimal or detect_decimal_mark(_split_block(probe, width), width)
            yield len(line_numbers), block, decimal
            line_numbers.extend([number for number, _ in block])

    def parse(block_at: tuple[int, list[Line], str | None]) -> tuple[pl.DataFrame, pl.Series]:
        start, block, decimal = block_at
        cells = _split_block(block, width)
        parsed, text_at = parse_numbers(cells, decimal)
        numbers[start : start + len(block)] = parsed.reshape(-1, width)
        text = build_text_cells(_copy_cells(cells.gather(text_at)), start * width + text_at, width)
        edge_indices = np.add.outer(width * np.arange(len(block)), edges).ravel()
        return text, _copy_cells(cells.gather(edge_indices))

    texts, spellings = zip(*map_in_threads(parse, iter_parsed_blocks(decimal)), strict=True)
    edge_cells = pl.concat(spellings)
    spelled = {column: edge_cells.gather_every(len(edges), n) for n, column in enumerate(edges)}
    lines = np.array(line_numbers, dtype=np.int64)
    return Grid(header, numbers[: len(lines)], pl.concat(texts), spelled, lines)


def build_text_cells(cells: pl.Series, flat_positions: Ints, width: int) -> pl.DataFrame:
    rows, columns = np.divmod(flat_positions, width)
    return pl.DataFrame({"row": rows, "column": columns, "text": cells.str.strip_chars()})


def _copy_cells(cells: pl.Series) -> pl.Series:
    """Cells taken from a block point into its text, and would keep all of it alive."""
    return cells + ""


def _iter_blocks(body: Iterable[Line], width: int) -> Iterator[list[Line]]:
    """At least one block, though it be empty."""
    lines, size = iter(body), 1 + BLOCK_CELLS // width
    yield list(islice(lines, size))
    while block := list(islice(lines, size)):
        yield block


def _split_block(block: list[Line], width: int) -> pl.Series:
    rows = pl.Series([record for _, record in block], dtype=pl.String).str.split(SEPARATOR)
    lengths = rows.list.len()
    uneven = (lengths != width).arg_true()
    for row in uneven:
        number, record = block[row]
        if lengths[row] < width or count_filled_cells(record) > width:
            raise DataError(
                f"Line {number} has {lengths[row]:,} cells, but the table has {width:,} columns. "
                "The file may be cut off or damaged."
            )
    return (rows.list.head(width) if len(uneven) else rows).explode()


def _merge_cells(numbers: Floats, text: pl.DataFrame, along: str) -> pl.Series:
    if len(text) == len(numbers):
        return text["text"]
    cells = pl.Series(np.ascontiguousarray(numbers), nan_to_null=True).cast(pl.String)
    return cells.str.strip_suffix(".0").scatter(text[along], text["text"])

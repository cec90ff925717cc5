"""Text and tables as a terminal should show them."""

from __future__ import annotations

import re
import shutil
import sys
from typing import TYPE_CHECKING, NamedTuple

from microsql.display.cells import format_cell

if TYPE_CHECKING:
    import polars as pl

COLUMN_SEPARATOR = "  "
UNLIMITED_WIDTH = 10_000
CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def escape_control_characters(text: str) -> str:
    """Text that cannot send commands to a terminal."""
    return CONTROL_CHARACTERS.sub(lambda match: repr(match[0])[1:-1], text)


class Column(NamedTuple):
    cells: list[str]
    """The name, then the values."""
    is_right_aligned: bool

    @property
    def width(self) -> int:
        return max(map(len, self.cells))


def print_table(frame: pl.DataFrame) -> None:
    """One that is too wide for the terminal comes in parts, each led by the first column."""
    max_width = shutil.get_terminal_size().columns if sys.stdout.isatty() else UNLIMITED_WIDTH
    first, *others = (
        Column(
            [
                escape_control_characters(format_cell(value))
                for value in (series.name, *series.to_list())
            ],
            series.dtype.is_numeric(),
        )
        for series in frame
    )
    part = [first]
    for column in others:
        if (
            len(part) > 1
            and sum(series.width + len(COLUMN_SEPARATOR) for series in part) + column.width
            > max_width
        ):
            _print_part(part, max_width)
            print()
            part = [first]
        part.append(column)
    _print_part(part, max_width)


def _print_part(columns: list[Column], max_width: int) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for cells, is_right_aligned in columns:
        table.add_column(
            Text(cells[0]), justify="right" if is_right_aligned else "left", overflow="fold"
        )
    for row in zip(*(column.cells[1:] for column in columns), strict=True):
        table.add_row(*map(Text, row))
    Console(width=max_width).print(table)

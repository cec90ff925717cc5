"""Results go to standard output, and notes to standard error. Users' text stays text in both."""

from __future__ import annotations

import logging
import re
import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from microsql.cli.terminal import escape_control_characters, print_table
from microsql.display.cells import with_text_keys

if TYPE_CHECKING:
    import polars as pl

MAX_TABLE_ROW_COUNT = 200
MAX_COUNTED_ROW_COUNT = 1_000_000


def print_text(text: str) -> None:
    print(escape_control_characters(text))


def print_note(text: str) -> None:
    print(escape_control_characters(text), file=sys.stderr)


class _NoteHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print_note(record.getMessage())


def show_library_notes() -> None:
    logger = logging.getLogger("microsql")
    logger.handlers = [_NoteHandler()]
    logger.setLevel(logging.INFO)


def show_frame(frame: pl.DataFrame, format: str = "table") -> None:
    show_batches([frame], format)


def show_batches(batches: Iterable[pl.DataFrame], format: str) -> None:
    """One table that comes in at least one frame. Only a frame at a time is in memory."""
    {"table": _show_table, "csv": _show_csv, "json": _show_json}[format](iter(batches))


def _show_table(batches: Iterator[pl.DataFrame]) -> None:
    head = next(batches)
    n_rows = len(head)
    for batch in batches:
        head = (
            head.vstack(batch.head(MAX_TABLE_ROW_COUNT)) if n_rows < MAX_TABLE_ROW_COUNT else head
        )
        if (n_rows := n_rows + len(batch)) > MAX_COUNTED_ROW_COUNT:
            break
    if head.columns:
        print_table(head.head(MAX_TABLE_ROW_COUNT))
    if n_rows > MAX_TABLE_ROW_COUNT:
        total = (
            f"over {MAX_COUNTED_ROW_COUNT:,}" if n_rows > MAX_COUNTED_ROW_COUNT else f"{n_rows:,}"
        )
        print_note(f"The first {MAX_TABLE_ROW_COUNT} of {total} rows. --format csv prints all.")


def _show_csv(batches: Iterator[pl.DataFrame]) -> None:
    from microsql.display.spreadsheet import format_csv

    for number, batch in enumerate(batches):
        if batch.columns:
            text = format_csv(batch, header=number == 0)
            sys.stdout.write(escape_control_characters(text) if sys.stdout.isatty() else text)


def _show_json(batches: Iterator[pl.DataFrame]) -> None:
    separator = "["
    for batch in filter(len, batches):
        sys.stdout.write(separator + _format_json(batch)[1:-1])
        separator = ","
    print("]" if separator == "," else "[]")


def _format_json(frame: pl.DataFrame) -> str:
    if not re.search(r"Binary|Map\((?!String)", str(frame.dtypes)):
        return frame.write_json()
    # polars cannot write bytes, which msgspec gives as base64, or keys that are not text.
    import msgspec

    return msgspec.json.encode(with_text_keys(frame.to_dicts())).decode()

"""Lines of delimited text as records, whose cells are joined by one known character."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from microsql.errors import DataError

# A line's number and its text. In a record, the cells are unquoted and joined by SEPARATOR,
# which lets polars split millions of them at once.
Line = tuple[int, str]
SEPARATOR = "\x1f"


def parse_records(lines: Iterable[Line], delimiter: str) -> Iterator[Line]:
    """The rows that hold anything."""
    lines = iter(lines)
    quoted_id = re.compile(f'"[^"{delimiter}]*"[{delimiter}]')
    record = ""
    for number, line in lines:
        # R and GEO quote only the first cell, which is quicker to cut out than to parse.
        plain = line.replace('"', "", 2) if line[:1] == '"' and quoted_id.match(line) else line
        if '"' not in plain and delimiter != " ":
            record = plain.replace(delimiter, SEPARATOR)
        else:
            try:
                record = _unquote_line(line, delimiter, record, lines)
            except csv.Error as error:
                problem = f"Line {number} has a quote that is not closed ({error})."
                raise DataError(problem) from None
        if record and not record.isspace():
            yield number, record


def _unquote_line(line: str, delimiter: str, previous: str, later: Iterator[Line]) -> str:
    """Only the quoted start of a line needs the slower csv module."""

    def parse_line(lines: Iterable[str], strict: bool = False) -> str:
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
        return SEPARATOR.join(next(reader))

    end = line.rfind('"') + 1
    if delimiter == " ":
        return parse_line([line.strip()])
    if line.count('"', 0, end) % 2 == 0:
        return parse_line([line[:end]]) + line[end:].replace(delimiter, SEPARATOR)
    # A line as wide as the last is whole, so its lone quote is text, as in 5" UTR.
    if line[0] == "#" or 0 < previous.count(SEPARATOR) == line.count(delimiter):
        return line.replace(delimiter, SEPARATOR)
    # A quoted cell may go on in the next line.
    rest = chain([line], (text for _, text in later))
    return parse_line((text + "\n" for text in rest), strict=True).replace("\n", " ")


def split_cells(record: str) -> list[str]:
    return [cell.strip() for cell in record.split(SEPARATOR)]


def split_filled_cells(record: str) -> list[str]:
    """The cells without the empty ones that a spreadsheet adds at the end."""
    return split_cells(record.rstrip(SEPARATOR + " "))


def count_filled_cells(record: str) -> int:
    return record.rstrip(SEPARATOR + " ").count(SEPARATOR) + 1

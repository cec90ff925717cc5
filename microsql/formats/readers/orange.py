"""Orange tables, with three lines of header."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from microsql.formats.matrix import Hints, Matrix
from microsql.formats.readers.declared import Attribute, build_declared_matrix
from microsql.formats.text.grid import read_grid
from microsql.formats.text.numbers import probe_numbers
from microsql.formats.text.records import SEPARATOR, Line, split_cells

ORANGE_NUMERIC = ("c", "continuous", "")
ORANGE_TYPES = ("c", "d", "s", "t", "discrete", "string", "time")


def is_orange(second_record: str) -> bool:
    """A discrete column may list its values, between spaces, in place of its type."""
    types = {cell.strip() for cell in set(second_record.split(SEPARATOR))} - {""}
    is_short_form = "c" in types and all(kind in ORANGE_TYPES or " " in kind for kind in types)
    return is_short_form or "continuous" in map(str.lower, types)


def read_orange(header: list[str], rows: Iterator[Line], max_rows: int, hints: Hints) -> Matrix:
    """Below the names stand a line of types and a line of flags, which may be blank."""
    (_, types), third = next(rows), next(rows, (0, ""))
    has_flags = np.isnan(probe_numbers(split_cells(third[1]))).all()
    lines = (types, third[1] if has_flags else "")
    kinds, flags = (split_cells(line.lower()) + [""] * len(header) for line in lines)
    attributes, label = [], None
    for column, name in enumerate(header):
        words = set(flags[column].split())
        if words & {"class", "c"} and label is None:
            label = column
        is_used = words.isdisjoint({"meta", "m", "ignore", "i", "weight", "w"})
        attributes.append(Attribute(name, is_used and kinds[column] in ORANGE_NUMERIC))
    body = rows if has_flags else chain([third], rows)
    grid = read_grid(header, body, max_rows, hints.decimal)
    return build_declared_matrix("Orange table", grid, attributes, label, hints)

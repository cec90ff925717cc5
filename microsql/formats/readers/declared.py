"""What ARFF, C4.5 and Orange share: a row per sample, and a declaration of each column."""

from collections.abc import Sequence
from typing import NamedTuple

from microsql.data.ids import normalize_text
from microsql.errors import DataError
from microsql.formats import names
from microsql.formats.layout.covariates import find_covariates, select_probe_samples
from microsql.formats.matrix import Hints, Matrix, Sheet, build_named_columns
from microsql.formats.text.grid import Grid
from microsql.formats.text.numbers import is_missing
from microsql.words import format_examples


class Attribute(NamedTuple):
    name: str
    is_numeric: bool
    values: Sequence[str] = ()


def build_declared_matrix(
    format: str, grid: Grid, attributes: list[Attribute], label: int | None, hints: Hints
) -> Matrix:
    requested = {name.casefold() for name in hints.annotations}
    metadata = [n for n, one in enumerate(attributes) if not one.is_numeric or n == label]
    metadata += [n for n, name in enumerate(grid.header) if name.casefold() in requested]
    metadata += [0] * (grid.header[0] in names.ROW_ID)
    notes: list[str] = []
    levels = grid.numbers[select_probe_samples(range(len(grid.numbers)))].T
    covariates = find_covariates(grid.header, (), metadata, levels, hints, notes)
    metadata = sorted({*metadata, *covariates})
    measured = sorted(set(range(len(attributes))) - set(metadata))
    descriptive = {grid.header[column] for column in covariates}
    columns = build_named_columns((grid.header[column], grid.column(column)) for column in metadata)
    for column, found in zip(metadata, columns.values(), strict=True):
        _require_declared_values(attributes[column], found, grid)
    label_name = None if label is None else list(columns)[metadata.index(label)]
    excluded = {label_name, *descriptive}
    others = (name for name in columns if name not in excluded and name.casefold() not in requested)
    key = next((k for k in others if len({*columns[k]} - {None}) == len(columns[k]) > 2), None)
    samples, features = columns.pop(key) if key else None, [grid.header[n] for n in measured]
    values = grid.values(range(len(grid.numbers)), measured, transpose=False)
    sheet = Sheet(columns, label_name, descriptive)
    return Matrix(format, values, samples, features, sheet, notes=notes)


def _require_declared_values(attribute: Attribute, found: Sequence[str | None], grid: Grid) -> None:
    allowed = set(map(normalize_text, attribute.values))
    for number, value in zip(grid.line_numbers, found, strict=True) if allowed else ():
        if value and not is_missing(value) and not {normalize_text(value), f"{value}.0"} & allowed:
            raise DataError(
                f"Line {number} has {value!r} for {attribute.name!r}, which is declared as one of "
                f"{format_examples(attribute.values)}."
            )

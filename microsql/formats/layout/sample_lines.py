"""Which of a table's rows or columns are the samples, and what their ids are."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from microsql.arrays import Floats
from microsql.data import column_roles as roles
from microsql.data.column_profile import is_categorical
from microsql.errors import DataError
from microsql.formats import names
from microsql.formats.layout.header import fill_merged_cells
from microsql.formats.layout.measures import MEASURE, are_measures, choose_measure, split_measures
from microsql.formats.layout.table_layout import EDGE, TableLayout
from microsql.formats.text.grid import Cells

# STAR writes no header.
STAR_COLUMNS = ("unstranded", "stranded_first", "stranded_second")


class SampleLines(NamedTuple):
    """`ids` is None where the table has none. `metadata` are the columns about the genes."""

    positions: list[int]
    ids: Cells | None
    measure: str | None = None
    metadata: Sequence[int] = ()


def find_sample_rows(
    table: TableLayout, rows: list[int], ids: int | None, metadata: list[int], measured: list[int]
) -> SampleLines:
    columns = {n: table.column(n, rows) for n in metadata[:EDGE]}
    named = (cells for n, cells in columns.items() if table.header[n] in roles.SAMPLE_ID)
    own = None if ids is None else table.column(ids, rows)
    if not (given := own or next(named, None)):
        return SampleLines(rows, None)
    at = dict(zip(rows, _append_measures(given, list(columns.values())), strict=True))
    grid, has_classes = table.grid, _has_classes(given, columns.values())
    split = split_measures(at, lambda n: grid.numbers[n, measured], table, has_classes=has_classes)
    if not split:
        return SampleLines(rows, own)
    return SampleLines(list(split[1]), list(split[1].values()), split[0])


def find_sample_columns(
    table: TableLayout, ids: int | None, summaries: Mapping[int, str]
) -> SampleLines:
    metadata = [column for column in table.feature_metadata if column != ids]
    measured = sorted(set(table.numeric) - {*metadata, ids})
    header, notes = table.header, table.grid.notes
    if not measured:
        raise DataError("It has numbers about genes, but no column that is a sample.")

    def get_levels(column: int) -> Floats:
        return np.delete(table.grid.numbers[:, column], list(summaries))

    headings = [header[column] for column in measured]
    if not table.has_header:
        if len(measured) != len(STAR_COLUMNS) or "N_unmapped" not in summaries.values():
            return SampleLines(measured, None, metadata=metadata)
        headings = list(STAR_COLUMNS)
    if are_measures(headings) and len(set(headings)) == len(headings):
        columns = dict(zip(headings, measured, strict=True))
        measure = choose_measure({k: get_levels(n) for k, n in columns.items()}, table.hints, notes)
        return SampleLines([columns[measure]], None, measure, metadata)

    # A p-value is known for no sample by its name, but shows that its neighbour has a suffix.
    numeric = [n for n in table.numeric if n != ids and (n in measured or _is_suffixed(header[n]))]
    lines = list(table.rows(table.word_rows, numeric).values())
    texts = _append_measures([header[column] for column in numeric], lines)
    has_classes = _has_classes([header[column] for column in numeric], lines)
    at = dict(zip(numeric, texts, strict=True))
    if split := split_measures(at, get_levels, table, has_classes=has_classes):
        measure, samples = split
        stems = set(samples.values())
        rest = (n for n in {*metadata, *measured} if not any(s in at.get(n, "") for s in stems))
        return SampleLines(list(samples), list(samples.values()), measure, sorted(rest))
    return SampleLines(measured, _get_sample_ids(table, measured), metadata=metadata)


def _has_classes(ids: Sequence[str | None], lines: Iterable[Cells]) -> bool:
    """Beside ids that repeat, a line of a few words may as well name measures."""
    return len(set(ids)) == len(ids) and any(map(is_categorical, lines))


def _is_suffixed(name: str) -> bool:
    return name not in MEASURE and not roles.normalize_name(name).isalpha()


def _append_measures(ids: Sequence[str | None], lines: Sequence[Cells]) -> list[str]:
    """Ids that repeat, joined to the line beside them that tells them apart, or numbered."""
    if len(set(ids)) < len(ids):
        for cells in lines:
            if len(set(cells)) < len(ids) == len(set(zip(ids, cells, strict=True))):
                return [f"{name} {cell}" for name, cell in zip(ids, cells, strict=True)]
    return names.deduplicate_ids([name or "" for name in ids])


def _get_sample_ids(table: TableLayout, measured: list[int]) -> Cells:
    """The header, unless it names files or measures and a row below it names the samples."""
    header: Cells = [table.header[column] for column in measured]
    if header.count("") >= len(header) / 2:
        header = [*fill_merged_cells(table.header[column] for column in measured)]
    for name, cells in table.rows(table.metadata_rows[:EDGE], measured).items():
        if all(cells) and len(set(cells)) == len(cells):
            is_better = table.corner in names.FILE or len(set(header)) < len(header)
            is_listed = set(cells) <= set(table.hints.known_samples)
            if (name in roles.SAMPLE_ID and is_better) or (is_listed and len(set(header)) == 1):
                return cells
    return header

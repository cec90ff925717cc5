"""A plain table of either orientation, from text, a spreadsheet or a frame."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from microsql.data import column_roles as roles
from microsql.data.column_profile import is_categorical
from microsql.errors import DataError
from microsql.formats import names
from microsql.formats.layout.covariates import (
    find_covariates,
    find_homonymous_genes,
    select_probe_samples,
)
from microsql.formats.layout.long import read_long_table
from microsql.formats.layout.orientation import are_samples_in_rows
from microsql.formats.layout.protein_groups import read_protein_groups
from microsql.formats.layout.sample_lines import find_sample_columns, find_sample_rows
from microsql.formats.layout.table_layout import EDGE, TableLayout
from microsql.formats.matrix import Hints, Matrix, Sheet, SourceLocation
from microsql.formats.text.grid import Cells, Grid
from microsql.formats.text.numbers import NO_AMPLIFICATION, are_whole
from microsql.genes.identifiers import Genes
from microsql.genes.matching import match_genes
from microsql.words import format_examples

MAX_SUMMARY_COUNT = 20
LOCUS = roles.NamePattern(r"chr(om(osome)?)?|seqnames?|(chrom)?(start|end|stop)")


def read_table(grid: Grid, format: str, hints: Hints) -> Matrix:
    if not grid.numbers.size:
        raise DataError("The table has a header but no rows.")
    table = TableLayout(grid, hints)
    if not table.numeric:
        raise DataError("It has no column of numbers. Give a sample sheet as --labels.")
    matrix = read_protein_groups(table, format) or read_long_table(table, format)
    if not matrix:
        read = _read_samples_in_rows if are_samples_in_rows(table) else _read_samples_in_columns
        matrix = read(table, format)
    matrix.measure = matrix.measure or hints.default_measure
    matrix.has_non_detects = bool(grid.text["text"].str.contains(NO_AMPLIFICATION).any())
    return matrix


def _read_samples_in_rows(table: TableLayout, format: str) -> Matrix:
    ids, grid = _find_sample_id_column(table), table.grid
    headings = _find_heading_rows(table)
    totals = _find_summaries(table, [] if ids is None else [table.column(ids)], "row")
    rows = sorted(set(range(len(grid.numbers))) - {*headings, *totals})
    levels = grid.numbers[select_probe_samples(rows)].T
    fixed = table.fixed_columns
    genes = find_homonymous_genes(table.header, set(table.sample_metadata) - fixed, levels, fixed)
    known = sorted(set(table.sample_metadata) - genes - {ids})
    summaries = _find_summaries(table, [table.header], "column")
    # One word throughout, such as "failed", may be what is left of a gene.
    varied = [column for column in table.worded if len(set(table.column(column))) > 1]
    others = {*known, *summaries} | ({ids} if ids is not None else set())
    found = find_covariates(table.header, varied, others, levels, table.hints, grid.notes)
    metadata = sorted([*known, *found])
    measured = sorted(set(table.numeric) - {*others, *found})
    samples = find_sample_rows(table, rows, ids, known, measured)
    return Matrix(
        f"{format}, samples in rows",
        grid.values(samples.positions, measured, transpose=False),
        samples=samples.ids,
        features=[table.header[column] for column in measured] if table.has_header else None,
        sheet=Sheet(table.columns(metadata, samples.positions), None, set(table.columns(found))),
        feature_annotations=table.rows(headings, measured),
        notes=grid.notes,
        id_headings=[] if ids is None else [table.name(ids)],
        measure=samples.measure,
    )


def _read_samples_in_columns(table: TableLayout, format: str) -> Matrix:
    grid = table.grid
    table.rename_inner_columns()
    ids = _find_feature_id_column(table)
    features = [] if ids is None else table.column(ids)
    named = sorted({*table.worded[:3], *([] if ids is None else [ids])})
    summaries = _find_summaries(table, [table.column(n) for n in named], "row")
    samples = find_sample_columns(table, ids, summaries)
    measured = samples.positions
    levels = grid.numbers[:, select_probe_samples(measured)]
    attributes = _find_attribute_rows(table, ids)
    fixed = {*table.fixed_rows, *attributes}
    genes = find_homonymous_genes(features, set(table.metadata_rows) - fixed, levels, fixed)
    known = {*table.metadata_rows, *attributes} - genes
    others = {*known, *summaries}
    # The values of one sample show nothing about a line.
    candidates = features if measured[1:] else []
    found = find_covariates(candidates, table.word_rows, others, levels, table.hints, grid.notes)
    rows = sorted(set(range(len(grid.numbers))) - {*known, *found, *summaries})
    lines = table.rows(sorted([*known, *found]), measured)
    metadata = {name: cells for name, cells in lines.items() if any(cells)}
    descriptive = table.rows([*found, *attributes], [])
    location = SourceLocation(grid.line_numbers[rows], ids or 0, measured[0])
    return Matrix(
        f"{format}, samples in columns",
        grid.values(rows, measured, transpose=True),
        samples=samples.ids,
        features=None if ids is None else _get_feature_ids(table, ids, rows),
        sheet=Sheet(metadata, None, {name for name in descriptive if name not in roles.LABEL}),
        feature_annotations=table.columns(samples.metadata, rows),
        notes=grid.notes,
        id_headings=[] if ids is None else [table.name(ids)],
        measure=samples.measure,
        named_by_file=len(measured) == 1 and not samples.ids,
        location=location if ids is not None and len(measured) == 1 else None,
    )


def _find_sample_id_column(table: TableLayout) -> int | None:
    def rank(column: int) -> int:
        name, cells = table.header[column], table.column(column)
        n_distinct = len(set(cells))
        if name in roles.SAMPLE_ID:
            return 5 * (n_distinct > len(cells) / 2)
        if name in roles.LABEL or name in roles.LABEL_LIKE or is_categorical(cells):
            return 0
        if name in names.ROW_ID and table.has_header and n_distinct > len(cells) / 2:
            return 4 if name or column in table.worded else 2
        if n_distinct == len(cells):
            return 3 * (column in table.worded or name in roles.PATIENT)
        is_leading = column == table.first and column in table.worded and n_distinct > 1
        return is_leading and name not in roles.PATIENT

    best = max(table.sample_metadata[:EDGE], key=rank, default=None)
    if best is not None and rank(best):
        return best
    # Samples are often sorted by class, so a running number would pass for a perfect gene.
    first = table.grid.numbers[:, table.first]
    is_running = len(first) > 7 and are_whole(first) and np.all(np.diff(first) > 0)
    return table.first if is_running else None


def _find_feature_id_column(table: TableLayout) -> int | None:
    """The column that tells the rows apart. Names decide only among those that do."""
    candidates = table.feature_metadata[:EDGE]

    def score_column(column: int) -> tuple[int, ...]:
        name, cells = table.header[column], table.column(column)
        is_row_number = name in names.ROW_ID and column not in table.worded
        is_unsuitable = name in names.DESCRIPTION or (is_row_number and table.worded)
        is_id = column in table.worded or name not in names.FEATURE_METADATA
        return (
            _count_known_features(table, cells),
            is_id and len(set(cells)) > len(cells) / 2 and not is_unsuitable,
            not is_unsuitable,
            name not in names.FEATURE_METADATA,
            column == table.first or name in names.FEATURE_ID or name in names.PLAIN_ID,
            column in table.worded,
            not any(" " in (cell or "") for cell in cells[:EDGE]),
        )

    return max(candidates, key=score_column if candidates[1:] else int, default=None)


def _get_feature_ids(table: TableLayout, ids: int, rows: list[int]) -> Cells:
    """Regions that have no names are known by their place, as in chr1:100-200."""
    location = [column for column in table.feature_metadata[:EDGE] if table.header[column] in LOCUS]
    if ids not in location or len(location) != 3:
        return table.column(ids, rows)
    parts = zip(*(table.column(column, rows) for column in location), strict=True)
    return [f"{chromosome}:{start}-{end}" for chromosome, start, end in parts]


def _count_known_features(table: TableLayout, cells: Sequence[str | None]) -> int:
    if not table.known_features:
        return 0
    if n_exact := len(table.known_features.intersection(cells)):
        return n_exact
    words = [cell for cell in set(cells) if cell and not cell[0].isdigit()]
    return match_genes(Genes.from_ids(words), Genes.from_ids(table.known_features)).found_count


def _find_attribute_rows(table: TableLayout, ids: int | None) -> list[int]:
    """Rows about the samples that stand above the genes, named in another column than these."""
    if table.inner_header is not None:
        return list(range(table.inner_header + 1))
    if ids is None or ids == table.first or table.first not in table.worded:
        return []
    n_blank = next((row for row, name in enumerate(table.column(ids)[:EDGE]) if name), 0)
    return list(range(n_blank))


def _find_heading_rows(table: TableLayout) -> list[int]:
    """Lines of words below the header that belong to no sample, such as the genes' symbols."""
    ids = table.column(table.first)
    leading = (row for n, row in enumerate(table.word_rows) if row == n)
    rows = [row for row in leading if names.is_heading(ids[row] or "id")]
    if rows:
        listed = format_examples(table.grid.line_numbers[rows])
        table.grid.notes.append(f"Kept the words in line {listed} as feature annotations.")
    return rows


def _find_summaries(
    table: TableLayout, lines: Sequence[Sequence[str | None]], kind: str
) -> dict[int, str]:
    """The positions and names of totals and counters, which any of these lines may name."""
    found: dict[int, str] = {}
    for ids in lines:
        at = pl.Series(ids, dtype=pl.String).str.contains(names.SUMMARY).arg_true()
        if len(at) <= min(len(ids) / 2, MAX_SUMMARY_COUNT):
            found |= {n: str(ids[n]) for n in at if ids[n] not in table.hints.features}
    if listed := format_examples(found.values()):
        table.grid.notes.append(f"Set aside the summary {kind}(s) {listed}.")
    return found

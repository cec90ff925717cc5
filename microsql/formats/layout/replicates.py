"""Names that several columns or rows share: technical replicates of a sample, or a class."""

from collections import defaultdict

import numpy as np

from microsql.arrays import Floats
from microsql.data import column_roles as roles
from microsql.data.scale import infer_scale
from microsql.formats import names
from microsql.formats.matrix import Matrix
from microsql.formats.text.numbers import are_whole

MAX_REPLICATE_COUNT = 6
SAMPLED_FEATURE_COUNT = 1000
# Of the variance among all the samples, the share that is left among a sample's replicates.
REPLICATE_VARIANCE = 0.15


def resolve_repeated_ids(matrix: Matrix) -> None:
    """A few repeated ids are left as they are, to be refused by name."""
    columns = matrix.sheet.columns
    heading = next((name for name in columns if name in roles.SAMPLE_ID), None)
    ids = matrix.samples or (columns[heading] if heading else [])
    rows_of = defaultdict(list)
    for row, name in enumerate(ids):
        rows_of[name].append(row)
    sets = list(rows_of.values())
    if None in rows_of or len(sets) < 2 or sum(len(rows) > 1 for rows in sets) <= len(sets) / 2:
        return
    if _are_replicates(matrix, list(map(str, rows_of)), sets):
        if heading and not matrix.samples:
            del columns[heading]
        matrix.samples = ids
        _combine_replicates(matrix, sets)
    elif matrix.samples and min(map(len, sets)) > 2:
        columns["header"], matrix.samples = list(ids), None


def _are_replicates(matrix: Matrix, ids: list[str], sets: list[list[int]]) -> bool:
    """Two of three signs: they are near copies, their ids are a series, and there are many ids."""
    max_count = max(map(len, sets))
    if max_count > MAX_REPLICATE_COUNT:
        return False
    for name, cells in matrix.sheet.columns.items():
        is_label = name in roles.LABEL or name in roles.LABEL_LIKE
        if is_label and any(len({cells[row] for row in rows}) > 1 for rows in sets):
            return False
    values = matrix.values[:, :: 1 + matrix.values.shape[1] // SAMPLED_FEATURE_COUNT]
    values = values[:, ~np.isnan(values).any(axis=0)]
    if values.size and infer_scale(values) != "log":
        values = np.log1p(np.abs(values))
    left = sum(np.var(values[rows], axis=0).sum() * len(rows) for rows in sets)
    are_near = left < REPLICATE_VARIANCE * np.var(values, axis=0).sum() * len(values)
    is_series = len(set(map(names.get_stem, ids))) <= 1 + len(ids) // 5
    return sum((bool(are_near), is_series and max_count > 2, max_count < len(sets))) > 1


def _combine_replicates(matrix: Matrix, sets: list[list[int]]) -> None:
    """Reads add up, and stay counts."""
    are_counts = are_whole(matrix.values) and infer_scale(matrix.values) == "counts"
    n_lines = len(matrix.values)

    def combine_replicates(values: Floats) -> Floats:
        with np.errstate(invalid="ignore"):
            means = np.nansum(values, axis=0) / (~np.isnan(values)).sum(axis=0)
        return values.sum(axis=0) if are_counts else means

    values = np.array([combine_replicates(matrix.values[rows]) for rows in sets])
    matrix.keep_samples([rows[0] for rows in sets])
    matrix.values = values
    matrix.notes.append(
        f"{n_lines:,} technical replicates share {len(sets):,} sample ids, and were "
        f"{'added up' if are_counts else 'averaged'}."
    )

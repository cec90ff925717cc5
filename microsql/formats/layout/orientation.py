"""Whether a table's samples are its rows or its columns."""

from collections.abc import Sequence

from microsql.data import column_roles as roles
from microsql.data.column_profile import Texts, is_categorical
from microsql.data.labelling.class_detection import describe_classes
from microsql.errors import AmbiguousError
from microsql.formats import names
from microsql.formats.layout.measures import are_measures
from microsql.formats.layout.table_layout import EDGE, TableLayout
from microsql.formats.matrix import Columns, Hints


def are_samples_in_rows(table: TableLayout) -> bool:
    """Weighs the clues, which are positive for rows and negative for columns."""
    hints, header = table.hints, table.header[table.first :]
    if hints.samples_in:
        return hints.samples_in == "rows"
    metadata = sorted({*table.sample_metadata[:EDGE], *[table.first] * table.starts_with_ids})
    columns, rows = table.columns(metadata), table.rows(table.metadata_rows, table.numeric)
    n_rows, n_columns = len(table.grid.numbers) - len(rows), len(set(table.numeric) - {*metadata})
    known = _score_known_ids(header, columns, rows, hints)
    if not known and hints.n_samples and n_rows != n_columns:
        known = (hints.n_samples == n_rows) - (hints.n_samples == n_columns)
    if not known and not table.has_header and any(map(is_categorical, columns.values())):
        return True
    first = next((cells for cells in columns.values() if len(set(cells)) > len(cells) / 2), [])
    corners = (*header[:2], header[-1])
    by_ids = _score_sample_ids(first) - _score_sample_ids(header)
    by_corner = int(any(name in roles.SAMPLE_ID or name in roles.PATIENT for name in corners))
    by_corner -= any(name in names.FEATURE_ID for name in corners)
    # The corner may name the other axis: Xena heads its column of genes with "sample".
    is_outweighed = abs(by_ids) > 1 or by_ids * (n_columns - n_rows) > 0
    if by_corner * by_ids < 0 and is_outweighed and not any(map(is_categorical, columns.values())):
        by_corner = 0
    evidence = [
        10 * known,
        _score_labels(columns, hints) - _score_labels(rows, hints, in_rows=True),
        2 * by_corner,
        -2 * any(name in names.FEATURE_METADATA for name in columns),
        -3 * (table.inner_header is not None or any(name in roles.SAMPLE_ID for name in rows)),
        -3 * (n_rows > n_columns and are_measures([table.header[n] for n in table.numeric[:EDGE]])),
        -(n_columns == 1 < n_rows),
        (by_ids > 0) - (by_ids < 0),
        (n_columns >= max(50, 3 * n_rows)) - (n_rows >= max(50, 3 * n_columns)),
    ]
    if sum(evidence):
        return sum(evidence) > 0
    if not any(map(is_categorical, [*columns.values(), *rows.values()])):
        advice = "It has no labels either way; give a sample sheet with --labels."
    else:
        advice = f"Possible labels: {describe_classes(columns | rows)}"
    raise AmbiguousError(
        f"Cannot tell whether the samples are its {n_rows:,} rows or its {n_columns:,} columns. "
        f"Say which with --samples-in rows or --samples-in columns. {advice}",
        "samples_in",
        ["rows", "columns"],
    )


def _score_sample_ids(ids: Texts) -> int:
    are_accessions = names.compute_match_proportion(names.SAMPLE_ACCESSION, ids) > 0.5
    return 2 * are_accessions - names.are_gene_ids(ids)


def _score_known_ids(header: Sequence[str], columns: Columns, rows: Columns, hints: Hints) -> int:
    """Which side has the ids of the sample sheet, or of the features that the caller expects."""
    expected, listed = (
        set(hints.known_features),
        set(map(roles.normalize_name, hints.known_samples)),
    )
    in_column = max((len(expected.intersection(ids)) for ids in columns.values()), default=0)
    if difference := len(expected.intersection(header)) - in_column:
        return 1 if difference > 0 else -1

    def compute_overlap(ids: Texts) -> float:
        sampled = ids[:: 1 + len(ids) // names.SAMPLED_ID_COUNT]
        return sum(roles.normalize_name(n) in listed for n in set(sampled) if n) / len(sampled)

    by_row = max(map(compute_overlap, (header, *rows.values())))
    by_column = max(map(compute_overlap, columns.values()), default=0)
    return (by_column > by_row) - (by_column < by_row) if max(by_row, by_column) > 0.3 else 0


def _score_labels(lines: Columns, hints: Hints, in_rows: bool = False) -> int:
    requested = set(map(roles.normalize_name, hints.annotations))
    weights = [0]
    for name, cells in lines.items():
        is_named = roles.normalize_name(name) in requested
        if name in hints.sample_annotations or (is_named and is_categorical(cells)):
            weights.append(4)
        elif name in roles.LABEL or is_categorical(cells):
            # Genes have classes too, such as their biotype, but a row of words is seldom theirs.
            weights.append(3 if name in roles.LABEL or in_rows else 1)
    return max(weights)

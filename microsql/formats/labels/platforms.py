"""Adding feature annotations, such as gene symbols, from a platform table or any other table."""

from collections.abc import Iterable
from dataclasses import replace

from microsql.data.column_roles import NamePattern
from microsql.data.dataset import Dataset
from microsql.data.ids import strip_copy_suffix
from microsql.errors import DataError, make_unknown_name_error
from microsql.formats.labels.sheets import demote_header
from microsql.formats.matrix import Columns, Sheet, as_annotations
from microsql.genes.identifiers import SYMBOL_HEADING, Genes
from microsql.genes.matching import GeneMatch, match_genes
from microsql.messages.genes import format_rule_counts
from microsql.words import format_examples

SYMBOL = NamePattern(SYMBOL_HEADING)


def with_platform(dataset: Dataset, sheet: Sheet, symbol: str | None, notes: list[str]) -> Dataset:
    """Joins on the column that has most of the feature ids. Gene symbols become `symbol`."""
    ids = list(map(strip_copy_suffix, dataset.features))
    columns = sheet.columns
    if not set(ids).isdisjoint(columns):
        columns = demote_header(columns)
    genes = Genes(ids, dataset.feature_annotations)
    id_column = _find_gene_column(columns, genes)
    if id_column is None:
        listed = format_examples(next(iter(columns.values())), 3)
        raise DataError(
            f"The table has none of the feature ids. The data set has {format_examples(ids, 3)}; "
            f"the table has {listed}."
        )
    rows_by_id: dict[str, list[int]] = {}
    for row, name in enumerate(columns.pop(id_column)):
        rows_by_id.setdefault(name or "", []).append(row)
    match, row_lists = _match_cells(genes, rows_by_id), list(rows_by_id.values())
    found = [row_lists[index] if index >= 0 else [] for index in match.indices.tolist()]
    if symbols := _find_symbol_column(columns, symbol):
        columns["symbol"] = columns.pop(symbols)
    else:
        notes.append("No column is called a gene symbol. Name one with --symbol.")
    # An id on several rows keeps every value, joined as GEO joins them.
    added: Columns = {
        name: [
            " /// ".join(dict.fromkeys(filter(None, (cells[row] for row in rows))))
            for rows in found
        ]
        for name, cells in columns.items()
    }
    rules = "" if match.is_exact else f" ({format_rule_counts(match.rule_counts)})"
    notes.append(
        f"Matched {match.found_count:,} of {len(ids):,} features to the column "
        f"{id_column!r}{rules}."
    )
    annotations = {**dataset.feature_annotations, **as_annotations(added)}
    return replace(dataset, feature_annotations=annotations)


def _find_gene_column(columns: Columns, genes: Genes) -> str | None:
    """The column with most of the ids. The matcher is used if none has half of them verbatim."""
    ids = set(genes.features)
    counts = {name: len(ids.intersection(cells)) for name, cells in columns.items()}
    if max(counts.values()) < len(ids) / 2:
        counts = {name: _match_cells(genes, cells).found_count for name, cells in columns.items()}
    best = max(counts, key=counts.__getitem__)
    return best if counts[best] else None


def _match_cells(genes: Genes, cells: Iterable[str | None]) -> GeneMatch:
    return match_genes(genes, Genes.from_ids(dict.fromkeys(cell or "" for cell in cells)), "m:1")


def _find_symbol_column(columns: Columns, requested: str | None) -> str | None:
    if requested and requested not in columns:
        raise make_unknown_name_error("column", requested, columns)
    candidates = sorted(
        (name for name in columns if name in SYMBOL), key=lambda n: "name" in n.lower()
    )
    return requested or next(iter(candidates or (columns if len(columns) == 1 else ())), None)

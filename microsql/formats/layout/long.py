"""Long tables, with a line for each sample and gene, as qPCR instruments and SQL queries give."""

import re
from itertools import combinations, compress, product

import numpy as np
import polars as pl

from microsql.arrays import Floats, Ints
from microsql.data import column_roles as roles
from microsql.data.assays import UNMEASURED, UNMEASURED_SEPARATOR
from microsql.data.column_roles import NamePattern
from microsql.formats import names
from microsql.formats.layout import measures
from microsql.formats.layout.table_layout import TableLayout
from microsql.formats.limits import MAX_LONG_WIDTH, check_shape
from microsql.formats.matrix import Matrix, Sheet, build_named_columns
from microsql.formats.text.grid import Cells
from microsql.words import format_examples

GENE = NamePattern(
    rf"{names.FEATURE_ID.pattern}|(target|detector|assay|primer|analyte|marker)(name|id)?|variable"
)
SAMPLE = NamePattern(f"{roles.SAMPLE_ID.pattern}|{roles.PATIENT.pattern}")
NUMERIC_KEY = NamePattern(f"{GENE.pattern}|{SAMPLE.pattern}|{names.ROW_ID.pattern}")
POSITION = NamePattern(r"well(position|id|no|number)?|pos(ition)?|(tech(nical)?)?rep(licate)?\w*")
# By a column's name, the values that mark a well as omitted, or as a standard or control.
EXCLUDED_WELL = {
    NamePattern(r"omit(ted)?|excluded?"): r"(?i)^(t(rue)?|y(es)?|1|x|wahr|vrai|omit\w*)$",
    NamePattern(r"included?"): r"(?i)^(f(alse)?|no?|0|falsch|faux)$",
    NamePattern(r"task|content"): r"(?i)^(ntc|nrt|standard|std|(neg|pos) ctrl)\b",
}
MAX_REPLICATE_COUNT = 6
# Without names to go by, a smaller cross may be a study's design, such as patients by visits.
MIN_UNNAMED_GENE_COUNT = 20


class Key:
    """A column whose values repeat. `codes` number them in order, with -1 for none."""

    def __init__(self, name: str, cells: pl.Series) -> None:
        self.name, self.cells = name, cells
        levels = cells.drop_nulls().unique(maintain_order=True)
        self.levels: list[str] = levels.to_list()
        codes = cells.cast(pl.Enum(levels)).to_physical()
        self.codes: Ints = codes.cast(pl.Int64).fill_null(-1).to_numpy()

    def count_pairs(self, other: "Key") -> int:
        return pl.Series(self.codes * (len(other.levels) + 1) + other.codes).n_unique()

    def is_determinant_of(self, cells: pl.Series) -> bool:
        """Whether each of the key's values goes with one value of these cells."""
        pairs = pl.DataFrame({"code": self.codes, "cell": cells}).filter(pl.col("code") >= 0)
        return pairs.n_unique() == len(self.levels)

    def get_first_cells(self, cells: pl.Series) -> list[str | None]:
        rows = np.flatnonzero(self.codes >= 0)
        return cells.gather(rows[np.unique(self.codes[rows], return_index=True)[1]]).to_list()


def read_long_table(table: TableLayout, format: str) -> Matrix | None:
    """None unless two columns cross, and the numbers beside them are measures of each pair."""
    grid, notes = table.grid, table.grid.notes
    keys = _find_keys(table) if can_be_long(table) else {}
    if not keys or not (pair := _find_key_pair(table, keys)):
        return None
    sample, gene = (keys.pop(column) for column in _order_keys(table, keys, *pair))
    if (is_excluded := _find_excluded_lines(table, sample)).any():
        notes.append(f"Left out {is_excluded.sum():,} omitted, control or total line(s).")
        sample = Key(sample.name, sample.cells.set(is_excluded, None))
    if counters := [name for name in gene.levels if re.match(names.SUMMARY, name)]:
        notes.append(f"Set aside the summary row(s) {format_examples(counters)}.")
        gene = Key(gene.name, gene.cells.set(gene.cells.is_in(counters), None))
    named, sample = sample, _split_replicates(sample, gene, list(keys.values()))
    metadata: dict[Key, list[tuple[str, Cells]]] = {sample: [], gene: []}
    if named is not sample:
        metadata[sample].append((named.name, sample.get_first_cells(named.cells)))
    # With one sample, every column goes with the gene.
    columns, both = {}, (gene, sample) if len(sample.levels) > 1 else (sample,)
    for column in sorted({*table.worded, *table.numeric} - set(pair)):
        name, is_numeric = table.name(column), column in table.numeric
        if any(name in heading for heading in EXCLUDED_WELL):
            continue
        cells = pl.Series(grid.numbers[:, column]) if is_numeric else grid.series(column)
        key = next((key for key in both if key.is_determinant_of(cells)), None)
        if key and not (is_numeric and name in measures.NORMALIZED_PROTEIN):
            metadata[key].append((name, key.get_first_cells(grid.series(column))))
        elif is_numeric and _can_be_measure(table, column):
            columns[name] = column
    if not columns:
        return None
    levels = {name: grid.numbers[:, column] for name, column in columns.items()}
    measure, *others = levels
    measure = measures.choose_measure(levels, table.hints, notes) if others else measure
    rows = np.flatnonzero((sample.codes >= 0) & (gene.codes >= 0))
    numbers = grid.values(rows, [columns[measure]], transpose=False).ravel()
    values, unmeasured = _pivot_values(numbers, sample, gene, rows, notes)
    metadata[sample] += [(UNMEASURED, unmeasured)] * any(unmeasured)
    sheet = Sheet(build_named_columns(metadata[sample]))
    sheet.tentative = {name for name in sheet.columns if name not in roles.LABEL}
    format, ids = f"{format}, a line for each sample and gene", dict(enumerate(sample.levels))
    matrix = Matrix(format, values, sample.levels, gene.levels, sheet, notes=notes, measure=measure)
    matrix.feature_annotations = build_named_columns(metadata[gene])
    matrix.id_headings = [sample.name, gene.name]
    if split := measures.split_measures(ids, values.__getitem__, table, has_classes=True):
        matrix.keep_samples(list(split[1]))
        matrix.measure, matrix.samples = split[0], list(split[1].values())
    return matrix


def can_be_long(table: TableLayout) -> bool:
    """Whether it is narrow, with two columns of ids and a measure. A few lines show that."""
    headings = [table.name(column) for column in table.numeric[:MAX_LONG_WIDTH]]
    id_count = len(table.worded) + sum(name in NUMERIC_KEY for name in headings)
    has_measure = len(headings) <= 4 or any(name in measures.MEASURE for name in headings)
    return len(table.header) <= MAX_LONG_WIDTH and id_count > 1 and has_measure


def _find_excluded_lines(table: TableLayout, sample: Key) -> pl.Series:
    is_excluded = sample.cells.str.contains(names.SUMMARY).fill_null(False)
    for (heading, marks), (column, name) in product(EXCLUDED_WELL.items(), enumerate(table.header)):
        if name in heading:
            is_excluded |= table.grid.series(column).str.contains(marks).fill_null(False)
    return is_excluded


def _can_be_measure(table: TableLayout, column: int) -> bool:
    is_id = table.has_header and table.header[column] in names.ROW_ID
    return not is_id and table.header[column] not in POSITION


def _find_keys(table: TableLayout) -> dict[int, Key]:
    keys = {}
    for column in sorted([*table.worded, *table.numeric]):
        name = table.name(column)
        is_about_wells = any(name in heading for heading in (POSITION, *EXCLUDED_WELL))
        if (column in table.worded or name in NUMERIC_KEY) and not is_about_wells:
            cells = table.grid.series(column)
            is_repeated = 1 < cells.drop_nulls().n_unique() <= len(cells) / 2
            if is_repeated or name in GENE or name in SAMPLE:
                keys[column] = Key(name, cells)
    return keys


def _find_key_pair(table: TableLayout, keys: dict[int, Key]) -> tuple[int, int] | None:
    """The pair of columns that best tells the lines apart."""
    n_rows = len(table.grid.numbers)
    values = [table.name(n) for n in table.numeric if n not in keys and _can_be_measure(table, n)]
    has_named_measure = any(name in measures.MEASURE for name in values)
    # A table of samples, whose lines have ids of their own, may have a column called gene.
    has_ids = any(table.grid.series(column).n_unique() == n_rows for column in table.worded[:2])
    scores = {}
    for (i, a), (j, b) in combinations(keys.items(), 2):
        is_gene_named = a.name in GENE or b.name in GENE
        n_named = is_gene_named + (a.name in SAMPLE or b.name in SAMPLE)
        low, high = sorted((len(a.levels), len(b.levels)))
        has_measure = len(values) == 1 or has_named_measure or (n_named == 2 and not has_ids)
        if not (has_measure and (is_gene_named or high >= MIN_UNNAMED_GENE_COUNT)):
            continue
        n_pairs = a.count_pairs(b)
        is_full = n_pairs >= high * max(low / 4, 1 if low == 1 and n_named == 2 else 1.5)
        # Where the headings name both keys and a measure, most pairs may be absent.
        is_full |= n_named == 2 and high < n_rows and has_named_measure
        if low and is_full and n_pairs * MAX_REPLICATE_COUNT >= n_rows:
            scores[i, j] = n_pairs * (1 + n_named) ** 2, "OlinkID" not in (a.name, b.name)
    return max(scores, key=scores.__getitem__, default=None)


def _order_keys(table: TableLayout, keys: dict[int, Key], a: int, b: int) -> tuple[int, int]:
    def score_gene_key(key: Key) -> tuple[int, ...]:
        return (
            not table.known_features.isdisjoint(key.levels),
            len(key.levels) > 1,
            (key.name in GENE) - (key.name in SAMPLE),
            set(key.levels).isdisjoint(table.hints.known_samples),
            names.are_gene_ids(key.levels),
            len(key.levels),
        )

    return (a, b) if score_gene_key(keys[a]) <= score_gene_key(keys[b]) else (b, a)


def _split_replicates(sample: Key, gene: Key, others: list[Key]) -> Key:
    """Lines of one sample and gene are replicates, unless another column, such as the visit or
    the measure, divides them. It then becomes a part of the sample's id."""
    n_pairs = sample.count_pairs(gene)
    for other in others if n_pairs < len(sample.codes) else ():
        if other.name not in roles.NUISANCE and not sample.is_determinant_of(other.cells):
            joined = Key(sample.name, sample.cells + " " + other.cells)
            n_joined = joined.count_pairs(gene)
            if n_joined > n_pairs and n_joined >= 0.9 * len(joined.levels) * len(gene.levels):
                return joined
    return sample


def _pivot_values(
    numbers: Floats, sample: Key, gene: Key, rows: Ints, notes: list[str]
) -> tuple[Floats, Cells]:
    """The mean of each pair's lines, and for each sample the genes that have no line."""
    shape = len(sample.levels), len(gene.levels)
    check_shape(*shape)
    cells, size = sample.codes[rows] * shape[1] + gene.codes[rows], shape[0] * shape[1]
    n_lines = np.bincount(cells, minlength=size)
    if n_repeated := np.count_nonzero(n_lines > 1):
        notes.append(f"Averaged the replicate lines of {n_repeated:,} pair(s) of sample and gene.")
    if n_absent := np.count_nonzero(n_lines == 0):
        notes.append(f"{n_absent:,} pair(s) of sample and gene have no line, and so are missing.")
    is_present = ~np.isnan(numbers)
    totals = np.bincount(cells[is_present], numbers[is_present], size)
    with np.errstate(invalid="ignore"):
        means = totals / np.bincount(cells[is_present], minlength=size)
    absent = (compress(gene.levels, row) for row in (n_lines == 0).reshape(shape))
    return means.reshape(shape), [UNMEASURED_SEPARATOR.join(genes) or None for genes in absent]

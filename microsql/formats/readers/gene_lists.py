"""Files of gene lists: GMT, GMX, one list a column, or a table with a column of genes.

A file is read once, and its layout is judged by which cells are genes of a given data set.
"""

import csv
import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import dropwhile, islice, zip_longest
from os import PathLike
from pathlib import Path

from microsql.data.column_roles import NamePattern
from microsql.errors import DataError, SettingError
from microsql.formats import names
from microsql.formats.readers import excel
from microsql.formats.text.files import decompress_to_file, read_first_bytes
from microsql.formats.text.lines import TextFile
from microsql.formats.text.records import split_cells
from microsql.genes.gene_sets import GeneSets
from microsql.genes.identifiers import Genes
from microsql.genes.lists import FoundGenes, GeneLists, find_genes

Rows = Sequence[Sequence[str]]
TextColumns = dict[str, list[str]]

UNNAMED_LIST, UNNAMED_SETS = "the list", "the lists"
MAX_CELL_COUNT = 10_000_000
SAMPLED_ROW_COUNT = SAMPLED_COLUMN_COUNT = 40
MIN_RELATIVE_MATCH_RATE = 0.3
"""A column with fewer genes per cell, relative to the best column, matched by accident."""
LIST_FILE = re.compile(r"(?i)\.(txt|[ct]sv|list|grp|gm[tx]|xlsx?)(\.(gz|bz2|xz))?$")
NUMBER = re.compile(r"[-+\u2212<]?\d*[.,]?\d+([eE][-+]?\d+)?$")
NO_DESCRIPTION = re.compile(r"(?i)(n/?a|null|none|https?://.*)?$")
GENE_HEADING = NamePattern(f"{names.FEATURE_ID.pattern}|.*(symbol|gene)s?|id|x")
SET_HEADING = NamePattern(r"(gene)?set(name|id)?|gsname|signature|term|module")
WEIGHT_HEADING = NamePattern(r".*(weight|coef|hazardratio).*|beta|sign|direction|hr|correlation")


@dataclass(frozen=True)
class GeneListFile:
    name: str
    """The file's name, without its directory."""
    rows: Rows

    @cached_property
    def digest(self) -> str:
        """SHA-256 of the cells."""
        return hashlib.sha256("\n".join(map("\t".join, self.rows)).encode()).hexdigest()

    def parse_lists(self, genes: Genes) -> GeneLists:
        """Each list's distinct ids, by the layout that fits the features `genes`."""
        lists = self._parse_cells(genes)
        return {name: list(dict.fromkeys(filter(None, ids))) for name, ids in lists.items()}

    def parse_sets(self, genes: Genes) -> GeneSets:
        """The same as a matrix, which is faster for thousands of lists."""
        return GeneSets.from_lists(self._parse_cells(genes))

    def _parse_cells(self, genes: Genes) -> TextColumns:
        lists = self._parse_set_rows(genes) or self._parse_set_columns(genes)
        if not any(map(any, lists.values())):
            raise DataError(
                f"{self.name} has no genes. Give one a line, or a GMT file: a name, a description "
                "and the genes on each line, with tabs between."
            )
        return lists

    def parse_table(self, genes: Genes) -> tuple[str, TextColumns]:
        """The heading of the column that matches the features `genes` best, and every column."""
        columns = self._split_columns(genes)
        return _select_id_column(_match_columns(columns, genes)), columns

    def is_matrix(self, genes: Genes) -> bool:
        """Whether it has measurements, or is in a format that only the other readers know."""
        if max(map(len, self.rows)) == 1 or self._parse_set_rows(genes):
            return False
        columns = self._split_columns(genes)
        matched = {name: one for name, one in _match_columns(columns, genes).items() if one.columns}
        ids = [name for name, one in matched.items() if any(map(str.isdigit, one.columns_by_gene))]
        numeric = [name for name in columns if name not in ids and _is_numeric(columns[name])]
        facts = (names.FEATURE_METADATA, names.STATISTIC, names.FEATURE_ID, names.ROW_ID)
        return not matched or not (
            any(name in WEIGHT_HEADING for name in numeric)
            or all(any(name in kind for kind in facts) for name in numeric)
        )

    def _has_suffix(self, suffix: str) -> bool:
        return suffix in Path(self.name.lower()).suffixes

    def _parse_set_rows(self, genes: Genes) -> TextColumns:
        """A list for each row, or none if the rows are not lists."""
        is_gmt = self._has_suffix(".gmt") or self.name == UNNAMED_SETS
        start = 2 if is_gmt else _find_first_gene_column(self.rows, genes)
        if not start:
            return {}
        titles = names.deduplicate_ids([row[0] for row in self.rows])
        return {title: list(row[start:]) for title, row in zip(titles, self.rows, strict=True)}

    def _parse_set_columns(self, genes: Genes) -> TextColumns:
        stem = self.name.partition(".")[0] or self.name
        if len(self.rows) == 1 and not self._has_suffix(".gmx"):
            return {stem: re.findall(r"""[^\s,;"']+""", " ".join(self.rows[0]))}
        columns = self._split_columns(genes)
        top = [cell for cells in columns.values() for cell in cells[:1]]
        if self._has_suffix(".gmx"):
            start = int(not find_genes(genes, {"": top})[""].columns)
            return {name: cells[start:] for name, cells in columns.items()}
        if len(columns) == 1:
            return {stem: next(iter(columns.values()))}
        found = _match_columns(columns, genes)
        best = _select_id_column(found)
        if best not in names.FEATURE_ID and _are_different_lists(columns, found, best):
            start = int(all(NO_DESCRIPTION.match(cell) or " " in cell for cell in top))
            return {
                name: cells[start:]
                for name, cells in columns.items()
                if _is_numeric(columns[best]) or not _is_numeric(cells)
            }
        titles = [name for name in columns if name != best and name in SET_HEADING]
        if len(columns) == 2:
            titles += [name for name in columns if name.lower() == "pathway"]
        lists: TextColumns = {}
        for row, gene in enumerate(columns[best]):
            lists.setdefault((titles and columns[titles[0]][row]) or stem, []).append(gene)
        return lists

    def _split_columns(self, genes: Genes) -> TextColumns:
        """The cells by heading. Without a header, the columns are numbered."""
        rows = list(dropwhile(lambda row: sum(map(bool, row)) < 2, self.rows))
        # A published table has a title above it. A list may have a remark beside one gene.
        first, *rest = rows if 2 * len(rows) > len(self.rows) else self.rows
        if {len(row) for row in rest} == {len(first) + 1}:
            first = ["", *first]  # R writes no heading above its row names.
        has_genes = bool(find_genes(genes, {"": first})[""].columns)
        is_header = (
            self._has_suffix(".gmx")
            or any(cell in names.FEATURE_ID for cell in first)
            or (len(first) == 1 and first[0] in GENE_HEADING and not has_genes)
            or (len(first) > 1 and not has_genes and not any(map(NUMBER.match, first)))
        )
        columns = list(zip_longest(*([] if is_header else [[]]), first, *rest, fillvalue=""))
        headings = [heading or f"column {j}" for j, (heading, *_) in enumerate(columns, 1)]
        pairs = zip(names.deduplicate_ids(headings), columns, strict=True)
        return {name: list(cells[1:]) for name, cells in pairs if any(cells[1:])} or {"": []}


def read_gene_list_file(source: object, max_row_count: int | None = None) -> GeneListFile:
    """Read text (compressed or not) or an Excel file; or take ids, or lists of ids by name."""
    if isinstance(source, Mapping) and all(
        isinstance(one, list | tuple | set) for one in source.values()
    ):
        rows = [[str(name), "", *sorted(map(str, ids))] for name, ids in source.items()]
        return GeneListFile(UNNAMED_SETS, rows)
    if not isinstance(source, str | PathLike):
        ids = sorted(set(map(str, source))) if isinstance(source, Iterable) else []
        if not ids:
            raise SettingError(f"Expected a file, or the ids of some genes; got {source!r}.")
        return GeneListFile(UNNAMED_LIST, [["gene"], *([gene] for gene in ids)])
    path = Path(source).expanduser()
    if not path.is_file():
        raise DataError(f"There is no file {path} to take genes from.")
    with decompress_to_file(path) as plain:
        rows, cell_count = [], 0
        for row in islice(_iter_rows(plain, ".gmt" in path.name.lower()), max_row_count):
            rows += [row] * any(row)
            if (cell_count := cell_count + len(row)) > MAX_CELL_COUNT:
                raise DataError(f"It has over {MAX_CELL_COUNT:,} cells, the limit for gene lists.")
    if not rows:
        raise DataError(f"{path} has no genes.")
    return GeneListFile(path.name, rows)


def is_gene_list_file(path: Path, genes: Genes) -> bool:
    """Whether `path` has lists of the features `genes`, and not their measurements."""
    if not (path.is_file() and LIST_FILE.search(path.name)):
        return False
    return not read_gene_list_file(path, SAMPLED_ROW_COUNT).is_matrix(genes)


def _iter_rows(path: Path, is_gmt: bool) -> Iterable[list[str]]:
    if read_first_bytes(path).startswith(excel.SIGNATURES):
        yield from (split_cells(row) for _, row in excel.read_worksheet_records(path, None, []))
        return
    text = TextFile(path)
    head = [line for line in text.head if not line.startswith("#")]
    # Rows of lists differ in length, so the delimiter is the first mark that half of them have.
    marks = (mark for mark in "\t;," if 2 * sum(mark in line for line in head) >= len(head))
    first = (mark for mark in "\t;," if head and mark in head[0] and " " not in head[0])
    delimiter = "\t" if is_gmt else next(marks, next(first, "\t"))
    lines = (line for _, line in text.iter_lines() if not line.lstrip().startswith("#"))
    try:
        for line in lines:
            cells = line.split(delimiter)
            if '"' in line:
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            yield list(map(str.strip, cells))
    except csv.Error as error:
        raise DataError(f"It is not a table of text: {error}.") from None


def _find_first_gene_column(rows: Rows, genes: Genes) -> int | None:
    """Where the genes start if each row is a named list: 2 after a description, or else 1."""
    rows = [row[:SAMPLED_COLUMN_COUNT] for row in rows[:SAMPLED_ROW_COUNT]]
    if len(rows[0]) < 3:
        return None
    cells = [cell for row in rows for cell in row if cell]
    columns = find_genes(genes, {"": list(dict.fromkeys(cells))})[""].columns_by_gene
    has_names, has_descriptions = (
        2 * sum(row[j] in columns for row in rows if j < len(row)) < len(rows) for j in (0, 1)
    )
    # The symbol and the accessions in a row of a table are one gene.
    counts = [len({columns[cell][0] for cell in row[1:] if cell in columns}) for row in rows]
    # A matrix can have genes in its header, and in no other row.
    has_sets = counts[0] > 0 and (any(counts[1:]) or len(rows) == 1)
    has_sets &= 2 * sum(count > 1 for count in counts) > sum(map(bool, counts))
    if all(len(row) > 1 and NO_DESCRIPTION.match(row[1]) for row in rows) and max(counts) > 1:
        return 2
    widths = {len(row) for row in rows}
    is_ragged = len(widths) > 2 and max(widths) > len(rows[0])
    if (has_sets or is_ragged) and (has_names or has_descriptions):
        return 2 if not any(row[1] in columns for row in rows if len(row) > 1) else 1
    return None


def _match_columns(columns: TextColumns, genes: Genes) -> dict[str, FoundGenes]:
    """Each by itself, as whether numbers are Entrez ids is judged by the whole column."""
    return {
        name: find_genes(genes, {name: list(dict.fromkeys(filter(None, cells)))})[name]
        for name, cells in islice(columns.items(), SAMPLED_COLUMN_COUNT)
    }


def _select_id_column(found: dict[str, FoundGenes]) -> str:
    def rank_column(name: str) -> tuple[int, ...]:
        match = found[name].match
        return match.found_count, match.rule_counts.get("exact", 0), name in GENE_HEADING

    return max(found, key=rank_column)


def _are_different_lists(columns: TextColumns, found: dict[str, FoundGenes], best: str) -> bool:
    """Whether another column has genes too, and not the same as `best` has in each row."""
    own = found[best].columns_by_gene
    rates = {
        name: one.match.found_count / max(sum(map(bool, columns[name])), 1)
        for name, one in found.items()
    }
    for name, other in found.items():
        if other.match.found_count < 2 or rates[name] < MIN_RELATIVE_MATCH_RATE * rates[best]:
            continue
        agreements = [
            not set(own[first]).isdisjoint(other.columns_by_gene[second])
            for first, second in zip(columns[best], columns[name], strict=True)
            if first in own and second in other.columns_by_gene
        ]
        is_comparable = _is_numeric(columns[name]) == _is_numeric(columns[best])
        if is_comparable and 2 * sum(agreements) < len(agreements):
            return True
    return False


def _is_numeric(cells: Sequence[str]) -> bool:
    return names.compute_match_proportion(NUMBER, list(filter(None, cells))) > 0.5

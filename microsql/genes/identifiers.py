"""What identifies the features of a data set: their ids, the parts of those, and id columns."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import msgspec
import numpy as np
import polars as pl

from microsql.arrays import Ints
from microsql.errors import DataError
from microsql.genes.controls import CODE_CLASS_HEADINGS, CONTROL_CODE_CLASS, is_control
from microsql.genes.id_columns import IdColumn, IdKind, compute_match_proportion
from microsql.genes.rules import ENSEMBL_GENE, NUMBER, Rule, normalize_heading
from microsql.genes.table import EMPTY_TABLE, GeneTable, load_gene_table

SYMBOL_HEADING = r"(gene|hugo|hgnc|mgi|approved)*symbols?|(external)?genename|ilmngene"
ID_HEADINGS: dict[IdKind, str] = {
    "entrez": r"(entrez|ncbi)(gene)?(ids?)?|locuslink(id)?",
    "ensembl": r"ensembl(gene)?(ids?)?|genestableid",
    "symbol": SYMBOL_HEADING,
}
"""In lower case, without spaces or punctuation."""
NUMERIC_ID_HEADING = r".*ids?|gene|accession"
PLACEHOLDER = r"(?i)^(\W*|0|(n/?a_?)+|nan|null|none|unknown)$"
METHYLATION_PROBE = r"^((?:cg|ch|rs)[\w.]+)[_.][TB][CO][12]\d+$"
"""The site, then the strand, the converted strand, the Infinium type and the replicate."""
SYMBOL_AND_NUMBER = r"^([A-Za-z].*?)[._: -]+(\d+)\.?$"
MAX_PART_COUNT = 8
MIN_DISTINCT_PROPORTION = 0.1
"""Of an id column, which can repeat a gene for each of its probes or transcripts."""
CONTROL = -1


@dataclass(frozen=True, eq=False)
class Genes:
    """The feature ids of a data set, and its annotations with a cell for each feature."""

    features: Sequence[str]
    annotations: Mapping[str, Sequence[str | None]]

    @classmethod
    def from_ids(cls, ids: Iterable[str]) -> Genes:
        return cls(tuple(ids), {})

    def __len__(self) -> int:
        return len(self.features)

    def __reduce__(self) -> tuple[type[Genes], tuple[object, ...]]:
        """Cached frames hold the gene table, which a worker loads itself."""
        return Genes, (self.features, self.annotations)

    def take(self, indices: Sequence[int]) -> Genes:
        """The features at `indices`, with those annotations that are id columns."""
        annotations = {
            heading: tuple(self.annotations[heading][index] for index in indices)
            for heading in self._annotation_columns
        }
        return Genes(tuple(self.features[index] for index in indices), annotations)

    @cached_property
    def id_column(self) -> IdColumn:
        return IdColumn(pl.Series(self.features, dtype=pl.String))

    @cached_property
    def site_column(self) -> IdColumn | None:
        """Methylation probes without their design suffix, if any has one."""
        ids = self.id_column.values
        if not ids.str.contains(METHYLATION_PROBE).any():
            return None
        return IdColumn(ids.str.replace(METHYLATION_PROBE, "$1"), Rule.PROBE_SUFFIX, None, True)

    @cached_property
    def symbol_column(self) -> IdColumn | None:
        """From an annotation, or from an id such as TP53__2."""
        # A single letter, as in g__Blautia, is a taxonomic rank.
        symbols = _mask_placeholders(self.id_column.values.str.extract(r"^(..+?)__"))
        if annotated := [one for one in self._annotation_columns.values() if one.kind == "symbol"]:
            symbols = annotated[0].values.fill_null(symbols)
        return IdColumn(symbols, Rule.ID_COLUMN, "symbol") if symbols.count() else None

    @cached_property
    def columns(self) -> list[IdColumn]:
        """Every id column, starting with the feature ids. Accessions precede symbols."""
        annotated = [one for one in self._annotation_columns.values() if one.kind != "symbol"]
        declared, others = ([one for one in annotated if bool(one.kind) == on] for on in (1, 0))
        parts = _split_compound_ids(self.id_column.values)
        columns = [self.id_column, self.site_column, *parts, *declared, self.symbol_column, *others]
        return [column for column in columns if column]

    @cached_property
    def gene_column(self) -> IdColumn | None:
        """The annotation that tells which probes measure the same gene, if there is one."""
        columns = self._annotation_columns.values()
        if any(column.kind == "symbol" for column in columns):
            return self.symbol_column
        for column in columns:
            if column.kind or 2 * len(column.resolve_genes(load_gene_table())) > len(self):
                return column
        return None

    @cached_property
    def symbols(self) -> list[str | None]:
        """Each feature's symbol, from the data or the gene table. None where it is the id."""
        symbols = self._given_symbols
        for column in self.columns:
            if symbols.has_nulls() and (column.has_accessions or column.rule == Rule.COMPOUND_ID):
                symbols = symbols.fill_null(_look_up_symbols(column))
        pairs = zip(symbols.to_list(), self.features, strict=True)
        return [None if symbol == feature else symbol for symbol, feature in pairs]

    @cached_property
    def controls(self) -> list[bool]:
        """Whether each feature is a control, by its id or by NanoString's code class."""
        classes = [
            cells
            for heading, cells in self.annotations.items()
            if normalize_heading(heading) in CODE_CLASS_HEADINGS
        ]
        return [
            is_control(feature) or any(CONTROL_CODE_CLASS.match(cell or "") for cell in cells)
            for feature, *cells in zip(self.features, *classes, strict=True)
        ]

    @cached_property
    def codes(self) -> Ints:
        """Equal for the probes of one gene, and CONTROL for a control. No table is consulted."""
        numbers: dict[str, int] = {}
        names = self._given_symbols.fill_null(self.id_column.values).to_list()
        return np.array(
            [
                CONTROL if is_excluded else numbers.setdefault(name, len(numbers))
                for name, is_excluded in zip(names, self.controls, strict=True)
            ]
        )

    def format_name(self, features: Sequence[str]) -> list[str]:
        """As `TP53 [201746_at]`, or by the id where that shows the symbol or there is none."""
        symbols = dict(zip(self.features, self.symbols, strict=True))
        return [
            name
            if symbols[name] in (None, *re.split(r"__|[| ]", name))
            else f"{symbols[name]} [{name}]"
            for name in features
        ]

    def serialize(self) -> str:
        """JSON with the id columns, and the part of the gene table that resolves the features."""
        table = load_gene_table()
        genes = pl.concat(column.resolve_genes(table)["gene"] for column in self.columns)
        annotations = {heading: self.annotations[heading] for heading in self._annotation_columns}
        return msgspec.json.encode([annotations, table.select_genes(genes).to_columns()]).decode()

    @classmethod
    def deserialize(cls, features: Sequence[str], text: str) -> tuple[Genes, GeneTable]:
        """The inverse of `serialize`. Empty `text` gives the bare features and an empty table."""
        if not text:
            return cls.from_ids(features), EMPTY_TABLE
        try:
            annotations, table = msgspec.json.decode(text, type=tuple[_Columns, _Columns])
            frame = pl.DataFrame(table, dict.fromkeys(table, pl.String))
        except (msgspec.DecodeError, pl.exceptions.ShapeError) as error:
            raise DataError(f"Invalid stored gene ids: {error}") from None
        if any(len(cells) != len(features) for cells in annotations.values()):
            raise DataError(f"Invalid stored gene ids: expected {len(features):,} in each column.")
        return cls(features, annotations), GeneTable.from_frame(frame)

    @cached_property
    def _given_symbols(self) -> pl.Series:
        column = self.symbol_column
        return column.values if column else self.id_column.values.clear(len(self))

    @cached_property
    def _annotation_columns(self) -> dict[str, IdColumn]:
        """The annotations that hold ids, by heading. The best one of symbols comes first."""
        headings = sorted(self.annotations, key=lambda h: (h != "symbol", "name" in h.lower(), h))
        columns = {h: _parse_annotation(h, self.annotations[h]) for h in headings}
        return {heading: column for heading, column in columns.items() if column}


_Columns = dict[str, list[str | None]]


def _parse_annotation(heading: str, cells: Sequence[str | None]) -> IdColumn | None:
    """None for what is no id, such as a chromosome, a length or a description."""
    heading = normalize_heading(heading)
    values = _mask_placeholders(pl.Series(cells, dtype=pl.String).str.strip_chars())
    kind = next((kind for kind, name in ID_HEADINGS.items() if re.fullmatch(name, heading)), None)
    if not kind and compute_match_proportion(values, ENSEMBL_GENE) > 0.5:
        kind = "ensembl"
    is_id = kind or (
        _is_mostly_distinct(values)
        and compute_match_proportion(values, r"^\S+( /// \S+)*$") > 0.5
        and (
            re.fullmatch(NUMERIC_ID_HEADING, heading)
            or compute_match_proportion(values, r"^[-+\d.eE]+$") < 0.5
        )
    )
    if not (is_id and values.count()):
        return None
    return IdColumn(values, Rule.ID_COLUMN, kind, kind in ("entrez", "ensembl"))


def _split_compound_ids(ids: pl.Series) -> Iterator[IdColumn]:
    """The parts of ids such as `TP53|7157`, `TP53 (7157)` and `ENSG00000141510_TP53`."""
    ensembl = rf"({ENSEMBL_GENE.removeprefix('(?i)^')}(?:\.\d+)?)"
    joined = (
        ids.str.replace(r"^(\S+) ?\((\S+)\)$", "$1|$2")
        .str.replace(rf"^{ensembl}(?:[_:; -]+|\.+)([A-Za-z])", "$1|$2")
        .str.replace(r"\|PAR.Y$", "_PAR_Y")
        .str.replace(rf"^([^|]+?)[_:;. -]+{ensembl}\.?$", "$1|$2")
    )
    if _are_symbols_with_entrez_ids(ids):
        joined = ids.str.replace(SYMBOL_AND_NUMBER, "$1|$2")
    if not (is_compound := joined.str.contains("|", literal=True)).any():
        return
    parts = joined.set(~is_compound, None).str.split_exact("|", MAX_PART_COUNT - 1)
    columns = [
        IdColumn(values, Rule.COMPOUND_ID)
        for values in map(_mask_placeholders, parts.struct.unnest())
        if _is_mostly_distinct(values)
    ]
    accession = f"{NUMBER}|{ENSEMBL_GENE}"
    proportions = [compute_match_proportion(column.values, accession) for column in columns]
    # AKT1|S473 and AKT1|T308 are different features, whereas a symbol and an accession are a gene.
    is_gene = len(columns) == 2 and max(proportions) > 0.5
    for index in np.argsort(proportions, kind="stable")[::-1]:
        yield replace(columns[index], is_gene_level=is_gene)


def _are_symbols_with_entrez_ids(ids: pl.Series) -> bool:
    """Whether most are like TP53.7157 or TP53_7157, which only the table tells from NKX2.1."""
    if compute_match_proportion(ids, SYMBOL_AND_NUMBER) <= 0.5:
        return False
    symbols, numbers = ids.str.extract_groups(SYMBOL_AND_NUMBER).struct.unnest()
    if not _is_mostly_distinct(symbols):
        return False
    agreements = _look_up_symbols(IdColumn(numbers, kind="entrez")) == symbols
    return 2 * agreements.sum() > len(ids)


def _look_up_symbols(column: IdColumn) -> pl.Series:
    """For each feature, the current symbol of the one gene that its accession or part names."""
    found = column.resolve_genes(load_gene_table()).filter(
        ~pl.col("is_ambiguous"), ~pl.col("is_partial"), pl.col("rule") < Rule.PREVIOUS_SYMBOL
    )
    return column.values.clear(len(column.values)).scatter(found["index"], found["gene"])


def _mask_placeholders(values: pl.Series) -> pl.Series:
    return values.set(values.str.contains(PLACEHOLDER).fill_null(False), None)


def _is_mostly_distinct(values: pl.Series) -> bool:
    return values.drop_nulls().n_unique() > MIN_DISTINCT_PROPORTION * values.count()

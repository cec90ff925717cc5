"""One kind of id for each feature, and what its values show: Entrez ids, or a rodent's symbols."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import polars as pl

from microsql.genes.rules import ENSEMBL_GENE, NUMBER, Rule, normalize_ids
from microsql.genes.table import HUMAN_TABLE, GeneTable, load_gene_table

IdKind = Literal["symbol", "entrez", "ensembl"]

MAX_UNKNOWN_PROPORTION = 0.1
"""Of a column of Entrez ids. By chance, a fifth of the numbers up to 10,000 are not Entrez ids."""
MAX_DENSE_ENTREZ_ID = 20_000
"""Above it few numbers are Entrez ids, so a column with many withdrawn ids is still evident."""
MIN_ROW_NUMBER_DENSITY = 0.85
MIN_SYMBOL_PROPORTION = 0.1
CAPITALIZED = r"^[A-Z][^A-Z]*[a-z][^A-Z]*$"


@dataclass(frozen=True, eq=False)
class IdColumn:
    values: pl.Series
    """Text or null for each feature. GEO's `A /// B` lists several."""
    rule: Rule = Rule.EXACT
    """EXACT for the feature ids, else where the values come from."""
    kind: IdKind | None = None
    """What a heading declares."""
    is_gene_level: bool = False
    """Whether equal values mean the same measurement. Two probes can have the same symbol."""
    _resolved: dict[GeneTable, pl.DataFrame] = field(default_factory=dict, repr=False)

    @cached_property
    def entries(self) -> pl.DataFrame:
        """A row for each id: its feature's `index`, its `text`, its normalised `key`, and
        whether the feature has others beside it (`is_partial`)."""
        text = pl.col("text")
        frame = pl.DataFrame({"text": self.values}).with_row_index().filter(text != "")
        if self.rule == Rule.ID_COLUMN:
            frame = frame.with_columns(text.str.split("///")).explode("text")
            frame = frame.with_columns(text.str.strip_chars())
        return frame.with_columns(
            key=normalize_ids(text), is_partial=pl.col("index").is_duplicated()
        )

    @cached_property
    def numbers(self) -> pl.Series:
        """Its distinct numeric keys, or none if they only number the features."""
        keys = self.entries["key"]
        numbers = keys.filter(keys.str.contains(NUMBER)).unique()
        largest = max(numbers.cast(pl.Int64), default=0)
        is_numbering = self.kind != "entrez" and len(numbers) > MIN_ROW_NUMBER_DENSITY * largest
        return numbers.clear() if is_numbering else numbers

    @cached_property
    def has_entrez_ids(self) -> bool:
        """Probes and clones have numbers too, of which few are in the table."""
        if self.kind == "entrez" or self.numbers.is_empty():
            return self.kind == "entrez"
        # A user's table may have fewer genes than the built-in one.
        tables = load_gene_table(), load_gene_table(HUMAN_TABLE)
        known = pl.concat(table.look_up(self.numbers)["key"] for table in tables)
        large = self.numbers.filter(self.numbers.cast(pl.Int64) > MAX_DENSE_ENTREZ_ID)
        known_count = int(large.is_in(known.implode()).sum())
        return known_count > 10 + 0.6 * len(large) or is_nearly_subset(self.numbers, known)

    @cached_property
    def has_accessions(self) -> bool:
        return self.entries["key"].str.contains(ENSEMBL_GENE).any() or self.has_entrez_ids

    @cached_property
    def has_rodent_symbols(self) -> bool:
        """Whether it spells genes as Actb, where the human symbol is ACTB."""
        if compute_match_proportion(self.values, CAPITALIZED) <= 0.5:
            return False
        capitalized = self.entries.filter(pl.col("text").str.contains(CAPITALIZED))
        human = capitalized.join(load_gene_table(HUMAN_TABLE).look_up(capitalized["key"]), "key")
        respelled = human.filter(
            pl.col("rule") == Rule.CURRENT_SYMBOL, pl.col("text") != pl.col("gene")
        )
        return len(respelled) > MIN_SYMBOL_PROPORTION * len(self.entries)

    @cached_property
    def is_upper_case(self) -> bool:
        return compute_match_proportion(self.values, r"^[^a-z]+$") > 0.5

    def is_other_species(self, other: IdColumn) -> bool:
        """Whether one column has a rodent's symbols, and the other is in capitals."""
        return any(
            upper.is_upper_case and rodent.has_rodent_symbols
            for rodent, upper in ((self, other), (other, self))
        )

    def resolve_genes(self, table: GeneTable) -> pl.DataFrame:
        """`entries` joined with those of `table`. An id that `is_ambiguous` has several rows."""
        if table not in self._resolved:
            self._resolved[table] = self._look_up_entries(table)
        return self._resolved[table]

    def _look_up_entries(self, table: GeneTable) -> pl.DataFrame:
        key, rule = pl.col("key"), pl.col("rule")
        entries = self.entries
        if not self.has_entrez_ids:
            entries = entries.filter(~key.str.contains(NUMBER))
        # NCBI calls a gene without a symbol LOC and its Entrez id.
        entries = entries.with_columns(key.str.replace(r"^LOC(\d+)$", "$1"))
        found = entries.join(table.look_up(entries["key"]), "key", maintain_order="left_right")
        if len(found) and self.is_other_species(IdColumn(table.sampled_symbols)):
            is_accession = rule.is_in([Rule.ENTREZ_ID, Rule.ENSEMBL_ID])
            found = found.filter(is_accession | (pl.col("text") == pl.col("gene")))
        is_ambiguous = pl.struct("index", "key").is_duplicated()
        # SEPT2 is an alias of SEPTIN2 and SEPTIN6, but ids that include SEPT6 have named SEPTIN6.
        is_alias = rule >= Rule.PREVIOUS_SYMBOL
        named = found.filter(is_alias & ~is_ambiguous)["gene"]
        found = found.filter(~(is_alias & is_ambiguous & pl.col("gene").is_in(named.implode())))
        return found.with_columns(is_ambiguous=is_ambiguous)


def is_nearly_subset(ids: pl.Series, known_ids: pl.Series) -> bool:
    """Whether all of `ids` but a tenth, or but one of three or more, are among `known_ids`."""
    unknown_count = int((~ids.is_in(known_ids.implode())).sum())
    return unknown_count <= max(MAX_UNKNOWN_PROPORTION * len(ids), len(ids) >= 3)


def compute_match_proportion(values: pl.Series, pattern: str) -> float:
    """The proportion of the non-null `values` that contain `pattern`."""
    return int(values.str.contains(pattern).sum()) / max(values.count(), 1)

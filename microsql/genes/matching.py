"""The gene matcher. Rules apply in order, each to the ids that are still unmatched."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from microsql.arrays import Bools, Floats, Ints
from microsql.findings import Finding
from microsql.genes.id_columns import IdColumn, is_nearly_subset
from microsql.genes.identifiers import Genes
from microsql.genes.rules import NUMBER, Rule, normalize_ids
from microsql.genes.table import GeneTable, load_gene_table

Cardinality = Literal["1:1", "m:1", "m:m"]
"""Whether several queries may have one target (m:1), and one query several targets too (m:m)."""
ProbeReduction = Literal["mean", "max"]
"""Probes at background level shrink a gene's changes in the mean, and not in the maximum."""
ABSENT = -1
MAX_EXAMPLE_COUNT = 5


@dataclass(frozen=True, eq=False)
class GeneMatch:
    queries: Ints
    targets: Ints
    """With `queries`, the matched pairs of indices, sorted by query and then by target."""
    rules: Ints
    """For each query, the `Rule` that matched it, or ABSENT."""
    is_ambiguous: Bools
    """For each query, whether it is unmatched because it fits in several ways."""

    @property
    def is_found(self) -> Bools:
        return self.rules != ABSENT

    @property
    def is_exact(self) -> bool:
        """Whether no query needed a later rule, or was ambiguous."""
        return not ((self.rules > Rule.EXACT).any() or self.is_ambiguous.any())

    @property
    def found_count(self) -> int:
        return int(np.count_nonzero(self.is_found))

    @cached_property
    def indices(self) -> Ints:
        """For each query, its first target, or ABSENT."""
        indices = np.full(len(self.rules), ABSENT)
        queries, starts = np.unique(self.queries, return_index=True)
        indices[queries] = self.targets[starts]
        return indices

    @property
    def rule_counts(self) -> dict[str, int]:
        """The number of queries that each rule matched, by its name in lower case."""
        counts = np.bincount(self.rules[self.is_found], minlength=len(Rule)).tolist()
        return {rule.name.lower(): counts[rule] for rule in Rule if counts[rule]}

    def take(self, queries: Ints) -> GeneMatch:
        """The match of the queries at these indices, which may repeat."""
        starts, ends = (self.queries.searchsorted(queries, side) for side in ("left", "right"))
        counts = ends - starts
        pairs = np.arange(counts.sum()) + np.repeat(ends - counts.cumsum(), counts)
        renumbered = np.repeat(np.arange(len(queries)), counts)
        return GeneMatch(
            renumbered, self.targets[pairs], self.rules[queries], self.is_ambiguous[queries]
        )

    def chain(self, members: GeneMatch, min_rule: Rule = Rule.EXACT) -> GeneMatch:
        """With each target replaced by its targets in `members`, and no rule before `min_rule`."""
        expanded = members.take(self.targets)
        rules = np.where(self.is_found, np.maximum(self.rules, min_rule), ABSENT)
        return GeneMatch(self.queries[expanded.queries], expanded.targets, rules, self.is_ambiguous)

    def summarize(self, source: str, ids: Sequence[str]) -> Finding:
        """The counts by rule. `source` names the queries, whose ids are `ids`."""
        ambiguous = np.flatnonzero(self.is_ambiguous)
        values = {
            "source": source,
            "gene_count": len(ids),
            "rule_counts": self.rule_counts,
            "ambiguous": [ids[index] for index in ambiguous[:MAX_EXAMPLE_COUNT]],
            "ambiguous_count": len(ambiguous),
        }
        return Finding("matched_genes", values)

    def gather(self, x: Floats, reduction: ProbeReduction = "mean") -> Floats:
        """Map (n, targets) to (n, queries): each query's mean or maximum known value, or NaN."""
        found, starts = np.unique(self.queries, return_index=True)
        values = x.take(self.targets, axis=1)
        if len(found) < len(self.targets) and reduction == "max":
            values = np.fmax.reduceat(values, starts, axis=1)
        elif len(found) < len(self.targets):
            counts = np.add.reduceat(~np.isnan(values), starts, axis=1, dtype=np.int64)
            with np.errstate(invalid="ignore"):
                values = np.add.reduceat(np.nan_to_num(values), starts, axis=1) / counts
        if len(found) == len(self.rules):
            return values
        gathered = np.full((len(x), len(self.rules)), np.nan)
        gathered[:, found] = values
        return gathered

    @classmethod
    def from_codes(cls, codes: Ints) -> GeneMatch:
        """Query k has the targets whose entry in `codes` is k. Negative codes have no query."""
        targets = np.argsort(codes, kind="stable")[np.count_nonzero(codes < 0) :]
        count = int(codes.max(initial=ABSENT)) + 1
        return cls(codes[targets], targets, np.full(count, Rule.EXACT), np.zeros(count, bool))


class _Stage(NamedTuple):
    """Each side has the columns `index`, `key`, `rule`, `is_partial` and `is_ambiguous`."""

    queries: pl.DataFrame
    targets: pl.DataFrame
    rule: Rule
    """The earliest rule that a match of this stage counts under."""


def match_genes(
    query: Genes, target: Genes, cardinality: Cardinality = "1:1", table: GeneTable | None = None
) -> GeneMatch:
    """Find each feature of `query` in `target`, by the earliest `Rule` that does so.

    An id that fits more ways than `cardinality` allows is ambiguous and stays unmatched, as does an
    alias of several genes. Replicate probes of a methylation site always match together. `table`
    defaults to the one in use, which is loaded only if the rules before it leave ids unmatched.
    """
    rules, is_ambiguous = np.full(len(query), ABSENT), np.zeros(len(query), dtype=bool)
    is_free, matched = np.ones(len(target), dtype=bool), [np.empty((0, 2), dtype=np.int64)]
    for stage in _generate_stages(query, target, table):
        if not stage.queries["key"].is_in(stage.targets["key"].implode()).any():
            continue
        allowed = "m:m" if stage.rule == Rule.PROBE_SUFFIX else cardinality
        queries = _select_candidates(stage.queries, rules == ABSENT, stage.rule, allowed == "1:1")
        targets = _select_candidates(stage.targets, is_free, stage.rule, allowed != "m:m")
        # One ambiguous target marks the query. Thousands of each would make the join quadratic.
        is_redundant = (
            pl.col("is_ambiguous") & ~pl.struct("key", "is_ambiguous").is_first_distinct()
        )
        targets = targets.filter(~is_redundant)
        pairs = queries.join(targets, "key").select(
            "index",
            "index_right",
            rule=pl.max_horizontal("rule", "rule_right", stage.rule),
            is_ambiguous=pl.col("is_ambiguous") | pl.col("is_ambiguous_right"),
        )
        is_ambiguous[pairs["index"].to_numpy()] = True
        certain = pairs.filter(~pl.col("is_ambiguous")).sort("rule", descending=True)
        found = certain.select("index", "index_right").unique().to_numpy().astype(np.int64)
        matched.append(found)
        rules[certain["index"].to_numpy()] = certain["rule"].to_numpy()
        if cardinality == "1:1":
            is_free[found[:, 1]] = False
        if (rules != ABSENT).all() or not is_free.any():
            break
    indices = np.concatenate(matched)
    indices = indices[np.lexsort(indices.T[::-1])]
    return GeneMatch(indices[:, 0], indices[:, 1], rules, is_ambiguous & (rules == ABSENT))


def explain_mismatch(*sides: Genes) -> str:
    """For an error about too few matches: a sentence if the species is the cause, else ""."""
    rodent = [
        next((column for column in genes.columns if column.has_rodent_symbols), None)
        for genes in sides
    ]
    if all(rodent) or not any(rodent):
        return ""
    example = next(filter(None, rodent)).values.drop_nulls()[0]
    return (
        f" Symbols such as {example} are spelled as for mouse or rat, and do not match human "
        "genes. To compare species, add the human orthologues as symbols with `annotate`. For "
        "another kind of id of the same species, put `--gene-table FILE` before the command."
    )


def _select_candidates(
    entries: pl.DataFrame, is_available: Bools, rule: Rule, must_be_unique: bool
) -> pl.DataFrame:
    """The available entries. Those that must be unique and are not are marked as ambiguous."""
    entries = entries.with_columns(is_available=is_available[entries["index"].to_numpy()])
    if not must_be_unique:
        return entries.filter("is_available")
    # An id that matched in a stricter spelling is out of the way, but one probe of a gene cannot
    # stand in for another just because the others matched.
    if rule <= Rule.CASE:
        entries = entries.filter("is_available")
    is_uncertain = pl.col("is_ambiguous") | pl.col("is_partial")
    is_repeated = pl.struct("key", is_uncertain).is_duplicated()
    entries = entries.with_columns(is_ambiguous=is_uncertain | is_repeated)
    return entries.filter("is_available")


def _generate_stages(query: Genes, target: Genes, table: GeneTable | None) -> Iterator[_Stage]:
    own, other = query.id_column, target.id_column
    queries, targets = (_spell_entries(one.entries, Rule.EXACT) for one in (own, other))
    yield _Stage(queries, targets, Rule.EXACT)
    # Only the few ids that can match in another spelling go through its rules.
    queries = own.entries.join(other.entries, "text", "anti").join(other.entries, "key", "semi")
    targets = other.entries.join(queries, "key", "semi")
    for rule in (Rule.R_SYNTAX, Rule.VERSION, Rule.CASE) if len(queries) else ():
        if rule < Rule.CASE or not own.is_other_species(other):
            yield _Stage(_spell_entries(queries, rule), _spell_entries(targets, rule), rule)
    pairs = [
        (left, right)
        for left, right in product(query.columns, target.columns)
        if Rule.EXACT in (left.rule, right.rule) or (left.is_gene_level and right.is_gene_level)
    ]
    for left, right in sorted(pairs[1:], key=lambda pair: max(pair[0].rule, pair[1].rule)):
        # The literal text comes first, as an exact id wins in any column.
        for rule in (Rule.EXACT, Rule.VERSION if left.is_other_species(right) else Rule.CASE):
            queries = _spell_entries(left.entries, rule)
            if not _have_comparable_numbers(left, right):
                queries = queries.filter(~pl.col("key").str.contains(NUMBER))
            yield _Stage(queries, _spell_entries(right.entries, rule), max(left.rule, right.rule))
    table = table or load_gene_table()
    for last_rule in (Rule.ENSEMBL_ID, Rule.ALIAS):
        for pair in pairs:
            queries, targets = (
                column.resolve_genes(table)
                .filter(pl.col("rule") <= last_rule)
                .with_columns(key="gene")
                for column in pair
            )
            yield _Stage(queries, targets, Rule.CURRENT_SYMBOL)


def _spell_entries(entries: pl.DataFrame, rule: Rule) -> pl.DataFrame:
    key = pl.col("key") if rule == Rule.CASE else normalize_ids(pl.col("text"), rule)
    return entries.with_columns(key=key, rule=pl.lit(rule, pl.Int8), is_ambiguous=False)


def _have_comparable_numbers(left: IdColumn, right: IdColumn) -> bool:
    """Unrelated columns of numbers share some by chance, but not nearly all."""
    fewer, more = sorted((left.numbers, right.numbers), key=len)
    if fewer.is_empty():
        return False
    return is_nearly_subset(fewer, more) or (left.has_entrez_ids and right.has_entrez_ids)

"""The genes that data sets from different platforms share.

The probes of one gene are averaged within each sample, which needs no label and no other sample.
"""

import re
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.data.dataset import Annotations, Dataset
from microsql.errors import DataError
from microsql.findings import Finding
from microsql.genes.controls import MIN_OVERLAP_PROPORTION, SUFFICIENT_GENE_COUNT
from microsql.genes.identifiers import Genes
from microsql.genes.matching import (
    ABSENT,
    MAX_EXAMPLE_COUNT,
    GeneMatch,
    ProbeReduction,
    explain_mismatch,
    match_genes,
)
from microsql.genes.rules import Rule
from microsql.genes.table import GeneTable
from microsql.words import join_words

MIN_GENE_COUNT = 10
"""Ranks among fewer genes carry little information."""
MIN_PANEL_GENE_COUNT = 2
COLUMN_NUMBER = re.compile(r"(?:g(?=\d{4})|V|X|column_?)?(\d{1,9})")
"""What microsql, R and the data frames call a column that has no name."""


class Naming(NamedTuple):
    """One way to group a data set's features into genes: by id, by symbol or by CpG site."""

    genes: Genes
    members: GeneMatch
    """Of `genes` to their features. Controls belong to no gene."""
    rule: Rule = Rule.EXACT
    """Where the genes' names come from."""


def list_namings(genes: Genes) -> list[Naming]:
    """The naming by id, and then those by an annotation and by site where `genes` have them."""
    present = set(genes.features)
    # TP53__2 and TP53__201746_at are further probes of TP53, if that is there too.
    ids = [
        None if is_control else gene if (gene := name.partition("__")[0]) in present else name
        for name, is_control in zip(genes.features, genes.controls, strict=True)
    ]
    namings = [_build_naming(genes, ids, Rule.EXACT)]
    for column in filter(None, (genes.gene_column, genes.site_column)):
        # A probe of several genes, as in "HBA1 /// HBA2", measures none of them alone.
        names = [
            None if not name or "///" in (cell or "") else cell or name
            for name, cell in zip(ids, column.values, strict=True)
        ]
        namings.append(_build_naming(genes, names, column.rule))
    return namings


def _build_naming(genes: Genes, names: Sequence[str | None], rule: Rule) -> Naming:
    codes: dict[str | None, int] = {}
    members = GeneMatch.from_codes(
        np.array([codes.setdefault(name, len(codes)) if name else ABSENT for name in names], int)
    )
    annotations = genes.take(members.indices.tolist()).annotations
    return Naming(Genes(tuple(map(str, codes)), annotations), members, rule)


def are_unnamed_and_unequal(first: Sequence[str], second: Sequence[str]) -> bool:
    """Columns that are only numbered can be the same genes only if they are as many."""
    return len(first) != len(second) and _are_column_numbers(first) and _are_column_numbers(second)


def _are_column_numbers(features: Sequence[str]) -> bool:
    if not features or not COLUMN_NUMBER.fullmatch(features[0]):
        return False
    numbers = sorted(int(m[1]) if (m := COLUMN_NUMBER.fullmatch(f)) else -1 for f in features)
    return numbers[0] in (0, 1, 2) and numbers[-1] - numbers[0] == len(numbers) - 1


def require_ids(features: Mapping[str, Sequence[str]]) -> None:
    """Raise if two data sets have only column numbers, and differ in width."""
    for (first_name, first), (second_name, second) in combinations(features.items(), 2):
        if are_unnamed_and_unequal(first, second):
            raise DataError(
                f"{first_name} and {second_name} have no gene ids, and their {len(first):,} and "
                f"{len(second):,} columns cannot be paired by position. Use files that name their "
                "genes."
            )


class NamingMatch(NamedTuple):
    naming: Naming
    match: GeneMatch
    """Of the queries to the naming's genes."""

    def to_features(self, query_rule: Rule = Rule.EXACT) -> GeneMatch:
        """The match to the features. `query_rule` is where the queries' names come from."""
        return self.match.chain(self.naming.members, max(query_rule, self.naming.rule))


def find_best_match(
    query: Genes, namings: Sequence[Naming], table: GeneTable | None = None
) -> NamingMatch:
    """Match `query` by the one of `namings` that finds the most genes."""
    matches = (NamingMatch(one, match_genes(query, one.genes, table=table)) for one in namings)
    return max(matches, key=lambda option: _rank_matches([option.match]))


def _rank_matches(matches: Sequence[GeneMatch]) -> tuple[int, ...]:
    """More genes win; then fewer queries for them; then more that match by their names alone."""
    return (
        min((len(np.unique(match.indices[match.is_found])) for match in matches), default=0),
        -sum(match.found_count for match in matches),
        sum(int((match.rules[match.is_found] <= Rule.CASE).sum()) for match in matches),
    )


class SharedGenes(NamedTuple):
    names: tuple[str, ...]
    """As the first data set spells them."""
    annotations: Annotations
    """Their id columns, such as symbols, each from the first data set that has it."""
    matches: dict[str, GeneMatch]
    """Of `names` to the features of each data set."""
    uses_annotations: bool
    """Whether any data set's probes were grouped by their symbols."""
    finding: Finding

    @property
    def genes(self) -> Genes:
        return Genes(self.names, self.annotations)

    def gather_values(
        self, datasets: Mapping[str, Dataset], reduction: ProbeReduction = "mean"
    ) -> Floats:
        """The data sets' samples in turn, on these genes."""
        parts = [self.matches[name].gather(one.values, reduction) for name, one in datasets.items()]
        return np.concatenate(parts)


class Platforms:
    """The features of several data sets, by name. No two of them are matched twice."""

    def __init__(self, genes: Mapping[str, Genes]) -> None:
        self._namings = {name: list_namings(own) for name, own in genes.items()}
        self._matches: dict[tuple[Genes, str], NamingMatch] = {}

    def find_shared_genes(self, names: Sequence[str]) -> SharedGenes:
        """The genes of all these data sets. Raises if they are too few to mean anything."""
        first, *others = names

        def rank_naming(naming: Naming) -> tuple[int, ...]:
            kept = self._find_common_genes(naming, others)
            return _rank_matches([self._match(naming, name).match.take(kept) for name in others])

        naming = max(self._namings[first], key=rank_naming)
        kept = self._find_common_genes(naming, others)
        unfiltered = {
            first: NamingMatch(naming, GeneMatch.from_codes(np.arange(len(naming.genes))))
        }
        unfiltered |= {name: self._match(naming, name) for name in others}
        require_ids({name: one.naming.genes.features for name, one in unfiltered.items()})
        _require_min_overlap(
            len(kept), {name: one.naming.genes for name, one in unfiltered.items()}
        )
        annotations: dict[str, tuple[str | None, ...]] = {}
        for one in unfiltered.values():
            found = one.naming.genes.take(one.match.indices[kept].tolist()).annotations
            annotations = {key: tuple(cells) for key, cells in found.items()} | annotations
        matches = {
            name: one.to_features(naming.rule).take(kept) for name, one in unfiltered.items()
        }
        ambiguous = np.flatnonzero(
            np.any([one.match.is_ambiguous for one in unfiltered.values()], 0)
        )
        values = {
            "datasets": list(names),
            "gene_count": len(kept),
            "rule_counts": {name: matches[name].rule_counts for name in others},
            "ambiguous": [naming.genes.features[j] for j in ambiguous[:MAX_EXAMPLE_COUNT]],
            "ambiguous_count": len(ambiguous),
        }
        return SharedGenes(
            tuple(naming.genes.features[j] for j in kept.tolist()),
            annotations,
            matches,
            any(one.naming.rule == Rule.ID_COLUMN for one in unfiltered.values()),
            Finding("shared_genes", values),
        )

    def _find_common_genes(self, naming: Naming, others: Sequence[str]) -> Ints:
        found = [self._match(naming, name).match.is_found for name in others]
        return np.flatnonzero(np.all([naming.members.is_found, *found], axis=0))

    def _match(self, naming: Naming, other: str) -> NamingMatch:
        if (key := (naming.genes, other)) not in self._matches:
            self._matches[key] = find_best_match(naming.genes, self._namings[other])
        return self._matches[key]


def _require_min_overlap(count: int, genes: Mapping[str, Genes]) -> None:
    smallest = min(map(len, genes.values()))
    # Of a short list or a qPCR assay, half is no accident.
    min_count = np.clip(smallest // 2, MIN_PANEL_GENE_COUNT, MIN_GENE_COUNT)
    if count < max(min_count, min(SUFFICIENT_GENE_COUNT, MIN_OVERLAP_PROPORTION * smallest)):
        examples = "; ".join(
            f"{name} has {len(own):,}, such as {', '.join(own.features[:3])}"
            for name, own in genes.items()
        )
        advice = " Give each gene symbols with: microsql annotate DATASET PLATFORM_TABLE"
        raise DataError(
            f"{join_words(genes)} share only {count:,} genes besides control probes, too few to "
            f"compare them on ({examples}).{explain_mismatch(*genes.values()) or advice}"
        )

"""Finding listed genes among the features of a data set."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from microsql.genes.identifiers import Genes
from microsql.genes.matching import GeneMatch, match_genes

GeneLists = Mapping[str, Sequence[str]]
"""The ids in each list, by the list's name."""


@dataclass(frozen=True, eq=False)
class FoundGenes:
    """One list in one data set."""

    ids: Sequence[str]
    match: GeneMatch
    """Of `ids` to the features."""

    @cached_property
    def columns(self) -> list[int]:
        """The indices of the features of all listed genes, sorted."""
        return np.unique(self.match.targets).tolist()

    @cached_property
    def columns_by_gene(self) -> dict[str, list[int]]:
        """For each listed id that was found, the indices of its features."""
        columns: dict[str, list[int]] = {}
        for query, target in zip(self.match.queries, self.match.targets.tolist(), strict=True):
            columns.setdefault(self.ids[query], []).append(target)
        return columns

    @property
    def absent(self) -> list[str]:
        """The listed ids without a feature, including the ambiguous ones."""
        return [self.ids[index] for index in np.flatnonzero(~self.match.is_found).tolist()]

    @property
    def ambiguous(self) -> list[str]:
        return [self.ids[index] for index in np.flatnonzero(self.match.is_ambiguous).tolist()]

    @property
    def rule_counts(self) -> dict[str, int]:
        return self.match.rule_counts


def find_genes(genes: Genes, lists: GeneLists) -> dict[str, FoundGenes]:
    """Each of `lists` among the features `genes`. A listed gene stands for all of its probes."""
    union = find_all_genes(genes, lists)
    match, indices = union.match, {gene: index for index, gene in enumerate(union.ids)}
    return {
        name: FoundGenes(listed, match.take(np.array([indices[gene] for gene in listed], int)))
        for name, listed in lists.items()
    }


def find_all_genes(genes: Genes, lists: GeneLists) -> FoundGenes:
    """The union of `lists` among the features `genes`."""
    ids = list(dict.fromkeys(gene for listed in lists.values() for gene in listed))
    return FoundGenes(ids, match_listed_genes(ids, genes))


def match_listed_genes(ids: Sequence[str], genes: Genes) -> GeneMatch:
    """Match each of `ids` to all features of its gene."""
    match = match_genes(Genes.from_ids(ids), genes, "m:m")
    if not genes.symbol_column:
        return match
    # The feature TP53 matches by its id, and brings TP53__2 and the probes with that symbol.
    pairs = pl.DataFrame({"query": match.queries, "index": match.targets})
    further = (
        pairs.select("query", text=genes.id_column.values.gather(match.targets))
        .join(genes.symbol_column.entries, "text")
        .select("query", pl.col("index").cast(pl.Int64))
    )
    queries, targets = pl.concat([pairs, further]).unique().sort("query", "index")
    return replace(match, queries=queries.to_numpy(), targets=targets.to_numpy())

"""Features that have the same id, whose order in a file says nothing of which is which."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from microsql.arrays import Floats
from microsql.data.ids import strip_copy_suffix
from microsql.genes.identifiers import Genes
from microsql.genes.matching import ABSENT, GeneMatch, match_genes
from microsql.genes.table import GeneTable


def index_by_id(features: Sequence[str]) -> dict[str, list[int]]:
    """The indices of each id, with its copies ID__2, ID__3 and so on."""
    present, indices = set(features), defaultdict(list)
    for j, feature in enumerate(features):
        name = strip_copy_suffix(feature) if "__" in feature else feature
        number = feature[len(name) + 2 :]
        # A probe's number, as in TP53__7157, follows no earlier copy.
        follows = number and (name if number == "2" else f"{name}__{int(number) - 1}") in present
        indices[name if follows and f"{name}__2" in present else feature].append(j)
    return dict(indices)


def collapse_copies(genes: Genes) -> Genes:
    """One feature for each key of `index_by_id`, with the id columns of its first copy."""
    indices = index_by_id(genes.features)
    if len(indices) == len(genes):
        return genes
    return Genes(tuple(indices), genes.take([copies[0] for copies in indices.values()]).annotations)


def match_with_copies(query: Genes, target: Genes, table: GeneTable | None = None) -> GeneMatch:
    """Match one to one. An id that is repeated matches only one that is repeated as often."""
    own, other = (list(index_by_id(genes.features).values()) for genes in (query, target))
    match = match_genes(collapse_copies(query), collapse_copies(target), table=table)
    groups = np.empty(len(query), dtype=np.int64)
    groups[np.concatenate(own)] = np.repeat(np.arange(len(own)), list(map(len, own)))
    pairs = sorted(
        pair
        for first, second in zip(match.queries.tolist(), match.targets.tolist(), strict=True)
        if len(own[first]) == len(other[second])
        for pair in zip(own[first], other[second], strict=True)
    )
    queries, targets = np.array(pairs, dtype=np.int64).reshape(-1, 2).T
    is_paired = np.isin(np.arange(len(query)), queries)
    is_ambiguous = (match.is_ambiguous | match.is_found)[groups] & ~is_paired
    return GeneMatch(
        queries, targets, np.where(is_paired, match.rules[groups], ABSENT), is_ambiguous
    )


def with_sorted_copies(x: Floats, features: Sequence[str], levels: Floats) -> Floats:
    """In each sample, an id's lowest value goes to the copy with the lowest level, and so on.

    The result is the same however the copies were ordered. If one is missing, all are.
    """
    if not any(feature.endswith("__2") for feature in features):
        return x
    by_count = defaultdict(list)
    for indices in index_by_id(features).values():
        if len(indices) > 1:
            by_count[len(indices)].append(indices)
    x = x.copy()
    for copies in map(np.array, by_count.values()):
        destinations = np.take_along_axis(copies, np.argsort(levels[copies], kind="stable"), axis=1)
        values = np.sort(x[:, copies])
        x[:, destinations] = np.where(np.isnan(values[..., -1:]), np.nan, values)
    return x


def with_highest_copies(x: Floats, features: Sequence[str]) -> Floats:
    """In each sample, every copy of an id gets the highest of their values."""
    repeated = [indices for indices in index_by_id(features).values() if len(indices) > 1]
    x = x.copy() if repeated else x
    for indices in repeated:
        x[:, indices] = np.fmax.reduce(x[:, indices], axis=1, keepdims=True)
    return x

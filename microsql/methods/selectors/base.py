"""Work that several gene selectors share."""

from collections.abc import Callable, Hashable

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.methods.core.subsets import Training


def select_highest(scores: Floats, count: int) -> Ints:
    """The positions of the `count` highest scores, in descending order; ties go to the first."""
    cut = max(len(scores) - count, 0)
    candidates = np.flatnonzero(scores >= np.partition(scores, cut)[cut])
    return candidates[np.argsort(-scores[candidates], kind="stable")[:count]]


def get_cached_ranking(
    training: Training, key: Hashable, count: int, search: Callable[[int], np.ndarray]
) -> np.ndarray:
    """The first `count` results of a search that only appends, reusing a longer one if made."""
    cached: list[np.ndarray] = training.shared(key, list)
    if not cached or len(cached[-1]) < count:
        cached.append(search(count))
    return cached[-1][:count]


def sort_genes(x: Floats) -> tuple[Floats, Ints]:
    """A row for each gene, and the order that sorts it."""
    genes = np.ascontiguousarray(x.T)
    return genes, np.argsort(genes, axis=1)


def standardize_gene_rows(x: Floats) -> Floats:
    """A row for each gene, with mean 0 and population variance 1; a constant gene is 0."""
    genes = np.subtract(x.T, x[0, :, None], order="C")
    genes -= genes.mean(axis=1, keepdims=True)
    spread = np.sqrt(np.einsum("ji,ji->j", genes, genes) / len(x))
    genes /= np.where(spread > 0, spread, 1)[:, None]
    return genes

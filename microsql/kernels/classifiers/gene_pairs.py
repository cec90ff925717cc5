"""The disjoint pairs of genes whose order differs most between two classes (Tan et al. 2005)."""

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.kernels.jit import kernel


@kernel
def find_top_pairs(ranks: np.ndarray, weights: np.ndarray, shifts: Floats, count: int) -> Ints:
    """Up to `count` pairs of rows of `ranks` (genes, n), best first, with no gene in two.

    A pair scores the `weights`, which are whole numbers, of the samples in which its first gene is
    above its second, less those in which it is below. The gap in `shifts`, under 1, breaks ties.
    """
    n_genes = len(ranks)
    # A gene's best partner is searched again only if it ranks first with a partner already used.
    scores, partners = np.full(n_genes, np.inf), np.arange(n_genes)
    is_free = np.ones(n_genes, np.bool_)
    pairs, pair_count, search_count = np.empty((min(count, n_genes // 2), 2), np.int64), 0, 0
    while pair_count < len(pairs):
        gene = min(search_count, n_genes - 1)
        for other in range(n_genes if search_count >= n_genes else 0):
            gene = other if scores[other] > scores[gene] else gene
        partner = partners[gene]
        if partner != gene and is_free[partner]:
            pairs[pair_count, 0], pairs[pair_count, 1], pair_count = gene, partner, pair_count + 1
            is_free[gene] = is_free[partner] = False
            scores[gene] = scores[partner] = -np.inf
            continue
        scores[gene], search_count = -np.inf, search_count + 1
        for other in range(n_genes):
            if other != gene and is_free[other]:
                above = below = np.float32(0)
                for i in range(len(weights)):
                    above += weights[i] * np.float32(ranks[gene, i] > ranks[other, i])
                    below += weights[i] * np.float32(ranks[gene, i] < ranks[other, i])
                score = np.float64(above) - below + shifts[gene] - shifts[other]
                if score > scores[gene]:
                    scores[gene], partners[gene] = score, other
    return pairs

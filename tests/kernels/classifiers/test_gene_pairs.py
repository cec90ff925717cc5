from itertools import permutations

import numpy as np
import pytest

from microsql.kernels.classifiers.gene_pairs import find_top_pairs


def find_pairs_by_sorting(ranks, weights, shifts, count):
    def score(pair):
        a, b = pair
        return weights @ np.sign(np.nan_to_num(ranks[a] - ranks[b])) + shifts[a] - shifts[b]

    taken = []
    for pair in sorted(permutations(range(len(ranks)), 2), key=score, reverse=True):
        if not set(pair) & set(np.ravel(taken)):
            taken.append(list(pair))
    return taken[:count]


@pytest.mark.parametrize(("n_genes", "count"), [(30, 9), (7, 9), (2, 1), (1, 3)])
def test_pairs_are_those_that_sorting_every_pair_gives(n_genes, count):
    rng = np.random.default_rng(n_genes)
    ranks = rng.integers(0, 6, (n_genes, 25)).astype(np.float32)
    ranks[rng.random(ranks.shape) < 0.05] = np.nan
    weights = rng.choice([-3, 0, 2], 25).astype(np.float32)
    shifts = rng.random(n_genes) / 2
    expected = find_pairs_by_sorting(ranks, weights, shifts, count)
    assert find_top_pairs(ranks, weights, shifts, count).tolist() == expected

from itertools import combinations, cycle
from math import comb

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from microsql.methods.selectors.welch import rank_by_welch


@pytest.mark.parametrize("n_classes", [2, 4])
def test_class_pairs_add_their_best_gene_round_robin(n_classes):
    rng = np.random.default_rng(1)
    y = np.arange(23) % n_classes
    x = rng.normal(size=(23, 50)) * rng.uniform(0.5, 2, (n_classes, 50))[y]
    tests = [
        stats.ttest_ind(x[y == a], x[y == b], equal_var=False)
        for a, b in combinations(range(n_classes), 2)
    ]
    expected = {}
    for _, test in zip(range(50), cycle(tests), strict=False):
        gene = next(j for j in np.argsort(-abs(test.statistic)) if j not in expected)
        expected[gene] = -np.log(test.pvalue[gene])
    genes, significance = rank_by_welch(x, y, n_classes, 50)
    assert genes.tolist() == list(expected)
    assert_allclose(significance, list(expected.values()), rtol=1e-9)


def test_perfect_separators_lead_constants_trail_and_ties_go_to_the_first():
    y = np.array([0, 0, 0, 1, 1, 1, 1])
    noisy, useless = np.array([1, 2, 3, 3, 4, 5, 6]), np.array([1, 2, 3, 1, 3, 2, 2])
    x = np.column_stack([np.full(7, 0.1), useless, noisy, noisy, 0.1 + 0.2 * y])
    genes, significance = rank_by_welch(x, y, 2, 5)
    assert genes.tolist() == [4, 2, 3, 1, 0]
    assert_allclose(significance[[0, 4]], [np.log(comb(7, 3) / 2), 0])


def test_significance_is_finite_where_the_p_value_underflows():
    y = np.arange(400) % 2
    x = (1e3 * y + np.random.default_rng(0).normal(size=400))[:, None]
    assert 2000 < rank_by_welch(x, y, 2, 1)[1][0] < 3000

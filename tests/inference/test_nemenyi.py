import numpy as np
import pytest
from numpy.testing import assert_allclose

from microsql.inference.nemenyi import compute_critical_difference, find_cliques


@pytest.mark.parametrize(
    ("n_methods", "level", "q"), [(2, 0.05, 1.96), (4, 0.05, 2.569), (10, 0.1, 2.92)]
)
def test_the_critical_difference_follows_demsars_table(n_methods, level, q):
    expected = q * np.sqrt(n_methods * (n_methods + 1) / (6 * 9))
    assert_allclose(compute_critical_difference(n_methods, 9, level), expected, rtol=3e-4)


def test_a_clique_is_a_longest_stretch_of_close_ranks():
    assert find_cliques(np.array([1.0, 1.5, 2.4, 3.2, 6.0]), 1.5) == [(0, 2), (2, 3)]

import numpy as np
import pytest
from scipy.stats import fisher_exact

from microsql.data.samples import Samples
from microsql.inference.permutation_test import (
    compute_min_p_value,
    compute_permutation_p_value,
    run_permutation_test,
)
from microsql.resampling.splitters.permutations import Exchangeable


def test_ties_count_against_the_observed_score():
    assert compute_permutation_p_value(0.1 + 0.2, np.array([0.1, 0.3, 0.5, 0.2])) == 3 / 5


@pytest.mark.parametrize(
    ("counts", "floor"),
    [
        ([[1, 0]] * 3 + [[0, 1]] * 2, 1 / 10),
        ([[1, 0]] * 3 + [[0, 1]] * 3, 2 / 20),
        ([[9, 0]] * 3 + [[0, 4]] * 3, 2 / 20),
        ([[1, 1]] * 5, 2 / 32),
    ],
)
def test_the_floor_counts_the_arrangements_that_the_groups_allow(counts, floor):
    groups, y = np.repeat(np.indices(np.shape(counts)).reshape(2, -1), np.ravel(counts), axis=1)
    assert compute_min_p_value(Samples.from_classes(y, 2, groups)) == pytest.approx(floor)


def test_the_floor_is_one_where_each_batch_holds_one_class():
    y = np.repeat([0, 1], 6)
    assert compute_min_p_value(Samples.from_classes(y, 2, batches=y)) == 1
    assert compute_min_p_value(
        Samples.from_classes(y, 2, batches=np.arange(12) % 2)
    ) == pytest.approx(2 / 400)


def test_p_value_approaches_that_of_fishers_exact_test():
    y, marker = np.repeat([0, 1], 10), np.repeat([0, 1, 0, 1], [7, 3, 3, 7])
    blocks = Exchangeable.from_blocks(0 * y)
    result = run_permutation_test(lambda orders: y[orders] @ marker, blocks, 1999, 0)
    expected = fisher_exact([[7, 3], [3, 7]], "greater").pvalue
    assert (result.observed, result.smallest_p) == (7, 1 / 2000)
    assert result.p_value == pytest.approx(expected, abs=0.02)

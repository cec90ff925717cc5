import numpy as np
import pytest
from scipy.stats import ttest_ind_from_stats
from sklearn.feature_selection import f_classif
from sklearn.tree import DecisionTreeClassifier

from microsql.methods.core.subsets import Training
from microsql.methods.selectors.fisher import Fisher, compute_separation
from microsql.methods.selectors.gini import Gini, compute_impurities
from microsql.methods.selectors.ttest import compute_max_t
from tests.methods.ensemble_support import make_training_set
from tests.support import simulate_dataset


@pytest.mark.parametrize("sizes", [(9, 14), (5, 8, 7)])
def test_fisher_scores_are_rescaled_f_statistics_whatever_the_offset(sizes):
    data, k = simulate_dataset(sizes, 1100), len(sizes)
    expected = f_classif(data.values, data.codes)[0] * (k - 1) / (sum(sizes) - k)
    shares = compute_separation(Training.from_arrays(data.values + 1e6, data.codes, k))
    np.testing.assert_allclose(shares / (1 - shares), expected, atol=1e-8)


def test_fisher_on_constant_perfect_missing_and_tied_genes():
    y = np.array([0, 0, 0, 1, 1, 1])
    x = np.column_stack([np.full(6, 0.1), 0.1 + 0.2 * y, np.full(6, np.nan), 0.7 * y])
    assert compute_separation(Training.from_arrays(x, y, 2)).tolist() == [0, 1, 0, 1]
    assert Fisher(3).select(Training.from_arrays(x, y, 2)).tolist() == [1, 3, 0]


@pytest.mark.parametrize("sizes", [(9, 14), (5, 8, 7)])
def test_gini_is_the_impurity_left_by_a_stump_on_tied_values(sizes):
    training = make_training_set(sizes)
    training.x[:] = training.x.round()
    expected = []
    for gene in training.x.T:
        tree = DecisionTreeClassifier(max_depth=1).fit(gene[:, None], training.y).tree_
        expected.append(tree.impurity[1:] @ tree.n_node_samples[1:] / sum(sizes))
    np.testing.assert_allclose(compute_impurities(training), expected, atol=1e-11)
    assert Gini(1).select(training) == np.argmin(np.round(expected, 11))


@pytest.mark.parametrize("sizes", [(9, 14), (5, 8, 7)])
def test_t_is_the_largest_against_the_rest_with_population_deviations(sizes):
    training = make_training_set(sizes)
    x, y = training.x, training.y

    def summarise_rows(rows):
        return rows.mean(axis=0), rows.std(axis=0), len(rows)

    each = [
        ttest_ind_from_stats(
            *summarise_rows(x[y == k]), *summarise_rows(x[y != k]), equal_var=False
        ).statistic
        for k in range(len(sizes))
    ]
    np.testing.assert_allclose(compute_max_t(training), np.abs(each).max(axis=0))

import numpy as np
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.decomposition import PCA

from microsql.inference.gene_effects import estimate_gene_effects
from microsql.inference.sample_geometry import compute_principal_components
from tests.support import simulate_dataset

DATA = simulate_dataset((10, 8, 12))
Y = np.repeat([0, 1], 20)


def test_p_values_are_those_of_the_analysis_of_variance():
    expected = stats.f_oneway(*(DATA.values[DATA.codes == k] for k in range(3))).pvalue
    assert_allclose(estimate_gene_effects(DATA.values, DATA.codes, None).p_values, expected)


def test_the_effect_size_of_two_classes_is_cohens_d():
    x = simulate_dataset((20, 20)).values
    t = stats.ttest_ind(x[20:], x[:20]).statistic
    assert_allclose(estimate_gene_effects(x, Y, None).effect_sizes[1], t * np.sqrt(2 / 20))


def test_replicates_in_a_group_add_no_significance():
    groups = np.arange(30).repeat(3)
    tripled = estimate_gene_effects(DATA.values[groups], DATA.codes[groups], groups)
    assert_allclose(tripled.p_values, estimate_gene_effects(DATA.values, DATA.codes, None).p_values)


def test_components_match_scikit_learn():
    x, oracle = DATA.values - DATA.values.mean(axis=0), PCA(2)
    coordinates, shares = compute_principal_components(x @ x.T, 2)
    assert_allclose(np.abs(coordinates), np.abs(oracle.fit_transform(x)))
    assert_allclose(shares, oracle.explained_variance_ratio_)

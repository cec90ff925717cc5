import numpy as np

from microsql.data.missing import compute_observed_means, fill_missing
from microsql.kernels.statistics.imputation import fill_with_means


def test_nan_gets_mean_of_given_rows_and_unobserved_gene_is_zero():
    x = np.random.default_rng(0).normal(size=(12, 19))
    x[x > 0.8] = np.nan
    rows, means_from = np.array([11, 2, 9]), np.arange(8)
    x[means_from, 3], x[11, 3] = np.nan, 5.0
    expected = fill_missing(x[rows], compute_observed_means(x[means_from]))
    np.testing.assert_allclose(fill_with_means(x, rows, means_from), expected, rtol=1e-12)

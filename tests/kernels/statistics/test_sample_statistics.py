import numpy as np

from microsql.kernels.statistics.sample_statistics import (
    compute_deviation_moments,
    compute_relative_sizes,
)

RNG = np.random.default_rng(0)
X = np.where(RNG.random((5, 37)) < 0.2, np.nan, RNG.normal(3, 2, (5, 37)))
MEANS, VARIANCES = RNG.normal(3, 1, 37), RNG.random(37)


def test_sizes_count_only_genes_that_both_have():
    magnitudes = np.append(np.nan, VARIANCES[1:])
    known = ~np.isnan(X + magnitudes)
    expected = [abs(x[k]).sum() / magnitudes[k].sum() for x, k in zip(X, known, strict=True)]
    np.testing.assert_allclose(compute_relative_sizes(X, magnitudes), expected)
    assert compute_relative_sizes(np.full((1, 37), np.nan), magnitudes) == [1]


def test_moments_are_numpys_on_each_rows_known_values():
    for x, moments in zip(X, compute_deviation_moments(X, MEANS, VARIANCES, 3.0).T, strict=True):
        k = ~np.isnan(x)
        gaps = (x - MEANS)[k]
        spreads = x[k].var(), MEANS[k].var(), VARIANCES[k].mean()
        np.testing.assert_allclose(moments, [k.sum(), gaps.mean(), np.mean(gaps**2), *spreads])


def test_row_without_values_has_finite_moments():
    assert np.isfinite(
        compute_deviation_moments(np.full((1, 37), np.nan), MEANS, VARIANCES, 3.0)
    ).all()

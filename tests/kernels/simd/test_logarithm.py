import numpy as np
from numpy.testing import assert_allclose

from microsql.kernels.simd.logarithm import compute_mean_magnitudes, transform_rows_asinh


def test_asinh_matches_numpy_over_the_whole_range():
    sizes = np.concatenate([np.geomspace(1e-300, 1e300, 5001), np.linspace(0, 9, 5001)])
    x = np.array([[*sizes, np.nan, np.inf], [*-sizes, np.nan, -np.inf]])
    factors, out = np.array([1.0, 0.5]), np.empty_like(x)
    transform_rows_asinh(x, factors, out)
    assert_allclose(out, np.arcsinh(x * factors[:, None]), rtol=1e-15, atol=1e-15)


def test_mean_magnitudes_skip_missing_values_and_are_never_zero():
    x = np.array([[-1, 3, np.nan], [0, 0, 0], [np.nan] * 3])
    assert compute_mean_magnitudes(x).tolist() == [2, 1, 1]

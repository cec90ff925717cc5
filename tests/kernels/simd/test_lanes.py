import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from microsql.kernels.jit import kernel
from microsql.kernels.linalg.distances import compute_squared_distances
from microsql.kernels.simd.lanes import as_lanes, exp2


@kernel
def raise_two(powers):
    vectors = as_lanes(powers)
    for i in range(len(vectors)):
        vectors[i] = exp2(vectors[i])


@pytest.mark.parametrize(
    ("dtype", "width", "error"), [(np.float32, 16, 5e-7), (np.float64, 8, 5e-14)]
)
def test_exp2_is_accurate(dtype, width, error):
    powers = np.linspace(-100, 100, 8000, dtype=dtype).reshape(-1, width)
    expected = np.exp2(powers.astype(np.float64))
    raise_two(powers)
    assert_allclose(powers, expected, rtol=error)


@pytest.mark.parametrize("p", [1, 300])
@pytest.mark.parametrize("m", [1, 7, 8, 9, 17])
@pytest.mark.parametrize("n", [1, 4, 6])
def test_distances_are_right_for_every_remainder(n, m, p):
    rng = np.random.default_rng(0)
    a, b = rng.normal(1e5, size=(2, n, p)), rng.normal(1e5, size=(2, m, p))
    b[:, 0] = a[:, 0]
    expected = [cdist(left, right, "sqeuclidean") for left, right in zip(a, b, strict=True)]
    assert_allclose(compute_squared_distances(a, b), expected, rtol=1e-9)

import numpy as np
from numpy.testing import assert_allclose
from scipy.special import expit

from microsql.kernels.jit import kernel
from microsql.kernels.simd.lanes import SINGLES, as_lanes
from microsql.kernels.simd.logistic import logistic


@kernel
def apply_logistic(values):
    vectors = as_lanes(values)
    for i in range(len(vectors)):
        vectors[i] = logistic(vectors[i])


def test_logistic_is_accurate_in_both_tails_and_saturates_short_of_denormals():
    x = np.append(np.linspace(-40, 40, 200 * SINGLES - 2), [-1e30, 1e30]).astype(np.float32)
    values, limit = x.reshape(-1, SINGLES).copy(), 40 * np.log(2)
    apply_logistic(values)
    # Turning a large x into a power of two rounds it by up to 2e-6.
    assert_allclose(values.ravel(), expit(x.astype(float).clip(-limit, limit)), rtol=3e-6)

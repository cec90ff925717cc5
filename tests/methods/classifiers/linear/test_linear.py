import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.neighbors import NearestCentroid
from sklearn.svm import SVC

from microsql.methods.classifiers.gaussian.shrunken_centroids import ShrunkenCentroids
from microsql.methods.classifiers.linear.linear_svm import LinearSvm
from microsql.methods.classifiers.linear.logistic import MultinomialLogistic
from microsql.methods.core.subsets import Batch, Training
from tests.support import simulate_dataset


@pytest.mark.parametrize("sizes", [(14, 9), (10, 8, 12)])
def test_the_linear_svm_matches_libsvm(sizes):
    data, test = simulate_dataset(sizes, shift=0.7), simulate_dataset(sizes, seed=1).values
    svm = LinearSvm(c=3.0)
    scores = svm.score(svm.fit(Training.from_arrays(data.values, data.codes, len(sizes))), test)
    for k in range(len(sizes)):
        oracle = SVC(kernel="linear", C=3 / data.values.var(axis=0).sum(), tol=1e-6)
        expected = oracle.fit(data.values, data.codes == k).decision_function(test)
        assert_allclose(scores[:, k], expected, atol=5e-3)


def test_centroids_shrink_as_in_scikit_learn():
    data = simulate_dataset((10, 8, 12))
    model = ShrunkenCentroids(1.2).fit(Training.from_arrays(data.values, data.codes, 3))
    oracle = NearestCentroid(shrink_threshold=1.2).fit(data.values, data.codes)
    sd = oracle.within_class_std_dev_ + np.median(oracle.within_class_std_dev_)
    assert_allclose(model["centre"][0] + model["weights"][0] * sd**2, oracle.centroids_)


def test_logistic_regression_converges_on_thousands_of_small_skewed_sets():
    y = np.tile(np.arange(12) % 3, (5000, 1))
    x = np.random.default_rng(0).lognormal(size=(*y.shape, 3)) * (1 + 2 * y[..., None])
    model = MultinomialLogistic().fit_batch(Batch(x, y, 3, np.arange(len(y))))
    assert np.isfinite(model["weights"]).all()

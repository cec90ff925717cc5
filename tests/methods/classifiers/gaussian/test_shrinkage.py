import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import log_softmax
from scipy.stats import multivariate_normal

from microsql.methods.core.subsets import Training
from microsql.methods.resolve import resolve
from microsql.studies.ensemble import EnsembleStudy
from microsql.studies.roc import PaperRocStudy, RocStudy
from tests.support import simulate_dataset


def log_densities(x, y, new, borrowed):
    """With whole covariance matrices."""
    x, new = (z / x.std(axis=0, ddof=1) for z in (x, new))
    classes, (n, p) = [x[y == k] for k in range(3)], x.shape
    scatters = [np.cov(own.T) * (len(own) - 1) for own in classes]
    pooled, share = sum(scatters) / (n - 3), p / (p + n - 3)
    ridge = share * np.trace(pooled) / p * np.eye(p)
    mixed = [
        (scatter + borrowed * pooled) / (len(own) - 1 + borrowed)
        for own, scatter in zip(classes, scatters, strict=True)
    ]
    return np.transpose(
        [
            multivariate_normal(own.mean(axis=0), (1 - share) * covariance + ridge).logpdf(new)
            for own, covariance in zip(classes, mixed, strict=True)
        ]
    )


@pytest.mark.parametrize("p", [4, 60])
def test_scores_are_those_of_gaussians_with_the_shrunken_covariances(p):
    units, y = np.geomspace(0.1, 50, p), np.repeat([0, 1, 2], [12, 8, 5])
    x, new = (simulate_dataset((12, 8, 5), p, seed=seed).values * units + 3 for seed in (0, 1))
    linear, quadratic = (
        method.score(method.fit(Training.from_arrays(x, y, 3)), new)
        for method in (resolve("lda"), resolve("qda"))
    )
    assert_allclose(
        log_softmax(linear, 1), log_softmax(log_densities(x, y, new, 1e12), 1), atol=1e-6
    )
    expected = log_densities(x, y, new, 4 * p)
    shortfalls = (quadratic.max(axis=1, keepdims=True) - quadratic) ** 2 / 2
    assert_allclose(shortfalls, expected.max(axis=1, keepdims=True) - expected, atol=1e-6)


def test_qda_still_tells_classes_that_differ_only_in_spread():
    y = np.arange(200) % 2
    x, new = np.random.default_rng(0).normal(size=(2, 200, 5)) * (1 + 2 * y[:, None])
    method = resolve("qda")
    assert (
        method.score(method.fit(Training.from_arrays(x, y, 2)), new).argmax(axis=1) == y
    ).mean() > 0.85


@pytest.mark.parametrize("preset", [RocStudy, PaperRocStudy, EnsembleStudy])
def test_papers_studies_do_not_shrink(preset):
    assert [method.predictor.shrinkage for method in preset(["lda", "qda"]).methods.values()] == [
        0,
        0,
    ]

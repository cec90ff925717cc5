"""What must hold of the classifiers that choose their own genes from a whole matrix."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from microsql.errors import DataError
from microsql.methods.core.subsets import Training
from microsql.methods.resolve import resolve
from microsql.resampling.engine import fit_splits
from microsql.resampling.splitters.split import Split
from tests.support import simulate_dataset

pytestmark = pytest.mark.parametrize("name", ["enet", "forest", "tsp"])


def simulate_cohort(sizes=(20, 20), n_features=300, shift=2.5, seed=0):
    x = simulate_dataset(sizes, n_features, shift, seed).values
    return x, np.repeat(np.arange(len(sizes)), sizes)


def fit_method(name, x, y, groups=None):
    method = resolve(name)
    return method, method.fit(Training.from_arrays(x, y, int(y.max()) + 1, groups))


@pytest.mark.parametrize("sizes", [(20, 20), (34, 6), (12,) * 10])
def test_classifier_finds_the_genes_and_the_classes(name, sizes):
    (x, y), (new, _) = simulate_cohort(sizes), simulate_cohort(sizes, seed=1)
    method, fit = fit_method(name, x, y)
    assert (fit.genes[:4] < 5 * len(sizes)).all()
    assert (method.score(fit, new).argmax(axis=1) == y).mean() > 0.7


def test_split_is_fitted_as_if_its_test_samples_did_not_exist(name):
    x, y = simulate_cohort(shift=1.0)
    x[np.random.default_rng(0).random(x.shape) < 0.05] = np.nan
    x[:, 20], test, train = 3.0, np.arange(0, 40, 4), np.flatnonzero(np.arange(40) % 4)
    x[test[0]] += 5
    method, fit = fit_method(f"prepare(log)+{name}", x[train], y[train])
    held_out = fit_splits({0: method}, Training.from_arrays(x, y, 2), [Split(train, test, 0)])[0]
    # Rounding can swap two splits of equal gain in a few trees.
    tolerance = 0.05 if name == "forest" else 1e-3
    assert_allclose(held_out.scores, method.score(fit, x[test]), atol=tolerance)


def test_classifier_reads_only_the_genes_that_it_names(name):
    x, y = simulate_cohort(n_features=3000)
    method, fit = fit_method(name, x, y)
    others = np.setdiff1d(range(3000), method.get_input_columns(fit, 3000))
    changed = x.copy()
    changed[:, others] = 9.0
    assert len(others) > 1000
    assert_allclose(method.score(fit, changed), method.score(fit, x))


@pytest.mark.parametrize(
    ("x", "y", "groups"),
    [
        (np.eye(2), np.arange(2), None),
        (np.ones((6, 3)), np.arange(6) % 2, None),
        (*simulate_cohort((4, 4), 10), np.zeros(8, int)),
        (*simulate_cohort((4, 4), 10), np.repeat([0, 1], 4)),
        (*simulate_cohort((8, 1, 8), 10), None),
    ],
    ids=["two samples", "constant", "one group", "a group a class", "a class of one"],
)
def test_minimal_cohorts_get_finite_scores(name, x, y, groups):
    method, fit = fit_method(name, x, y, groups)
    assert np.isfinite(method.score(fit, x)).all()


def test_seed_alone_decides_a_fit(name):
    x, y = simulate_cohort(shift=1.0)
    method, training = resolve(name), Training.from_arrays(x, y, 2)
    assert_allclose(*(method.score(method.fit(replace(training, seed=3)), x) for _ in range(2)))


def test_missing_values_are_refused(name):
    x, y = simulate_cohort()
    x[0, 0] = np.nan
    with pytest.raises(DataError, match="missing"):
        fit_method(name, x, y)

"""What must hold of every classifier in the registry."""

import io

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from microsql.errors import DataError
from microsql.methods.core import registry
from microsql.methods.core.batch_steps import BatchClassifier
from microsql.methods.core.subsets import Batch, Training
from microsql.methods.resolve import resolve
from microsql.models.serialization.arrays import flatten_fit, unflatten_fit
from microsql.resampling.engine import fit_splits
from microsql.resampling.splitters.split import Split
from microsql.studies.roc.study import CLASSIFIERS
from tests.support import simulate_dataset

BATCHED = sorted(
    name for name, cls in registry.get_steps().items() if issubclass(cls, BatchClassifier)
)


@pytest.fixture(params=BATCHED)
def method(request):
    return resolve(request.param)


def make_blobs(per_class=12, p=4, n_classes=2, seed=0):
    """Training samples, labels and test samples, with the same labels, far apart by class."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.repeat(np.arange(n_classes), per_class))
    centres = 10.0 * np.array([rng.permutation(n_classes) for _ in range(p)]).T
    return centres[y] + rng.normal(size=(len(y), p)), y, centres[y] + rng.normal(size=(len(y), p))


def fit(method, x, y, seed=0):
    return method.fit(Training.from_arrays(x, y, int(y.max()) + 1, seed=seed))


def compute_accuracy(method, x, y, test):
    model = fit(method, x, y)
    scores = method.score(model, test)
    assert scores.shape == (len(test), y.max() + 1)
    assert np.isfinite(scores).all()
    return (method.decide(model, scores) == y).mean()


def test_roc_study_runs_fourteen_batch_classifiers():
    assert len(set(CLASSIFIERS) & set(BATCHED)) == 14


def test_classifier_separates_distant_classes(method):
    assert compute_accuracy(method, *make_blobs()) == 1


def test_one_sample_a_class_is_enough(method):
    x, y, _ = make_blobs(per_class=1, p=6, n_classes=3)
    assert compute_accuracy(method, x, y, x) == 1


def test_constant_and_duplicate_features_are_tolerated(method):
    x, y, test = make_blobs()
    x, test = (np.column_stack([z, z[:, 0], np.full(len(z), 0.1)]) for z in (x, test))
    assert compute_accuracy(method, x, y, test) == 1


def test_features_may_outnumber_samples(method):
    assert compute_accuracy(method, *make_blobs(per_class=6, p=40)) >= 0.75


def test_classifier_takes_ten_classes(method):
    assert compute_accuracy(method, *make_blobs(per_class=25, p=10, n_classes=10)) >= 0.75


@pytest.mark.parametrize(("scale", "shift"), [(1e4, 1e5), (1e-6, 1e-5), (1, 1e5)])
def test_values_may_be_very_large_or_small(method, scale, shift):
    x, y, test = make_blobs()
    assert compute_accuracy(method, x * scale + shift, y, test * scale + shift) == 1


@pytest.mark.parametrize(
    ("front", "n_features", "shift"),
    [("fisher(300)+npe_map(20)", 400, 2.5), ("olda_map", 400, 3.0), ("fisher(38)", 60, 2.5)],
    ids=["neighbourhoods", "no spread in a class", "as many genes as samples"],
)
def test_classifier_works_after_steps_that_leave_a_singular_covariance(
    method, front, n_features, shift
):
    x, test = (simulate_dataset((28, 12), n_features, shift, seed).values for seed in (0, 1))
    if str(method) == "nbc" and "npe" in front:
        pytest.skip("Naive Bayes cannot weigh the one telling direction above the other nineteen.")
    assert (
        compute_accuracy(resolve(f"{front}+{method}"), x, np.repeat([0, 1], [28, 12]), test) > 0.85
    )


@pytest.mark.parametrize("n_features", [1, 400])
def test_classifier_works_on_one_gene_or_hundreds_that_are_far_from_zero(method, n_features):
    y, rng = np.arange(40) % 2, np.random.default_rng(0)
    x, test = rng.normal(8, size=(2, 40, n_features)) + y[:, None] * 7 * n_features**-0.45
    assert compute_accuracy(method, x, y, test) > 0.85


def test_no_class_is_favoured_on_uninformative_features(method):
    y, rows = np.array([0, 1, 0, 1]), np.arange(4)
    splits = [Split(rows, rows, seed, (y + seed) % 2, is_shuffled=True) for seed in range(100)]
    result = fit_splits({0: method}, Training.from_arrays(np.ones((4, 2)), y, 2), splits)[0]
    assert 0.3 < result.predicted.mean() < 0.7


@pytest.mark.parametrize("n_values", [2, 1000], ids=["ties", "no ties"])
def test_no_class_is_favoured_by_name_or_row_order(method, n_values):
    y, counts = np.repeat(np.arange(4), 8), np.zeros(4)
    for seed in range(40):
        x, test = np.random.default_rng(seed).integers(n_values, size=(2, 32, 40)).astype(float)
        model = fit(method, x, y, seed)
        counts += np.bincount(method.decide(model, method.score(model, test)), minlength=4)
    assert counts.max() / counts.sum() < 0.35


def test_fit_is_plain_arrays_that_survive_storage(method):
    x, y, test = make_blobs()
    model, file = fit(method, x, y), io.BytesIO()
    np.savez(file, allow_pickle=False, **flatten_fit(model))
    file.seek(0)
    assert_array_equal(
        method.score(unflatten_fit(dict(np.load(file))), test), method.score(model, test)
    )


def test_score_does_not_depend_on_the_other_test_samples(method):
    x, y, test = make_blobs(n_classes=3)
    model = fit(method, x, y)
    alone = np.vstack([method.score(model, sample[None]) for sample in test])
    assert_allclose(alone, method.score(model, test), atol=1e-9)


def test_fit_is_the_same_alone_and_in_a_batch(method):
    rng, classifier = np.random.default_rng(0), method.predictor
    x, test = rng.normal(size=(3, 14, 5)), rng.normal(size=(3, 9, 5))
    y = np.array([np.arange(14) % 3, np.minimum(np.arange(14), 2), np.arange(14) // 6])
    together = classifier.score_batch(classifier.fit_batch(Batch(x, y, 3, np.arange(3))), test)
    for i in range(3):
        model = classifier.fit_batch(Batch(x[i : i + 1], y[i : i + 1], 3, np.array([i])))
        alone = classifier.score(model, test[i])
        assert_allclose(together[i], alone, atol=1e-6)


def test_missing_values_are_refused(method):
    x, y, _ = make_blobs()
    x[0, 0] = np.nan
    with pytest.raises(DataError, match="missing"):
        fit(method, x, y)

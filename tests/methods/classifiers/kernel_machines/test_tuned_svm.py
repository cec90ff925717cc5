import numpy as np
import pytest
from sklearn.metrics.pairwise import polynomial_kernel, rbf_kernel
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from microsql.methods.classifiers.kernel_machines.gram_svms import (
    COSTS,
    list_settings_by_preference,
)
from microsql.methods.classifiers.kernel_machines.tuned_svm import TunedSvm
from microsql.methods.core.subsets import Training
from tests.support import simulate_dataset


def compute_explicit_kernel(x, n, degree, gamma):
    x = x - x[:n].mean(axis=0)
    x = x / np.sqrt(np.mean(np.sum(x[:n] ** 2, axis=1)))
    if degree == 0:
        return rbf_kernel(x, x[:n], gamma)
    return polynomial_kernel(x, x[:n], int(degree), gamma=1, coef0=int(degree > 1))


def make_svm(c, n_classes):
    svc = SVC(kernel="precomputed", C=c)
    return svc if n_classes == 2 else OneVsRestClassifier(svc)


@pytest.mark.parametrize(("sizes", "ring"), [((17, 14), False), ((20, 20), True), ((9, 8, 7), 0)])
def test_setting_and_scores_are_those_of_a_grid_search_with_libsvm(sizes, ring):
    data, k = simulate_dataset(sizes, 3 if ring else 15, shift=0 if ring else 0.7), len(sizes)
    x, y = data.values * (1 + 3 * ring * data.codes[:, None]) + 100, data.codes
    training, step = Training.from_arrays(x, y, k), TunedSvm(folds=3)
    folds = PredefinedSplit(training.get_inner_folds(3))
    settings, _ = list_settings_by_preference("all", COSTS)
    accuracies = [
        cross_val_score(
            make_svm(c, k), compute_explicit_kernel(x, len(x), *shape), y, cv=folds
        ).mean()
        for *shape, c in settings
    ]
    *shape, c = best = settings[np.argmax(np.round(accuracies, 9))]
    model = step.fit(training)
    assert model["setting"].tolist() == best.tolist()
    assert not ring or shape[0] != 1

    matrix = compute_explicit_kernel(np.vstack([x, x + 0.3]), len(x), *shape)
    expected = make_svm(c, k).fit(matrix[: len(x)], y).decision_function(matrix[len(x) :])
    scores = step.score(model, x + 0.3)
    np.testing.assert_allclose(scores[:, 1] if k == 2 else scores, expected, atol=0.02)


def test_ties_prefer_the_linear_kernel_then_c_near_ten_then_the_smaller_parameter():
    settings, _ = list_settings_by_preference("all", COSTS)
    assert len(settings) == 35
    assert settings[:5].tolist() == [[1, 0, c] for c in (10, 1, 100, 0.1, 1000)]
    assert settings[5:7].tolist() == [[0, 1 / 32, 10], [0, 1 / 8, 10]]


def test_class_of_one_training_sample_gets_the_simplest_setting():
    model = TunedSvm().fit(Training.from_arrays(np.eye(3), np.array([0, 0, 1]), 2))
    assert (model.chosen["degree"], model.chosen["c"]) == (1, 10)

import numpy as np
import pytest
from sklearn import metrics

from microsql.outcomes.auc import compute_balanced_accuracy, compute_one_versus_rest_auc


def test_a_batch_of_tied_scores_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    y, scores = rng.integers(3, size=40), rng.integers(5, size=(2, 40, 3)).astype(float)
    predicted = scores.argmax(axis=2)
    assert compute_balanced_accuracy(y, predicted)[1] == pytest.approx(
        metrics.balanced_accuracy_score(y, predicted[1])
    )
    assert compute_one_versus_rest_auc(y, scores)[1] == pytest.approx(
        metrics.roc_auc_score(np.eye(3)[y], scores[1])
    )


def test_one_class_has_no_auc():
    assert np.isnan(compute_one_versus_rest_auc(np.array([1, 1]), np.eye(2)))

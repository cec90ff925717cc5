"""What must hold for every method of the ensemble study."""

from dataclasses import replace

import numpy as np
import pytest

from microsql.errors import DataError
from microsql.methods.core.subsets import Training
from microsql.methods.ensembles.paper_pipelines import PAPER_PIPELINES
from microsql.methods.resolve import resolve
from microsql.models.serialization.arrays import flatten_fit, unflatten_fit
from tests.methods.ensemble_support import make_training_set, make_trial

FEW_MEMBERS = {name: {"layouts": 2} for name in ("lbp", "lpq", "lqp")}
METHODS = [name for name in PAPER_PIPELINES if "_" not in name or name == "rs_half"]


@pytest.mark.parametrize("name", METHODS)
def test_stored_model_scores_each_sample_alone_as_the_study_does(name):
    training, x = make_training_set((9, 8, 7), 150), make_training_set((2, 2, 2), 150, seed=1).x
    training.x[0, :9] = training.x[:, 20] = x[1, 3] = np.nan
    method = resolve(name, FEW_MEMBERS)
    _, scores = method.fit_and_score(make_trial(training, x))
    model = unflatten_fit(flatten_fit(method.fit(replace(training))))
    assert all(value.dtype.kind in "fiu" for value in flatten_fit(model).values())
    np.testing.assert_allclose(method.score(model, x), scores, atol=1e-6)
    np.testing.assert_allclose(method.score(model, x[4:5]), scores[4:5], atol=1e-6)


@pytest.mark.parametrize("name", METHODS)
def test_tiny_constant_and_many_class_inputs_give_finite_scores(name):
    method = resolve(name, FEW_MEMBERS)
    for training in (
        make_training_set((5, 5), 2),
        make_training_set((1, 1), 1),
        make_training_set((2,) * 10, 7),
        make_training_set((4, 0, 4), 7),
        Training.from_arrays(np.full((6, 3), 0.1), np.arange(6) % 2, 2),
    ):
        scores = method.score(method.fit(training), training.x + 1)
        assert scores.shape == (len(training.y), training.n_classes)
        assert np.isfinite(scores).all()


@pytest.mark.parametrize("name", METHODS)
def test_strong_signal_is_learnt(name):
    def make_samples(seed):
        training = make_training_set((15, 15), 144, shift=0, seed=seed)
        training.x[training.y == 1, :60] += 6
        return training

    method, new = resolve(name, {"lqp": {"layouts": 3}}), make_samples(1)
    model, scores = method.fit_and_score(make_trial(make_samples(0), new.x))
    assert np.mean(method.decide(model, scores) == new.y) >= 0.8


@pytest.mark.parametrize("notation", ["gini+knn", "npe_map+knn", "tuned_svm", "lbp", "knn"])
def test_missing_values_without_impute_are_an_error(notation):
    training = make_training_set()
    training.x[0, 0] = np.nan
    with pytest.raises(DataError, match="`impute`"):
        resolve(notation).fit(training)

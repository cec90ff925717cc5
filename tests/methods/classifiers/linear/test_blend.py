import io

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Ridge

from microsql.kernels.statistics.group_folds import assign_folds
from microsql.methods.classifiers.linear.blend import Blend
from microsql.methods.core.subsets import Training
from microsql.methods.resolve import resolve
from microsql.models.serialization.arrays import flatten_fit, unflatten_fit
from microsql.outcomes.continuous import ContinuousOutcome
from tests.methods.solver_inputs import build_training, draw_cohort
from tests.support import simulate_dataset

AUTO = resolve("auto")


def fit_auto(dataset):
    return AUTO.fit(Training.from_arrays(dataset.values, dataset.codes, len(dataset.classes)))


def score_new_samples(sizes, n_features, shift, seed=0):
    """Probabilities for new samples, and their classes."""
    test = simulate_dataset([10 * size for size in sizes], n_features, shift, seed + 1000)
    return AUTO.score(
        fit_auto(simulate_dataset(sizes, n_features, shift, seed)), test.values
    ), test.codes


def test_one_member_is_ridge_regression_on_emphasised_genes():
    data = simulate_dataset((12, 9, 9), 40)
    x = data.values * np.linspace(0.2, 3, 40)
    model = Blend((25,), (10.0,)).fit(Training.from_arrays(x, data.codes, 3))
    sd = x.std(axis=0, ddof=1)
    z = (x - x.mean(axis=0)) / sd * np.maximum(2 * sd / (sd + np.sort(sd)[20]), 2 / 3)
    between = sum(np.sum(data.codes == k) * z[data.codes == k].mean(0) ** 2 for k in range(3))
    assert_array_equal(model["columns"], np.argsort(-between)[:25])
    panel = (z * (between / (z**2).sum(axis=0)) ** 0.25)[:, model["columns"]]
    expected = (
        Ridge(10 * panel.var(axis=0, ddof=1).mean()).fit(panel, np.eye(3)[data.codes]).coef_.T
    )
    found = model["coefficients"]
    assert_allclose(found / np.linalg.norm(found), expected / np.linalg.norm(expected), atol=2e-3)


@pytest.mark.parametrize("sizes", [(20, 20), (30, 10), (12, 12, 12)])
def test_on_noise_the_brier_score_is_near_that_of_the_prior(sizes):
    excess = []
    for seed in range(12):
        probabilities, y = score_new_samples(sizes, 300, 0, seed)
        truth = np.eye(len(sizes))[y]
        excess.append(np.mean((probabilities - truth) ** 2) - truth.var(axis=0).mean())
    assert np.mean(excess) < 0.02


def test_its_confidence_matches_its_accuracy():
    outcomes = [score_new_samples((30, 30), 300, 0.9, seed) for seed in range(6)]
    probabilities, y = map(np.concatenate, zip(*outcomes, strict=True))
    accuracy = np.mean(probabilities.argmax(axis=1) == y)
    assert accuracy > 0.75
    assert probabilities.max(axis=1).mean() == pytest.approx(accuracy, abs=0.06)


def test_a_few_strong_genes_get_a_small_panel():
    assert (
        fit_auto(simulate_dataset((30, 30), 3000, 1.5)).get_part("classifier").chosen["genes"] <= 32
    )


@pytest.mark.parametrize(
    ("sizes", "n_features"), [((5, 5), 2), ((5, 5), 1), ((2, 2), 10), ((8,) * 10, 60), ((9, 1), 5)]
)
def test_it_takes_tiny_inputs_and_ten_classes(sizes, n_features):
    probabilities, y = score_new_samples(sizes, n_features, 6)
    assert_allclose(probabilities.sum(axis=1), 1)
    assert np.mean(probabilities.argmax(axis=1) == y) >= 0.9


def test_constant_features_give_the_class_proportions():
    model = AUTO.fit(Training.from_arrays(np.ones((12, 3)), np.repeat([0, 1], [9, 3]), 2))
    assert_allclose(AUTO.score(model, np.zeros((1, 3))), [[0.75, 0.25]], atol=0.04)


def test_a_stored_model_scores_raw_samples_alone_as_it_does_together():
    data, file = simulate_dataset(n_features=600), io.BytesIO()
    x = np.exp(data.values + 6)
    x[::3, ::7] = np.nan
    model = AUTO.fit(Training.from_arrays(x, data.codes, 2))
    np.savez(file, allow_pickle=False, **flatten_fit(model))
    file.seek(0)
    stored = unflatten_fit(dict(np.load(file)))
    assert_allclose(np.vstack([AUTO.score(stored, row[None]) for row in x]), AUTO.score(model, x))


def test_inner_folds_keep_groups_whole_and_classes_even():
    y, groups = np.repeat([0, 1], 20), np.arange(40) // 2
    folds = assign_folds(y, groups, 2, 5, 0)
    assert_array_equal(folds[::2], folds[1::2])
    assert_array_equal(np.bincount(folds * 2 + y), 4)


@pytest.mark.parametrize("kind", ["continuous", "survival"])
def test_one_member_is_a_weighted_ridge_regression_on_clipped_genes(kind):
    x, outcome = draw_cohort(kind, 50, 30)
    z = (x - x.mean(axis=0)) / (sd := x.std(axis=0, ddof=1))
    residuals, weights = outcome.compute_residuals(np.zeros((50, 1)))
    weights = np.maximum(weights / weights.mean(), 1e-3)
    emphasis = np.maximum(2 * sd / (sd + np.sort(sd)[15]), 2 / 3)
    sds = emphasis * np.abs(np.corrcoef(residuals.T, x.T)[0, 1:]) ** 0.5
    panel = (z.clip(-2, 2) - z.clip(-2, 2).mean(axis=0)) * sds
    ridge = Ridge(10 * np.mean(sds**2), fit_intercept=False)
    expected = ridge.fit(panel, (residuals[:, 0] - residuals.mean()) / weights, weights).coef_
    model = Blend((30,), (10.0,)).fit(build_training(x, outcome))
    actual, expected = model["coefficients"][:, 0], expected[model["columns"]]
    assert_allclose(actual / np.linalg.norm(actual), expected / np.linalg.norm(expected), atol=3e-3)


def test_one_gene_that_explains_a_number_is_chosen_alone():
    x, outcome = draw_cohort("continuous", 60, 3000, effect=0)
    model = Blend().fit(build_training(x, ContinuousOutcome(outcome.values + 1.5 * x[:, 70])))
    assert list(model.genes) == [70]

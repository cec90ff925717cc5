import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from microsql.methods.core.outliers import winsorize
from microsql.methods.core.response import get_response
from microsql.methods.selectors.fisher import Fisher
from microsql.outcomes.continuous import ContinuousOutcome
from tests.methods.solver_inputs import build_training, draw_cohort


def test_winsorising_changes_only_extreme_values():
    values = np.random.default_rng(0).normal(size=50)
    assert_array_equal(winsorize(values), values)
    assert_array_equal(winsorize(np.append(values, 1e3)), np.append(values, values.max()))


def test_a_target_that_is_mostly_zero_keeps_its_other_values():
    values = np.append(np.zeros(47), [3.0, 5.0, 90.0])
    assert_array_equal(winsorize(values), values)


@pytest.mark.parametrize("side", [-1, 1])
def test_a_tail_is_kept_only_if_the_genes_predict_it(side):
    for seed in range(10):
        x, outcome = draw_cohort("continuous", 100, 500, effect=0, seed=seed)
        is_tail = np.arange(100) < 7
        outcome = ContinuousOutcome(outcome.values + 40 * side * is_tail)
        assert get_response(build_training(x, outcome)).scale < 2
        x[is_tail, :30] += 2
        assert get_response(build_training(x, outcome)).scale > 9


@pytest.mark.parametrize("kind", ["continuous", "survival"])
def test_associations_are_squared_correlations_without_each_fold(kind):
    x, outcome = draw_cohort(kind, 45, 37)
    x[:, 5] = 2.0
    rows = np.arange(5, 45)
    training = build_training(x, outcome).take(rows)
    (matrix, fill, _), folds = training.layout(), np.arange(45) % 3
    actual = get_response(training).compute_associations(matrix.tiles, fill, folds)
    residuals = training.outcome.compute_residuals(np.zeros((40, 1)))[0]
    for left_out in range(4):
        kept = folds[rows] != left_out
        with np.errstate(invalid="ignore", divide="ignore"):
            expected = np.corrcoef(residuals[kept].T, x[rows][kept].T)[0, 1:] ** 2
        assert_allclose(actual[left_out, :37], np.nan_to_num(expected), atol=1e-5)


def test_the_univariate_selector_ranks_survival_as_the_cox_score_test_does():
    x, outcome = draw_cohort("survival", 200, 60)
    derivatives = [outcome.compute_derivatives(0 * x[:, :1], gene[:, None, None]) for gene in x.T]
    statistics = np.array([score[0] ** 2 / variance[0, 0] for _, score, variance in derivatives])
    selected = Fisher(20).select(build_training(x, outcome))
    assert set(selected) == set(np.argsort(-statistics)[:20])

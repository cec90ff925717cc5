import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import zscore
from sklearn.feature_selection import f_classif

from microsql.data.samples import Samples
from microsql.inference import signal_test
from microsql.outcomes.classes import ClassOutcome
from microsql.outcomes.continuous import ContinuousOutcome
from microsql.outcomes.survival import SurvivalOutcome


def draw_noise(n, p):
    return np.random.default_rng(0).uniform(-1.7, 1.7, (n, p))


def run_test(x, outcome, **roles):
    return signal_test.test_signal(x, Samples(outcome, **roles), 99, 0)


def test_first_measure_is_the_global_test_of_each_genes_analysis_of_variance():
    x, y, rng = draw_noise(30, 40), np.repeat([0, 1, 2], [14, 10, 6]), np.random.default_rng(1)
    orders = np.array([rng.permutation(30) for _ in range(50)])
    contrasts = signal_test.get_contrasts(ClassOutcome(y, 3))
    measures = signal_test.SignalMeasures(x, 0 * y).compute(contrasts[orders])
    ratios = np.array([f_classif(x, labels)[0] for labels in y[orders]]) * 2 / 27
    expected = zscore(np.log((ratios / (1 + ratios)).sum(axis=1)))
    assert_allclose(measures[:, 0], expected, atol=1e-4)


def test_survival_contrasts_give_the_log_rank_score():
    outcome = SurvivalOutcome(np.array([1.0, 2, 3, 4]), np.array([1.0, 0, 1, 0]))
    expected = np.array([1 - 1 / 4, -1 / 4, 1 - 3 / 4, -3 / 4])
    assert_allclose(signal_test.get_contrasts(outcome)[:, 0], expected / np.linalg.norm(expected))


def test_classes_with_equal_means_are_found_by_their_neighbours_or_spread():
    x, y = draw_noise(120, 4), np.arange(120) % 2
    assert run_test(x, ClassOutcome(1 * (x[:, 0] * x[:, 1] > 0), 2)).p_value == 0.01
    assert run_test(draw_noise(120, 50) * (1 + y[:, None]), ClassOutcome(y, 2)).p_value == 0.01


@pytest.mark.parametrize("kind", ["continuous", "survival"])
def test_one_marker_of_a_skewed_outcome_is_found(kind):
    x = draw_noise(60, 100)
    values = np.exp(8 * x[:, 0])
    outcome = (
        ContinuousOutcome(values) if kind == "continuous" else SurvivalOutcome(values, values**0)
    )
    assert run_test(x, outcome).p_value == 0.01
    assert run_test(x[:, 1:], outcome).p_value > 0.05


def test_censoring_that_follows_the_genes_is_no_signal():
    rng, is_short = np.random.default_rng(0), np.arange(100) < 85
    p_values = []
    for _ in range(12):
        x = rng.normal(size=(100, 80)) * np.where(is_short, 0.5, 1)[:, None]
        time, end = rng.exponential(110, 100), np.where(is_short, 15, 120)
        outcome = SurvivalOutcome(np.minimum(time, end), 1.0 * (time <= end))
        p_values.append(run_test(x + np.outer(is_short, rng.normal(size=80)), outcome).p_value)
    assert np.median(p_values) > 0.25


def test_batch_effects_do_not_change_the_statistic():
    x, outcome, batches = draw_noise(24, 30), ClassOutcome(np.arange(24) % 2, 2), np.arange(24) // 8
    shifted = run_test(x + 5 * draw_noise(3, 30)[batches], outcome, batches=batches)
    assert_allclose(shifted.null, run_test(x, outcome, batches=batches).null, atol=1e-2)


def test_constant_values_give_a_p_value_of_one():
    assert run_test(np.ones((8, 3)), ClassOutcome(np.arange(8) % 2, 2)).p_value == 1

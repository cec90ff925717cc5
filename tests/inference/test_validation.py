import numpy as np
import pytest
from scipy.stats import norm

from microsql.inference.validation import compute_validation_measures, estimate_rank_correlation


def measures(y, scores, groups=None):
    found = compute_validation_measures(
        y, (scores > 0) * 1, np.column_stack([-scores, scores]), groups
    )
    return {(name, k): interval for name, k, interval, _ in found}


@pytest.mark.parametrize("gap", [0.0, 1.0, 3.0])
def test_intervals_cover_the_truth(gap):
    rng, y = np.random.default_rng(0), np.repeat([0, 1], [24, 10])
    covered = []
    for _ in range(200):
        found = measures(y, rng.normal(gap * (y - 0.5)))
        truths = {key: norm.cdf(gap / (2**0.5 if key[0] == "AUC" else 2)) for key in found}
        covered.append([low <= truths[key] <= high for key, (_, low, high) in found.items()])
    assert np.mean(covered, axis=0).min() >= 0.92


def test_repeated_samples_of_a_patient_do_not_narrow_an_interval():
    y = np.repeat([0, 1], 10)
    scores = np.random.default_rng(0).normal(y - 0.5)
    once = measures(y, scores)
    thrice = measures(np.tile(y, 3), np.tile(scores, 3), np.tile(np.arange(20), 3))
    np.testing.assert_allclose(list(thrice.values()), list(once.values()))


def test_one_sample_says_nothing():
    assert measures(np.array([1]), np.array([2.0]))["accuracy", None] == (1, 0, 1)


def test_a_baseline_is_the_measure_of_always_naming_the_largest_class():
    y, groups = np.repeat([0, 1, 3], [3, 7, 5]), np.arange(15) // 2
    found = list(compute_validation_measures(y, np.ones_like(y), np.zeros((15, 4)), groups))
    np.testing.assert_allclose([row[3] for row in found], [row[2][0] for row in found], atol=1e-12)


def test_the_rank_correlation_interval_has_fishers_width_and_ignores_outliers():
    rng, units = np.random.default_rng(0), np.arange(400)
    observed, predicted = rng.normal(size=(2, 400))
    interval = estimate_rank_correlation(observed, predicted, units, 0)
    assert interval.high - interval.low == pytest.approx(2 * 1.96 / np.sqrt(397), rel=0.25)
    assert estimate_rank_correlation(np.exp(20 * observed), predicted + 9, units, 0) == interval
    assert estimate_rank_correlation(observed, np.ones(400), units, 0) is None

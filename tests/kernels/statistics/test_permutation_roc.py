import numpy as np
import pytest
from scipy import stats

from microsql.kernels.statistics.permutation_roc import (
    compute_permutation_aucs,
    compute_roc_points,
    compute_smoothed_shape,
    compute_untruncated_aucs,
)


def pack_sides(observed, null):
    observed, null = np.array(observed, dtype=float), np.array(null, dtype=float)
    return observed, np.array([0, len(observed)]), null, np.array([0, len(null)])


def compute_auc(observed, null):
    return compute_permutation_aucs(*pack_sides(observed, null), compute_smoothed_shape())[0]


def smooth_accuracies(accuracies):
    m, s = np.mean(accuracies), np.std(accuracies, ddof=1)
    quantiles = m + s * stats.norm.ppf((np.arange(1000) + 0.5) / 1000)
    edges = np.linspace(max(m - 4 * s, 0), min(m + 4 * s, 1), 1001)
    bins = (edges[1:] + edges[:-1]) / 2
    density = stats.norm.pdf(bins[:, None], quantiles, 1.06 * s * 1000**-0.2).sum(axis=1)
    return bins, density / density.sum()


def test_auc_matches_definition_near_the_bounds():
    observed, null = [1, 1, 0.9, 0.7], [0, 0.1, 0.9, 1, 0.5]
    (a, p), (b, q) = smooth_accuracies(observed), smooth_accuracies(null)
    assert compute_auc(observed, null) == pytest.approx(p @ (a[:, None] > b) @ q, abs=1e-6)


@pytest.mark.parametrize("shift", [-0.05, 0.02, 0.1])
def test_auc_matches_closed_form_away_from_the_bounds(shift):
    rng = np.random.default_rng(0)
    observed, null = rng.normal(0.5 + shift, 0.03, 40), rng.normal(0.5, 0.05, 40)
    spread = np.sqrt(1.071 * (observed.var(ddof=1) + null.var(ddof=1)))
    expected = stats.norm.cdf((observed.mean() - null.mean()) / spread)
    assert compute_auc(observed, null) == pytest.approx(expected, abs=5e-4)
    assert compute_untruncated_aucs(*pack_sides(observed, null))[0] == pytest.approx(
        expected, abs=1e-4
    )


@pytest.mark.parametrize(
    ("observed", "null", "expected"),
    [
        ([0.7] * 3, [0.7] * 7, 0.5),
        ([1, 1], [0.5, 0.5], 1),
        ([0.1], [0.3], 0),
        ([0.5], [0.4, 0.6], 0.5),
    ],
)
def test_equal_accuracies_are_a_point_mass(observed, null, expected):
    assert compute_auc(observed, null) == pytest.approx(expected)


def test_area_under_the_curve_is_the_auc():
    observed, null = np.array([0.6, 0.9, 0.8]), np.array([0.3, 0.7, 0.5])
    _, false_rate, true_rate = compute_roc_points(observed, null)
    assert np.trapezoid(true_rate, false_rate) == pytest.approx(compute_auc(observed, null))

"""Quick versions of the simulations in `benchmarks`."""

import numpy as np
import pytest

from benchmarks.common import as_dataset
from benchmarks.evaluate_simulations import Scenario, simulate
from microsql.inference import signal_test

QUICK = {"folds": 5, "repeats": 1, "inner_folds": 3, "genes": [2, 8, 30], "permutations": 0}
PANELS = ["nsc", "knn", "linsvm"]


def test_on_noise_the_headline_averages_chance_and_the_winner_does_not():
    found = simulate(Scenario((15, 15), n_genes=60, n_new=600), range(20), PANELS, **QUICK)
    assert found["headline"].mean() == pytest.approx(0.5, abs=0.05)
    assert found["uncorrected"].mean() > found["headline"].mean() + 0.04
    assert found["accuracy"].mean() >= 0.9


def test_intervals_cover_the_truth_on_weak_signal():
    found = simulate(
        Scenario((15, 15), 3, 0.8, n_genes=60, n_new=600), range(30), ["auto"], **QUICK
    )
    assert found["true"].mean() > 0.55
    coverage = [found[measure].mean() for measure in ("accuracy", "balanced_accuracy", "auc")]
    assert np.mean(coverage) >= 0.9
    assert min(coverage) >= 0.85


def simulate_p_values(scenario, runs):
    rng = np.random.default_rng(0)
    cohorts = [as_dataset(*scenario.draw(rng)) for _ in range(runs)]
    tests = (
        signal_test.test_signal(one.values, one.design, 39, seed)
        for seed, one in enumerate(cohorts)
    )
    return np.array([test.p_value for test in tests])


@pytest.mark.parametrize(("sizes", "group_size"), [((30, 6), 1), ((24, 12), 3)])
def test_on_noise_p_values_are_uniform(sizes, group_size):
    found = simulate_p_values(Scenario(sizes, 0, 0, group_size, 40), 100)
    assert np.mean(found <= 0.05) <= 0.1
    assert np.mean(found) == pytest.approx(0.51, abs=0.09)


@pytest.mark.parametrize(("markers", "shift"), [(100, 0.35), (1, 1.6)])
def test_signal_is_found_whether_it_is_spread_thinly_or_in_a_few_genes(markers, shift):
    assert (
        np.mean(simulate_p_values(Scenario((25, 25), markers, shift, n_genes=300), 20) <= 0.05)
        >= 0.9
    )

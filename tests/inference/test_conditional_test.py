from dataclasses import replace

import numpy as np
import pytest

from benchmarks.clinical_simulations import simulate_case
from microsql.data.samples import Samples
from microsql.inference import conditional_test
from microsql.outcomes.survival import get_survival


def compute_p_value(x, samples, of_follow_up=False):
    if of_follow_up:
        samples = replace(samples, outcome=get_survival(samples.outcome))
    return conditional_test.test_conditional_association(x, samples, 0, 0).p_value


def draw_cohort(case, seed=0):
    return simulate_case(case, np.random.default_rng(seed), n=80, p=30)


@pytest.mark.parametrize(
    "case",
    ["curved echo", "echo, 30% missing", "echo, 3 samples a patient", "echo, batch follows risk"],
)
def test_genes_that_follow_a_covariate_seldom_seem_to_add_to_it(case):
    found = [compute_p_value(*draw_cohort(case, seed), of_follow_up=seed % 2) for seed in range(12)]
    assert np.median(found) > 0.15


@pytest.mark.parametrize("case", ["stepped echo", "echo of a product"])
def test_steps_and_interactions_of_covariates_are_allowed_for(case):
    cohorts = (simulate_case(case, np.random.default_rng(seed), n=300, p=60) for seed in range(6))
    assert np.median([compute_p_value(*one, of_follow_up=True) for one in cohorts]) > 0.15


def test_without_the_covariate_the_same_genes_are_related():
    x, samples = draw_cohort("echo")
    assert (
        compute_p_value(x, replace(samples, covariates=None, n_levels=()), of_follow_up=True)
        == 0.001
    )


def test_nothing_is_found_where_the_batch_is_the_class_or_no_sample_is_complete():
    x, samples = draw_cohort("echo")
    assert compute_p_value(x + samples.y[:, None], replace(samples, batches=samples.y)) == 1
    assert compute_p_value(x, replace(samples, covariates=samples.covariates * np.nan)) is None


def test_pairs_are_compared_within_each_patient():
    x, samples = draw_cohort("noise")
    groups, y = np.arange(80) // 2, np.arange(80) % 2
    paired = Samples.from_classes(
        y, 2, groups, covariates=samples.covariates, n_levels=samples.n_levels
    )
    assert compute_p_value(x + 20 * x[groups] + 0.5 * y[:, None], paired) < 0.01


def test_a_signal_is_found_where_each_patient_lies_in_several_batches():
    x, samples = draw_cohort("noise, a patient on several plates")
    assert compute_p_value(x + 2 * samples.y[:, None], samples) < 0.01
    assert compute_p_value(x, samples) > 0.05

from dataclasses import replace

import numpy as np
import pytest

from benchmarks import trap_cohorts as traps
from microsql.checks.verdict import decide_verdict
from microsql.formats import read_dataset
from tests.checks.support import convert_outcome, summarize_verdict
from tests.support import SHARED, needs_shared, simulate_dataset

DATASET = simulate_dataset((20, 20), 500, shift=0)
IS_CASE = DATASET.codes[:, None] == 1


def get_metrics(values, dataset=DATASET, **options):
    """The metrics that explain the result, which is taken to be significant."""
    [cause] = decide_verdict(replace(dataset, values=values), p_value=0.005, **options).causes
    return cause.values["metrics"]


def simulate_intensities(noise=0.7):
    rng = np.random.default_rng(0)
    return rng.normal(rng.normal(7, 2, 500), noise, (40, 500))


@pytest.mark.parametrize(
    ("trap", "code"),
    [
        (traps.simulate_depth_in_log_cpm, "explained_by_qc_metric"),
        (traps.simulate_detection_limit, "explained_by_qc_metric"),
        (traps.simulate_mixed_scales, "mixed_scales"),
    ],
)
def test_trap_is_a_cause_unless_it_is_independent_of_a_true_signal(trap, code):
    verdict = summarize_verdict(trap(traps.Cohort(4, is_control=False)), p_value=0.005)
    assert verdict == ("confounded", (code, None))
    assert summarize_verdict(trap(traps.Cohort(4, is_control=True))) == ("signal",)


@pytest.mark.parametrize("kind", ["class", "survival", "continuous"])
def test_brightness_is_a_cause_for_every_outcome(kind):
    assert "level" in get_metrics(simulate_intensities() + IS_CASE, convert_outcome(DATASET, kind))


def test_limit_below_which_the_scanner_reads_noise_is_a_cause():
    x, limits = simulate_intensities(), np.where(IS_CASE, 7.5, 3.5)
    noise = np.random.default_rng(1).normal(0, 0.1, x.shape)
    assert "minimum" in get_metrics(np.where(x < limits, limits + noise, x))


@pytest.mark.parametrize("filler", [0.0, np.nan])
def test_detection_limit_on_log_ratios_is_a_cause(filler):
    x = DATASET.values
    assert "undetected" in get_metrics(np.where((x < -0.5) & IS_CASE, filler, x))


def test_saturation_is_a_cause():
    ceilings = np.where(IS_CASE, 9.5, 20)
    assert "saturated" in get_metrics(np.minimum(simulate_intensities(0.4), ceilings))


def test_depth_is_a_cause_after_the_genes_were_standardised():
    rng = np.random.default_rng(0)
    counts = rng.poisson((10 + 90 * IS_CASE) * np.exp(rng.normal(0, 1.5, 500)))
    x = np.log2(1e6 * counts / counts.sum(axis=1, keepdims=True) + 1)
    assert "undetected" in get_metrics((x - x.mean(axis=0)) / (x.std(axis=0) + 1e-9))


def test_short_gene_list_is_judged_by_the_metrics_of_all_genes():
    full = replace(DATASET, values=simulate_intensities() + IS_CASE)
    listed = full.keep_genes(range(10))
    assert "level" in get_metrics(listed.values, listed, all_genes=full)


def test_biology_that_moves_the_totals_is_no_artefact():
    dataset = simulate_dataset(shift=0, n_features=200)
    dataset.values[15:, :80] += 2
    assert summarize_verdict(dataset) == ("signal",)


@pytest.mark.parametrize("markers", [slice(10), slice(20), slice(-15, None)])
def test_markers_among_the_weakest_or_strongest_genes_are_no_artefact(markers):
    dataset = simulate_dataset((40, 40), 120, shift=0)
    dataset.values[:] += 8 + np.linspace(0, 3, 120)
    dataset.values[40:, markers] += 2
    assert summarize_verdict(dataset) == ("signal",)


def test_abundant_genes_that_rise_and_crowd_out_the_rest_are_no_artefact():
    dataset, rng = simulate_dataset((20, 20), 1000, shift=0), np.random.default_rng(0)
    means = np.tile(np.exp(rng.normal(4, 1.5, 1000)), (40, 1))
    means[:, :8] = means[0].sum() / 25 * (1 + 3 * IS_CASE)
    counts = rng.poisson(rng.gamma(10, 2e4 * means / means.sum(axis=1, keepdims=True)))
    assert summarize_verdict(replace(dataset, values=1.0 * counts)) == ("signal",)


@needs_shared
@pytest.mark.parametrize(
    ("path", "word"), [("datasets/colon", "signal"), ("cohorts/nutt", "confounded")]
)
def test_real_cohorts(path, word):
    assert decide_verdict(read_dataset(SHARED / f"{path}.csv.gz", label="class")).word == word

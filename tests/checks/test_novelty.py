import numpy as np
import pytest

from microsql.checks.novelty import (
    FALSE_ALARM_RATE,
    NoveltyData,
    compute_novelty,
    find_novel_samples,
    fit_novelty,
    fit_rank_novelty,
    is_from_other_lab,
)

GENE_COUNT = 600
_rng = np.random.default_rng(0)
LEVELS = _rng.normal(8, 2, GENE_COUNT)
LOADINGS = _rng.normal(0, 0.5, (5, GENE_COUNT))
MARKERS = np.arange(20)


def simulate(count, seed):
    """Two classes that differ in MARKERS, with five shared factors."""
    rng, classes = np.random.default_rng(seed), np.arange(count) % 2
    x = LEVELS + rng.normal(size=(count, 5)) @ LOADINGS + rng.normal(0, 0.5, (count, GENE_COUNT))
    x[:, MARKERS] += classes[:, None]
    return NoveltyData(x, classes, np.arange(count))


@pytest.fixture(scope="module")
def fit():
    return fit_novelty(simulate(80, 1), MARKERS)


def test_false_alarm_rate_is_within_its_bound():
    new = simulate(500, 99).values
    rates = [
        find_novel_samples(fit_novelty(simulate(40, seed), MARKERS), new).mean()
        for seed in range(6)
    ]
    assert np.mean(rates) < FALSE_ALARM_RATE


@pytest.mark.parametrize(
    ("score", "change"),
    [
        ("components", 7 * LOADINGS[0]),
        ("markers", -5.0 * (np.arange(GENE_COUNT) < 20)),
        ("relative_excess", 9.0 * (np.quantile(LEVELS, 0.02) > LEVELS)),
        ("distance", np.random.default_rng(2).normal(0, 4, GENE_COUNT)),
    ],
)
def test_each_score_detects_its_kind_of_change(fit, score, change):
    assert np.mean(compute_novelty(fit, simulate(50, 2).values + change)[score] > 1) > 0.9


def test_only_a_clear_shift_of_the_cohort_counts_as_another_lab(fit):
    own = simulate(100, 3).values
    assert not is_from_other_lab(fit, own)
    assert not is_from_other_lab(fit, own + np.random.default_rng(3).normal(0, 0.1, GENE_COUNT))
    assert is_from_other_lab(fit, own + np.random.default_rng(3).normal(0, 2, GENE_COUNT))


def test_missing_values_raise_no_alarm(fit):
    values = simulate(100, 4).values
    values[np.random.default_rng(4).random(values.shape) < 0.3] = np.nan
    assert find_novel_samples(fit, values).mean() < FALSE_ALARM_RATE


def test_an_excluded_class_is_withheld_unless_it_is_like_the_training_classes():
    change = 2.0 * (np.arange(GENE_COUNT) // 60 == 3)
    informed = fit_novelty(simulate(80, 1), MARKERS, [simulate(15, 5).values + change])
    assert (
        np.mean(compute_novelty(informed, simulate(50, 6).values + change)["excluded_class"] > 1)
        > 0.9
    )
    assert find_novel_samples(informed, simulate(200, 7).values).mean() < FALSE_ALARM_RATE
    assert (
        "excluded_class"
        not in fit_novelty(simulate(80, 1), MARKERS, [simulate(15, 5).values]).parts
    )


def test_rank_scores_pass_other_platforms_and_withhold_other_tissues_and_noise():
    training, rng = simulate(80, 1), np.random.default_rng(8)
    fit = fit_rank_novelty(training._replace(strata=0 * training.strata), np.ones(GENE_COUNT, bool))
    new = simulate(60, 9).values
    for legitimate in (2 ** (new + rng.normal(0, 1, GENE_COUNT)), 0.5 * (new - LEVELS)):
        assert find_novel_samples(fit, legitimate).mean() < FALSE_ALARM_RATE
    other_tissue = new + rng.permutation(LEVELS) - LEVELS
    for novel in (other_tissue, rng.normal(size=new.shape), rng.normal(8, 2, new.shape)):
        assert find_novel_samples(fit, novel).mean() > 0.9

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from microsql.data.samples import Samples
from microsql.methods.core.subsets import Source, Subset, Training
from microsql.methods.preparation.debatch import Debatch
from microsql.methods.preparation.prepare import Prepare
from microsql.methods.resolve import resolve
from microsql.outcomes.auc import compute_one_versus_rest_auc
from microsql.outcomes.continuous import ContinuousOutcome
from microsql.outcomes.survival import SurvivalOutcome
from microsql.resampling.engine import build_trial, fit_splits
from microsql.resampling.splitters.folds import split_k_fold
from microsql.resampling.splitters.split import Split


def simulate_batches(seed, proportion, effect, n_batches=2, n=60, p=300, shift=2.0):
    """Odd batches hold `proportion` of class 1, and even ones as much of class 0."""
    rng, size = np.random.default_rng(seed), n // n_batches
    batches = np.arange(n) // size
    y = ((np.arange(n) % size < proportion * size) == batches % 2).astype(int)
    x = rng.normal(8, 1, (n, p)) + rng.normal(0, shift, (n_batches, p))[batches]
    x[:, :10] += effect * y[:, None]
    return x, Samples.from_classes(y, 2, batches=batches)


def compute_aucs(seeds, cohort=simulate_batches, **design):
    """Without and with the correction."""
    found = []
    for seed in range(seeds):
        x, samples = cohort(seed, **design)
        splits = list(split_k_fold(samples, 5, 1, seed).values())
        methods = {0: resolve("auto"), 1: resolve("prepare+debatch+blend")}
        results = fit_splits(methods, Subset(Source(x), samples), splits)
        y = samples.y[np.concatenate([split.test for split in splits])]
        found.append([compute_one_versus_rest_auc(y, result.scores) for result in results.values()])
    return np.mean(found, axis=0)


def test_noise_in_batches_that_follow_the_class_scores_at_chance():
    before, after = compute_aucs(10, proportion=0.8, effect=0)
    assert before > 0.7
    assert after == pytest.approx(0.5, abs=0.08)


def test_a_weak_batch_effect_that_follows_the_class_scores_at_chance():
    before, after = compute_aucs(10, proportion=0.8, effect=0, shift=0.4)
    assert before > 0.68
    assert after == pytest.approx(0.5, abs=0.08)


def simulate_small_batches(seed):
    x, samples = simulate_batches(seed, proportion=0.5, effect=0.9, shift=0)
    return x, replace(samples, batches=np.random.default_rng(seed).permutation(60) // 2)


def test_batches_of_two_without_an_effect_cost_no_accuracy():
    before, after = compute_aucs(10, simulate_small_batches)
    assert before > 0.8
    assert after > before - 0.02


def test_shifts_are_shrunk_as_in_the_random_effects_model():
    rng, batches = np.random.default_rng(0), np.arange(120) // 3
    x = rng.normal(size=(120, 2000)) + rng.normal(0, 0.5, (40, 2000))[batches]
    samples = Samples.from_classes(np.arange(120) % 3, 3, batches=batches)
    offsets = Debatch().fit(Training(Source(x), samples))["offsets"]
    shifts = x.reshape(40, 3, -1).mean(axis=1) - x.mean(axis=0)
    assert_allclose(-np.vdot(offsets, shifts) / np.vdot(shifts, shifts), 0.75 / 1.75, atol=0.03)


def test_cohorts_are_centred_and_their_small_batches_are_not():
    x, samples = simulate_batches(0, proportion=0.5, effect=0)
    samples = replace(samples, cohorts=samples.batches, batches=np.arange(60) // 2)
    corrected = Debatch().transform_training(Training(Source(x), samples)).x
    assert np.abs(corrected[:30].mean(axis=0) - corrected[30:].mean(axis=0)).mean() < 0.05
    assert corrected.std(axis=0).mean() > 0.9


@pytest.mark.parametrize("kind", ["continuous", "survival"])
def test_a_clear_effect_of_any_outcome_survives_batches_that_follow_it(kind):
    rng, batches = np.random.default_rng(0), np.arange(100) // 50
    target = rng.normal(size=100) + batches
    x = rng.normal(size=(100, 300)) + rng.normal(0, 2, (2, 300))[batches]
    x[:, :10] += 3 * target[:, None]
    survival = SurvivalOutcome(np.exp(-target), np.ones(100))
    outcome = survival if kind == "survival" else ContinuousOutcome(target)
    corrected = (
        Debatch().transform_training(Training(Source(x), Samples(outcome, batches=batches))).x
    )
    gaps = corrected[50:].mean(axis=0) - corrected[:50].mean(axis=0)
    assert gaps[:10].mean() > 0.6 * 3 * (target[50:].mean() - target[:50].mean())
    assert np.abs(gaps[10:]).mean() < 0.05


def test_a_stored_fit_and_a_trial_give_the_same_values():
    x, samples = simulate_batches(0, proportion=0.7, effect=2, n_batches=5)
    x[3, 5] = x[50, 7] = np.nan
    split = Split(np.arange(40), np.arange(40, 60), 0)
    trial = Prepare().fit_and_apply(build_trial(Subset(Source(x), samples), split))[1]
    expected = Debatch().apply_to(Debatch().fit(trial.training), trial.tested)
    corrected = Debatch().fit_and_apply(trial)[1]
    assert_allclose(corrected.tested.x, expected)
    matrix = corrected.training.layout().matrix
    laid_out = matrix.genes.reshape(300, -1)[:, 40:60].T * matrix.units + matrix.origins
    assert_allclose(laid_out, expected, atol=1e-4)


def simulate_pairs(seed, n_batches, effect, p):
    """Each patient gave both classes, and even batches hold most of class 0."""
    rng, y, groups = np.random.default_rng(seed), np.arange(60) % 2, np.arange(60) // 2
    batches = rng.integers(0, n_batches, 60) // 2 * 2 + np.where(rng.random(60) < 0.8, y, 1 - y)
    x = rng.normal(8, 1, (60, p)) + rng.normal(size=(n_batches, p))[batches]
    x += rng.normal(size=(30, p))[groups]
    x[:, :10] += effect * y[:, None]
    return x, Samples.from_classes(y, 2, groups, batches=batches)


def test_noise_scores_at_chance_where_patients_straddle_batches():
    _, after = compute_aucs(5, simulate_pairs, n_batches=2, effect=0, p=1500)
    assert after == pytest.approx(0.5, abs=0.1)


def test_a_signal_counts_where_pairs_lie_in_too_many_batches_to_permute(warehouse):
    x, samples = simulate_pairs(0, n_batches=8, effect=3, p=100)
    sheet = pl.DataFrame({"class": samples.y, "batch": samples.batches, "pair": samples.groups})
    values = pl.DataFrame(x, [f"G{j}" for j in range(100)])
    warehouse.ingest(sheet.hstack(values), name="d", group="pair")
    warehouse.run("evaluate", methods="auto", settings={"repeats": 1, "curve_tests": 0})
    assert warehouse.sql("select p_value from permutation_tests").item() > 0.05
    assert warehouse.sql("select verdict from evaluation").item() == "signal"


def test_a_signal_under_strong_batches_comes_back():
    before, after = compute_aucs(3, proportion=0.5, effect=1.2, n_batches=10)
    assert before < 0.85 < 0.93 < after


def test_a_clear_class_difference_survives_batches_that_follow_the_class():
    x, samples = simulate_batches(0, proportion=0.8, effect=4)
    corrected = Debatch().transform_training(Training(Source(x), samples)).x
    gaps = corrected[samples.y == 1].mean(axis=0) - corrected[samples.y == 0].mean(axis=0)
    assert_allclose(gaps[:10].mean(), 4, atol=0.3)
    assert gaps[10:].std() < 0.3


def test_spreads_are_evened_and_an_unseen_batch_is_left_alone():
    x, samples = simulate_batches(0, proportion=0.5, effect=0)
    x[samples.batches == 1] *= 3
    fit = Debatch().fit(Training(Source(x), samples))
    corrected = Debatch().apply_to(fit, Subset(Source(x), samples))
    assert_allclose(corrected[:30].std(axis=0).mean(), corrected[30:].std(axis=0).mean(), 0.05)
    unseen = replace(samples, batches=samples.batches + 1)
    assert_array_equal(Debatch().apply_to(fit, Subset(Source(x), unseen))[30:], x[30:])


@pytest.mark.parametrize(
    ("study", "settings", "query"),
    [
        ("evaluate", {"permutations": 0, "curve_tests": 0}, "select accuracy from evaluation"),
        ("ensemble", {}, "select avg((class = predicted)::int) from predictions"),
        ("roc", {"replicates": 2, "fractions": [0.5]}, "select max(accuracy) from roc_cells"),
    ],
)
def test_every_study_removes_batches(warehouse, study, settings, query):
    x, samples = simulate_batches(0, proportion=0.5, effect=2.5, n_batches=3, p=30)
    x += 20 * (samples.batches[:, None] == 1) * np.arange(30) / 30
    sheet = pl.DataFrame({"class": samples.y, "batch": samples.batches})
    warehouse.ingest(sheet.hstack(pl.DataFrame(x, [f"G{j}" for j in range(30)])), name="d")
    run = warehouse.run(study, datasets="d", methods="nsc", settings=settings)
    assert "3 batches" in " ".join(run.notes)
    assert warehouse.sql(query).item() > 0.9

"""What must hold of every predictor that takes classes, survival and continuous outcomes."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from microsql.data.samples import Samples
from microsql.methods.builder import build_pipeline
from microsql.methods.core.subsets import Subset, Trial
from microsql.methods.resolve import resolve
from microsql.outcomes.continuous import ContinuousOutcome
from microsql.outcomes.regression import regress
from microsql.outcomes.survival import SurvivalOutcome
from microsql.resampling.engine import fit_splits
from microsql.resampling.splitters.split import Split
from tests.methods.solver_inputs import (
    DEGENERACIES,
    KINDS,
    build_training,
    draw_cohort,
    draw_degenerate_training,
)

NUMERIC_KINDS = ("continuous", "survival")


@pytest.fixture(params=["blend", "enet", "forest", "adjusted"])
def step(request):
    return resolve(request.param).predictor


def predict(step, x, outcome, new, **roles):
    return step.score(step.fit(build_training(x, outcome, **roles)), new)[:, 0]


@pytest.mark.parametrize("kind", NUMERIC_KINDS)
def test_scores_have_a_calibration_slope_near_one(step, kind):
    new, truth = draw_cohort(kind, 600, seed=99)
    scores = [predict(step, *draw_cohort(kind, 120, seed=seed), new) for seed in range(4)]
    slopes = [regress(truth, new[:, :0], score[:, None]).slope for score in scores]
    # The elastic net keeps glmnet's coefficients, which shrink a dense signal too far.
    assert 0.75 < np.mean(slopes) < (2 if step.name == "enet" else 1.35)
    assert min(np.corrcoef(score, new[:, :20].mean(axis=1))[0, 1] for score in scores) > 0.75


def test_on_noise_r2_is_near_zero(step):
    new, truth = draw_cohort("continuous", 300, effect=0, seed=99)
    cohorts = [draw_cohort("continuous", effect=0, seed=seed) for seed in range(6)]
    errors = [truth.values - predict(step, *cohort, new) for cohort in cohorts]
    assert np.mean(np.square(errors)) < 1.08 * truth.values.var()


@pytest.mark.parametrize(("scale", "shift"), [(1e6, -3e7), (-1e-6, 0)])
def test_predictions_follow_the_units_of_the_target(step, scale, shift):
    x, outcome = draw_cohort("continuous")
    converted = ContinuousOutcome(outcome.values * scale + shift)
    # The inner folds depend on the order of the values, which a negative scale reverses.
    expected, actual = (
        predict(step, x, outcome, x),
        (predict(step, x, converted, x) - shift) / scale,
    )
    assert np.abs(actual - expected).mean() < (1e-3 if scale > 0 else 0.25)


def test_a_few_mistyped_targets_cost_little(step):
    (x, outcome), (new, truth) = draw_cohort("continuous"), draw_cohort("continuous", 400, seed=9)
    values = np.append([1e4, -900, 5e3], outcome.values[3:])
    clean, corrupted = (
        np.mean((truth.values - predict(step, x, one, new)) ** 2)
        for one in (outcome, ContinuousOutcome(values))
    )
    assert corrupted < 1.25 * clean


def test_a_skewed_target_is_predicted(step):
    (x, outcome), (new, truth) = draw_cohort("continuous"), draw_cohort("continuous", 400, seed=9)
    values, expected = np.exp(0.7 * outcome.values), np.exp(0.7 * truth.values)
    errors = expected - predict(step, x, ContinuousOutcome(values), new)
    assert np.mean(errors**2) < 0.9 * np.mean((expected - values.mean()) ** 2)


def test_the_median_training_sample_has_a_risk_near_zero(step):
    x, outcome = draw_cohort("survival", 150)
    assert np.median(predict(step, x + 50, outcome, x + 50)) == pytest.approx(0, abs=0.2)


def test_a_cohort_with_a_higher_baseline_hazard_is_no_signal(step):
    x, outcome = draw_cohort("survival", 160, effect=0)
    cohorts = np.arange(160) % 2
    x[:, :20] += 3 * cohorts[:, None]
    pooled = replace(outcome, time=outcome.time / 30.0**cohorts)
    gaps = [
        np.diff(np.bincount(cohorts, predict(step, x, one, x)))[0] / 80
        for one in (pooled, replace(pooled, cohorts=cohorts))
    ]
    assert gaps[0] > 1
    assert abs(gaps[1]) < 0.5


@pytest.mark.parametrize("kind", NUMERIC_KINDS)
def test_a_trial_on_shuffled_rows_scores_as_the_stored_fit_does(step, kind):
    x, outcome = draw_cohort(kind)
    x[::7, 3] += 30
    train, test = np.split(np.random.default_rng(0).permutation(80), [60])
    everyone = build_training(x, outcome)
    tested = Subset(everyone.source, everyone.samples.take(test).hide_outcomes(), test)
    _, scores = step.fit_and_score(Trial(everyone.take(train), tested))
    fit = step.fit(everyone.take(train))
    assert_allclose(scores, step.score(fit, x[test]), atol=1e-3)
    if (affine := step.get_affine_map(fit)) is not None:
        genes = np.clip(x[test][:, affine.columns], affine.low, affine.high)
        assert_allclose(scores, genes @ affine.coefficients + affine.intercepts, atol=1e-3)


@pytest.mark.parametrize("kind", NUMERIC_KINDS)
def test_outcomes_outside_the_training_rows_have_no_effect(step, kind):
    (x, outcome), rows = draw_cohort(kind), np.arange(60)
    changed = outcome.take(np.append(rows, np.arange(20)))
    first, second = (step.fit(build_training(x, one).take(rows)) for one in (outcome, changed))
    assert_allclose(step.score(first, x), step.score(second, x))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("degeneracy", DEGENERACIES)
def test_degenerate_input_gives_finite_scores(step, kind, degeneracy):
    for seed, (n, n_genes) in enumerate([(40, 150), (60, 8)]):
        training = draw_degenerate_training(degeneracy, kind, n, n_genes, seed)
        fit = step.fit(training)
        assert np.isfinite(step.score(fit, training.x)).all()
        # Where a score can order all the times, Cox's likelihood has no maximum to approach.
        is_saturated = degeneracy in ("perfect_separation", "duplicated_samples")
        assert fit.is_converged or (kind == "survival" and is_saturated)


@pytest.mark.parametrize(
    ("outcome", "expected"),
    [
        (ContinuousOutcome(np.full(12, 0.1)), 0.1),
        (SurvivalOutcome(np.arange(12.0), np.zeros(12)), 0.0),
        (SurvivalOutcome(np.ones(12), np.ones(12)), 0.0),
    ],
    ids=["constant", "no events", "all tied"],
)
def test_an_outcome_that_does_not_vary_gives_a_constant(step, outcome, expected):
    x = np.random.default_rng(0).normal(size=(12, 30))
    assert_allclose(predict(step, x, outcome, x), expected, atol=1e-4)


@pytest.mark.parametrize("kind", NUMERIC_KINDS)
def test_adjusted_adds_the_genes_to_a_covariate(kind):
    x, outcome = draw_cohort(kind, 500, effect=1.5)
    factor, covariate = x[:, :20].mean(axis=1), np.random.default_rng(1).normal(50, 10, 500)
    effect = (covariate - 50) / 10
    if kind == "continuous":
        outcome = ContinuousOutcome(100 + outcome.values + effect)
    else:
        outcome = replace(outcome, time=outcome.time * np.exp(-effect))
    samples = Samples(outcome, covariates=covariate[:, None], n_levels=(0,))
    step, everyone = (
        resolve("adjusted").predictor,
        replace(build_training(x, outcome), samples=samples),
    )
    scores = step.score_of(step.fit(everyone.take(np.arange(300))), everyone)[300:, 0]
    design = np.column_stack([factor, effect, np.ones(500)])[300:]
    assert_allclose(np.linalg.lstsq(design, scores)[0][:2], [1.4, 1], atol=0.35)


@pytest.mark.parametrize("kind", NUMERIC_KINDS)
def test_genes_selected_on_noise_do_not_inflate_the_scores(kind):
    data = build_training(*draw_cohort(kind, 100, 1000, effect=0))
    splits = [Split(*np.split(np.roll(np.arange(100), 20 * k), [80]), k) for k in range(5)]
    methods = {0: resolve("fisher(20)+blend"), 1: build_pipeline("fisher(20)+blend", data)}
    as_written, built = (one.scores.std() for one in fit_splits(methods, data, splits).values())
    assert built < 0.5 * as_written

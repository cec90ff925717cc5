"""The tables of a clinical paper, against independent implementations."""

import subprocess
import sys
import warnings
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.stats import chi2
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score

import microsql
from microsql.analyses.clinical_tables.characteristics import Characteristic, list_characteristics
from microsql.analyses.clinical_tables.decision_curve import THRESHOLDS, compute_net_benefit
from microsql.analyses.clinical_tables.multivariable import (
    check_proportional_hazards,
    tabulate_effects,
)
from microsql.analyses.clinical_tables.scores import HeldOutScores
from microsql.analyses.clinical_tables.subgroups import check_heterogeneity, tabulate_subgroups
from microsql.data.clinical import FollowUp
from microsql.data.covariates import with_covariates
from microsql.inference.regression_effects import estimate_effects
from microsql.outcomes.classes import ClassOutcome
from microsql.outcomes.continuous import ContinuousOutcome
from microsql.outcomes.survival import SurvivalOutcome
from tests.support import ROOT, simulate_dataset, store

QUICK = {"folds": 3, "repeats": 2, "permutations": 39, "curve_tests": 0}


def simulate_survival(n=150, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, 3))
    death, last_visit = rng.exponential(np.exp(-x[:, 0])), rng.uniform(0, 3, n)
    return x, SurvivalOutcome(np.minimum(death, last_visit), 1.0 * (death <= last_visit), 0.8)


def to_cells(values):
    return tuple(None if value is None else str(value) for value in values)


@pytest.fixture(scope="module")
def patients():
    rng = np.random.default_rng(1)
    annotations = {
        "age": [None, *rng.integers(30, 80, 99)],
        "sex": ["F", "M"] * 50,
        "stage": rng.choice(["I", "II", "III"], 100, p=[0.3, 0.4, 0.3]),
        "site": ["Oslo"] * 47 + ["Lima"] * 6 + ["Oslo"] * 47,
    }
    dataset = simulate_dataset((50, 50), shift=0.7)
    cells = {name: to_cells(values) for name, values in annotations.items()}
    return replace(dataset, labels=(*dataset.labels[:-1], None), sample_annotations=cells)


@pytest.fixture(scope="module")
def studied(tmp_path_factory, patients):
    warehouse = microsql.open(tmp_path_factory.mktemp("tables") / "test.duckdb")
    store(warehouse, "a", patients)
    warehouse.run("evaluate", methods="auto", settings=QUICK | {"covariates": "age,stage"})
    return warehouse


@pytest.fixture(scope="module")
def scored(studied):
    """Each sample with its annotations and its mean out-of-fold probability."""
    scores = studied.sql(
        "select sample, class, avg(probability) as p from held_out_scores group by all"
    )
    annotations = studied.sql("from sample_annotations").pivot(
        "annotation", index="sample", values="value"
    )
    return scores.join(annotations, "sample").cast({"age": float})


def test_flow_accounts_for_every_sample(studied):
    assert studied.sql(
        "select stage, description, n_samples from sample_flow order by position"
    ).rows() == [
        ("available", None, 100),
        ("excluded", "without a class", 1),
        ("analysed", None, 99),
        ("outcome", "c0", 50),
        ("outcome", "c1", 49),
    ]


def test_baseline_matches_the_annotations(studied, scored):
    rows, own = (
        studied.sql("from baseline_characteristics where outcome_group = 'c0'"),
        scored.filter(pl.col("class") == "c0"),
    )
    [age] = rows.filter(characteristic="age").to_dicts()
    assert (age["n_samples"], age["n_missing"], age["median"]) == (50, 1, own["age"].median())
    assert age["sd"] == pytest.approx(own["age"].std())
    stages = dict(rows.filter(characteristic="stage")["level", "proportion"].rows())
    assert stages == pytest.approx(dict(own["stage"].value_counts(normalize=True).rows()))


def test_patient_ids_are_no_characteristic():
    codes = tuple(f"X{i // 3}" for i in range(30))
    annotations = {"patient": codes, "code": tuple(f"{c}z" for c in codes), "sex": ("F", "M") * 15}
    dataset = replace(simulate_dataset(groups=codes), sample_annotations=annotations)
    assert [one.name for one in list_characteristics(dataset)] == ["sex"]


def test_odds_ratios_match_scikit_learn(studied, scored):
    rows, cases = (
        studied.sql("from multivariable_regression order by position"),
        scored.drop_nulls(),
    )
    assert rows["term", "level", "reference"].rows() == [
        ("age", None, None),
        ("stage", "II", "I"),
        ("stage", "III", "I"),
        ("gene score", None, None),
    ]
    log_odds = (cases["p"] / (1 - cases["p"])).log()
    columns = [
        cases["age"],
        cases["stage"] == "II",
        cases["stage"] == "III",
        log_odds / log_odds.std(),
    ]
    x, y = np.column_stack(columns), cases["class"] == "c1"
    model = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-10)
    assert_allclose(rows["estimate"], np.exp(model.fit(x, y).coef_[0]), rtol=1e-5)
    p, design = model.predict_proba(x)[:, 1], np.column_stack([x, np.ones(len(x))])
    variances = np.diag(np.linalg.inv(design.T * p * (1 - p) @ design))[:4] * [1, 1, 1, 2]
    assert_allclose(np.log(rows["high"] / rows["estimate"]), 1.96 * np.sqrt(variances), rtol=1e-3)
    unadjusted = np.exp(model.fit(x[:, 1:3], y).coef_[0])
    assert_allclose(rows["unadjusted_estimate"][1:3], unadjusted, rtol=1e-5)


@pytest.mark.parametrize("is_stratified", [False, True])
def test_cox_regression_matches_lifelines(is_stratified):
    lifelines = pytest.importorskip("lifelines")
    x, survival = simulate_survival()
    frame = pl.DataFrame(x).with_columns(time=survival.time, event=survival.event).to_pandas()
    if is_stratified:
        frame["cohort"] = np.arange(len(x)) % 2
        survival = replace(survival, cohorts=frame["cohort"].to_numpy())
    effects = estimate_effects(survival, x)
    fit = lifelines.CoxPHFitter(strata="cohort" if is_stratified else None).fit(
        frame, "time", "event"
    )
    assert_allclose(effects.coefficients, fit.params_, atol=1e-4)
    assert_allclose(effects.standard_errors, fit.standard_errors_, atol=1e-4)
    times = frame["time"].where(frame["event"] == 1).rank()
    residuals = fit.compute_residuals(frame, "scaled_schoenfeld")
    if is_stratified:
        # lifelines ranks the times within its own order of strata.
        ranks = times[residuals.index] - times.mean()
        chi_squares = (ranks @ residuals) ** 2 / (
            len(ranks) * fit.standard_errors_**2 * (ranks @ ranks)
        )
        expected = chi2.sf(chi_squares, 1)
    else:
        expected = lifelines.statistics.proportional_hazard_test(fit, frame, "rank").p_value
    assert_allclose(effects.proportionality_p_values, expected, atol=1e-3)


def test_linear_regression_matches_scikit_learn():
    x, survival = simulate_survival()
    effects = estimate_effects(ContinuousOutcome(survival.time), x)
    assert_allclose(effects.coefficients, LinearRegression().fit(x, survival.time).coef_)


def test_aliased_constant_and_separating_terms_have_no_estimate():
    x, survival = simulate_survival()
    is_rare_and_censored = (survival.event == 0) & (np.arange(len(x)) < 20)
    design = np.column_stack([x[:, 0], 2 * x[:, 0], np.full(len(x), 0.1), is_rare_and_censored])
    for outcome in (survival, ClassOutcome(survival.event.astype(int), 2)):
        is_missing = np.isnan(estimate_effects(outcome, design).coefficients)
        assert is_missing.tolist() == [False, True, True, True]


def test_crossing_hazards_are_found():
    rng, is_treated = np.random.default_rng(0), np.arange(200) % 2
    columns = {
        "time": rng.weibull(np.where(is_treated, 0.6, 2.5)),
        "event": [1] * 200,
        "arm": is_treated,
    }
    dataset = replace(
        simulate_dataset((100, 100)),
        labels=(None,) * 200,
        sample_annotations={name: to_cells(values) for name, values in columns.items()},
        follow_up=FollowUp("time", "event", None),
    )
    scores = HeldOutScores(
        with_covariates(dataset, ["arm"]), np.arange(200), rng.normal(size=200), None, False
    )
    [finding] = check_proportional_hazards(tabulate_effects(scores), None)
    assert finding.values == {"terms": ["arm"]}


def run_dcurves(frame, **options):
    dcurves = pytest.importorskip("dcurves")
    with warnings.catch_warnings(action="ignore"):
        result = dcurves.dca(frame.to_pandas(), "y", ["p"], THRESHOLDS.tolist(), **options)
    return {model: own["net_benefit"].to_numpy(float) for model, own in result.groupby("model")}


def test_decision_curve_matches_dcurves(studied):
    scores = studied.sql("select class = scored_class as y, probability as p from held_out_scores")
    curve, expected = studied.sql("from decision_curve order by threshold"), run_dcurves(scores)
    assert_allclose(curve["net_benefit"], expected["p"], atol=1e-9)
    assert_allclose(curve["net_benefit_all"], expected["all"], atol=1e-9)
    outcome = ClassOutcome(scores["y"].cast(int).to_numpy(), 2)
    weighted = compute_net_benefit(outcome, scores["p"].to_numpy(), 0.1)
    assert_allclose(weighted, run_dcurves(scores, prevalence=0.1)["p"], atol=1e-9)


def test_net_benefit_with_censoring_matches_dcurves():
    x, survival = simulate_survival()
    probabilities = 1 - np.exp(-survival.horizon * np.exp(x[:, 0]))
    frame = pl.DataFrame({"y": survival.event == 1, "t": survival.time, "p": probabilities})
    expected = run_dcurves(frame, time=survival.horizon, time_to_outcome_col="t")["p"]
    # dcurves gives no value where no treated sample is followed to the horizon.
    is_defined = ~np.isnan(expected)
    assert is_defined.sum() > 60
    assert_allclose(
        compute_net_benefit(survival, probabilities)[is_defined], expected[is_defined], atol=1e-9
    )


def test_subgroup_auc_matches_scikit_learn_and_needs_enough_samples(studied, scored):
    rows, women = studied.sql("from subgroup_performance"), scored.filter(sex="F")
    [row] = rows.filter(subgroup="F").to_dicts()
    assert row["estimate"] == pytest.approx(roc_auc_score(women["class"] == "c1", women["p"]))
    assert row["low"] < row["estimate"] < row["high"]
    assert rows.filter(subgroup="Lima")["n_samples", "estimate", "heterogeneity_p_value"].row(
        0
    ) == (6, None, None)


@pytest.mark.parametrize(("shifts", "expected"), [((2, 2), []), ((2, 0), [["sex"]])])
def test_a_subgroup_in_which_the_score_fails_is_found(shifts, expected):
    dataset, sex = simulate_dataset((80, 80)), np.arange(160) % 2
    values = np.random.default_rng(0).normal(dataset.codes * np.array(shifts)[sex])
    scores = HeldOutScores(dataset, np.arange(160), values, "c1", True)
    table = tabulate_subgroups(scores, [Characteristic("sex", sex, ("F", "M"))])
    assert [one.values["variables"] for one in check_heterogeneity(table, None)] == expected


def test_statsmodels_is_not_imported_without_covariates(warehouse, patients):
    store(warehouse, "a", patients)
    program = f"""
import sys, microsql
microsql.open({str(warehouse.path)!r}).run("evaluate", methods="auto", settings={QUICK})
print("statsmodels" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", program], cwd=ROOT) == b"False\n"

import shutil
import subprocess
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression

from microsql.methods.classifiers.linear.elastic_net import ElasticNet
from microsql.methods.classifiers.linear.penalty_path import PenaltyPath
from microsql.methods.core.subsets import Training
from microsql.outcomes.continuous import ContinuousOutcome
from tests.methods.solver_inputs import KINDS, build_training, draw_cohort, draw_degenerate_training
from tests.support import simulate_dataset


def draw_classes(sizes=(20, 20), **options):
    y = np.repeat(np.arange(len(sizes)), sizes)
    return simulate_dataset(sizes, **options).values, y


@pytest.mark.parametrize("sizes", [(25, 12), (14, 10, 12)])
@pytest.mark.parametrize(("l1_ratio", "penalty"), [(1.0, 0.06), (0.5, 0.03), (0.5, None)])
def test_coefficients_are_scikit_learns_at_the_same_penalty(sizes, l1_ratio, penalty):
    x, y = draw_classes(sizes, n_features=50, shift=1.0)
    x = (x + x[:, -1:]) * np.geomspace(0.01, 100, 50) + 7
    step = ElasticNet(l1_ratio, penalty)
    fit = step.fit(Training.from_arrays(x, y, len(sizes)))
    strength = 1 / (len(y) * fit.chosen["penalty"].item())
    peer = LogisticRegression(C=strength, l1_ratio=l1_ratio, solver="saga", tol=1e-7, max_iter=9999)
    peer.fit(standardized := (x - x.mean(axis=0)) / x.std(axis=0), y)
    coefficients = np.zeros((len(sizes), 50))
    coefficients[:, fit.genes] = fit["coefficients"].T
    assert 0 < len(fit.genes) < 50
    assert_allclose((coefficients * x.std(axis=0))[-len(peer.coef_) :], peer.coef_, atol=1e-3)
    assert_allclose(step.score(fit, x), peer.predict_proba(standardized), atol=1e-3)


def test_no_gene_of_thousands_is_wrongly_screened_out():
    x, y = draw_classes(n_features=3000, shift=1.0)
    step = ElasticNet(1.0, 0.002)
    fit = step.fit(Training.from_arrays(x, y, 2))
    gradients = np.abs((y - step.score(fit, x)[:, 1]) @ (x / x.std(axis=0))) / len(y)
    assert_allclose(gradients[fit.genes], 0.002, rtol=0.01)
    assert gradients.max() < 0.002 * 1.01


def test_a_penalty_that_excludes_all_genes_gives_the_class_proportions():
    x, y = draw_classes((30, 10))
    step = ElasticNet(penalty=5.0)
    assert_allclose(
        step.score(step.fit(Training.from_arrays(x, y, 2)), x[:1]), [[0.75, 0.25]], atol=1e-4
    )


def test_copies_of_a_patient_do_not_lower_the_penalty():
    x, y = draw_classes((12, 12), n_features=300, shift=0)
    x, y, patients = x.repeat(4, axis=0), y.repeat(4), np.arange(24).repeat(4)
    ungrouped, grouped = (
        ElasticNet().fit(Training.from_arrays(x, y, 2, groups)) for groups in (None, patients)
    )
    assert grouped.chosen["penalty"] > 10 * ungrouped.chosen["penalty"]


GLMNET = """
outcomes <- list(gaussian = y[[1]], cox = Surv(y[[2]], y[[3]]))
result <- sapply(names(outcomes), function(family) sapply(c(0.5, 1), function(alpha) {
  glmnet(x, outcomes[[family]], family, alpha = alpha, lambda = 0.1, thresh = 1e-12)$beta[, 1]
}))
"""
STRATIFIED_GRADIENTS = """
model <- coxph(Surv(y[[2]], y[[3]]) ~ offset(y[[1]]) + strata(y[[4]]), ties = "breslow")
result <- residuals(model, "martingale") %*% x
"""


def run_r(script, directory, x, columns):
    """The `result` of a script that reads the matrix `x` and the data frame `y`."""
    if not shutil.which("Rscript"):
        pytest.skip("needs R")
    np.savetxt(directory / "x", x)
    np.savetxt(directory / "y", np.column_stack(columns))
    lines = [
        "suppressMessages({library(glmnet); library(survival)})",
        'x <- as.matrix(read.table("x")); y <- read.table("y")',
        script,
        'writeBin(as.double(result), "result")',
    ]
    command = ["Rscript", "-e", "\n".join(lines)]
    process = subprocess.run(command, cwd=directory, capture_output=True, text=True)
    if "there is no package" in process.stderr:
        pytest.skip("needs the R packages glmnet and survival")
    assert process.returncode == 0, process.stderr
    return np.fromfile(directory / "result")


def draw_tied_times():
    x, survival = draw_cohort("survival", 70, 90)
    return x * np.geomspace(0.1, 10, 90) + 5, replace(survival, time=survival.time.round(1) + 0.1)


def test_gaussian_and_cox_coefficients_are_glmnets(tmp_path):
    x, survival = draw_tied_times()
    values = 30 * x[:, 0] + np.random.default_rng(1).normal(size=70)
    references = run_r(GLMNET, tmp_path, x, [values, survival.time, survival.event]).reshape(4, 90)
    cases = product([ContinuousOutcome(values), survival], (0.5, 1))
    for (outcome, l1_ratio), expected in zip(cases, references, strict=True):
        fit = ElasticNet(l1_ratio, 0.1).fit(build_training(x, outcome))
        actual = np.bincount(fit.genes, fit["coefficients"][:, 0], 90)
        assert np.count_nonzero(expected) > 5
        assert_allclose(actual * x.std(axis=0), expected * x.std(axis=0), atol=1e-3)


def test_a_stratified_cox_lasso_is_optimal_by_the_gradients_of_coxph(tmp_path):
    (x, survival), cohorts, step = draw_tied_times(), np.arange(70) % 3, ElasticNet(1, 0.1)
    fit = step.fit(build_training(x, replace(survival, cohorts=cohorts)))
    columns = [step.score(fit, x), survival.time, survival.event, cohorts]
    gradients = run_r(STRATIFIED_GRADIENTS, tmp_path, x / x.std(axis=0), columns) / 70
    assert len(fit.genes) > 5
    assert_allclose(gradients[fit.genes], 0.1 * np.sign(fit["coefficients"][:, 0]), atol=1e-4)
    assert np.abs(gradients).max() < 0.1 + 1e-4


@pytest.mark.parametrize("kind", KINDS)
def test_equal_class_means_end_the_search_at_once_with_no_genes(kind, monkeypatch):
    penalties, step = [], PenaltyPath.step

    def record_step(path, penalty, tolerance):
        penalties.append(penalty)
        step(path, penalty, tolerance)

    monkeypatch.setattr(PenaltyPath, "step", record_step)
    fit = ElasticNet().fit(draw_degenerate_training("zero_gradient", kind, 70, 900, 0))
    assert fit.is_converged
    assert len(fit.genes) == 0
    assert len(penalties) <= 6
    assert min(penalties) > 0.01


def test_a_fit_that_reaches_the_bound_on_its_work_says_so():
    training = draw_degenerate_training("perfect_separation", "survival", 60, 8, 0)
    assert ElasticNet(penalty=0.3).fit(training).is_converged
    assert not ElasticNet(penalty=1e-9).fit(training).is_converged

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression

from microsql.data.samples import Samples
from microsql.methods.clinical.steps import Adjusted, Cox
from microsql.methods.core.subsets import Source, Subset, Training
from microsql.outcomes.classes import ClassOutcome
from microsql.outcomes.predictions import Predictions
from microsql.outcomes.regression import WEAK_RIDGE, regress
from microsql.outcomes.softmax import softmax
from microsql.outcomes.survival import HorizonOutcome, SurvivalOutcome

RNG = np.random.default_rng(0)
DESIGN = RNG.normal(size=(90, 3))
TIME = RNG.exponential(np.exp(-DESIGN[:, 0]))
EVENT = RNG.random(90) < 0.7


def test_classes_agree_with_scikit_learn():
    y = (DESIGN + RNG.normal(size=(90, 3))).argmax(axis=1)
    expected = LogisticRegression(C=1 / WEAK_RIDGE, tol=1e-9).fit(DESIGN, y).predict_proba(DESIGN)
    assert_allclose(
        softmax(regress(ClassOutcome(y, 3), DESIGN).predict(DESIGN)), expected, atol=1e-3
    )


def test_cox_agrees_with_scikit_survival_on_tied_times():
    linear_model = pytest.importorskip("sksurv.linear_model")
    outcome = np.rec.fromarrays([EVENT, TIME.round(1)])
    expected = linear_model.CoxPHSurvivalAnalysis(alpha=WEAK_RIDGE).fit(DESIGN, outcome).coef_
    found = regress(SurvivalOutcome(TIME.round(1), 1.0 * EVENT), DESIGN).coefficients[1:, 0]
    assert_allclose(found, expected, atol=1e-5)


def test_the_auc_at_a_horizon_agrees_with_scikit_survival():
    metrics = pytest.importorskip("sksurv.metrics")
    outcome, risk = np.rec.fromarrays([EVENT | (TIME.max() == TIME), TIME]), DESIGN[:, 0].round(1)
    _, expected = metrics.cumulative_dynamic_auc(outcome, outcome, risk, 1.0)
    survival, predictions = (
        SurvivalOutcome(TIME, 1.0 * EVENT, 1.0),
        Predictions.from_scores(risk[:, None], "survival"),
    )
    assert survival.get_horizon_auc().compute(survival, predictions) == pytest.approx(expected)


@pytest.mark.parametrize("step", [Adjusted(), Cox()])
def test_a_covariate_is_not_shrunk_away_among_many_genes(step):
    x = np.random.default_rng(1).normal(size=(90, 1000))
    x[:, 0] = 7.0
    y = (np.median(TIME) < TIME).astype(np.int64)
    samples = Samples(
        HorizonOutcome(y, 2, SurvivalOutcome(TIME, 1.0 * EVENT)),
        covariates=DESIGN[:, :1],
        n_levels=(0,),
    )
    everyone = Training(Source(x), samples)
    training, new = (
        everyone.take(np.arange(60)),
        Subset.from_unlabelled(x[60:], samples.take(np.arange(60, 90))),
    )
    both, alone = (one.score_of(one.fit(training), new) for one in (step, replace(step, genes=())))
    assert np.corrcoef(both[:, 0], alone[:, 0])[0, 1] > 0.9
    assert np.corrcoef(both[:, 0], DESIGN[60:, 0])[0, 1] > 0.9


def test_the_samples_of_one_patient_can_be_fitted():
    training = Training.from_arrays(DESIGN[:4], np.arange(4) % 2, 2, groups=np.zeros(4, np.int64))
    assert_allclose(Adjusted().score(Adjusted().fit(training), DESIGN[4:6]), 0.5, atol=0.05)

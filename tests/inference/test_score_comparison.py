import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from microsql.inference.score_comparison import compare_scores, measure_score
from microsql.outcomes.classes import ClassOutcome
from microsql.outcomes.continuous import ContinuousOutcome
from microsql.outcomes.survival import SurvivalOutcome


def simulate_outcome(kind, signal, rng):
    if kind == "class":
        return ClassOutcome(1 * (signal + rng.normal(size=len(signal)) > 0.5), 2)
    if kind == "continuous":
        return ContinuousOutcome(signal + rng.normal(size=len(signal)))
    return SurvivalOutcome(rng.exponential(np.exp(-signal)), 1.0 * (rng.random(len(signal)) < 0.7))


def test_auc_difference_has_delongs_variance():
    rng = np.random.default_rng(0)
    y = np.arange(50) % 3 == 0
    scores = (y + rng.normal(size=(2, 50))).round(1)
    first, second = (measure_score(ClassOutcome(1 * y, 2), score) for score in scores)
    kernels = (np.sign(scores[:, y, None] - scores[:, None, ~y]) + 1) / 2
    covariance = np.cov(kernels.mean(2)) / y.sum() + np.cov(kernels.mean(1)) / (~y).sum()
    interval, _ = compare_scores(first, second, np.arange(50))
    assert first.estimate == pytest.approx(roc_auc_score(y, scores[0]))
    expected = 1.959964 * np.sqrt([1, -1] @ covariance @ [1, -1])
    assert interval.high - interval.estimate == pytest.approx(expected)


def test_c_index_is_harrells():
    rng = np.random.default_rng(0)
    risk = rng.normal(size=60).round(1)
    outcome = simulate_outcome("survival", risk, rng)
    metrics = pytest.importorskip("sksurv.metrics")
    expected = metrics.concordance_index_censored(outcome.event == 1, outcome.time, risk)[0]
    assert measure_score(outcome, risk).estimate == pytest.approx(expected)


@pytest.mark.parametrize("kind", ["class", "survival", "continuous"])
def test_reversed_score_is_worse_than_chance(kind):
    rng = np.random.default_rng(0)
    signal = rng.normal(size=80)
    chance = 0.0 if kind == "continuous" else 0.5
    assert measure_score(simulate_outcome(kind, signal, rng), -signal).estimate < chance - 0.15


@pytest.mark.parametrize("kind", ["class", "survival", "continuous"])
@pytest.mark.parametrize("copy_count", [1, 3])
def test_equally_good_scores_differ_at_the_nominal_rate(kind, copy_count):
    rng, p_values = np.random.default_rng(1), []
    units = np.arange(60).repeat(copy_count)
    for _ in range(300):
        signal = rng.normal(size=60)
        outcome = simulate_outcome(kind, signal, rng).take(units)
        metrics = (measure_score(outcome, (signal + rng.normal(size=60))[units]) for _ in range(2))
        p_values.append(compare_scores(*metrics, units)[1])
    assert 0.015 < np.mean(np.array(p_values) < 0.05) < 0.09

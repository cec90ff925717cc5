from dataclasses import replace

import numpy as np
import pytest

from benchmarks.common import evaluate
from microsql.analyses.score_terms import compute_score_terms
from microsql.data.clinical import FollowUp
from microsql.outcomes.continuous import ContinuousOutcome
from microsql.outcomes.predictions import Predictions
from microsql.outcomes.survival import C_INDEX, SurvivalOutcome
from microsql.studies.evaluate import EvaluateStudy
from tests.support import simulate_dataset

SETTINGS = {"repeats": 1, "folds": 3, "permutations": 39, "curve_tests": 2}


def test_the_terms_of_all_samples_average_to_the_metric():
    from sklearn.metrics import r2_score

    rng, rows = np.random.default_rng(0), np.arange(40)
    target, predicted = rng.normal(size=(2, 40))
    survival = SurvivalOutcome(np.exp(predicted + target), rng.integers(0, 2, 40).astype(float))
    risks, values = (
        Predictions.from_scores(predicted[:, None], k) for k in ("survival", "continuous")
    )
    c_index = compute_score_terms(survival, rows, risks).mean()
    assert c_index == pytest.approx(C_INDEX.compute(survival, risks))
    r2 = compute_score_terms(ContinuousOutcome(target), rows, values).mean()
    assert r2 == pytest.approx(r2_score(target, predicted))


@pytest.mark.parametrize(
    ("role", "metric"),
    [({"target": "y"}, "r2"), ({"follow_up": FollowUp("y", "e", None)}, "c_index")],
)
def test_a_sample_size_is_planned_for_any_outcome(role, metric):
    dataset = simulate_dataset((60,), 30)
    columns = {"y": tuple(map(str, 20 + dataset.values[:, :3].sum(axis=1))), "e": ("1",) * 60}
    dataset = replace(dataset, labels=(None,) * 60, sample_annotations=columns, **role)
    rows = evaluate(EvaluateStudy(["auto"], SETTINGS | {"target_score": 0.6}), dataset)
    plan, measured = rows["sample_size_plans"].row(0, named=True), rows["curve_points"].drop_nulls()
    assert (plan["metric"], plan["target_accuracy"]) == (metric, 0.6)
    assert measured["accuracy"][0] < measured["accuracy"][-1]
    assert plan["samples_needed"] < 60

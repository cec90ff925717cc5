import json
from dataclasses import replace

import numpy as np

from benchmarks.common import evaluate
from microsql.studies.evaluate import EvaluateStudy
from tests.support import simulate_dataset

STUDY = EvaluateStudy(["auto"], {"repeats": 1, "permutations": 39, "curve_tests": 0})


def simulate_repeats(shift):
    """Twenty patients gave four samples each, and are not grouped."""
    patients = simulate_dataset((10, 10), 300, shift).take(np.arange(80) // 4)
    values = patients.values + np.random.default_rng(1).normal(0, 0.8, (80, 300))
    return replace(patients, values=values, samples=tuple(f"s{row}" for row in range(80)))


def test_a_score_that_rests_on_repeated_patients_drops_and_qualifies_the_verdict():
    rows = evaluate(STUDY, simulate_repeats(shift=0))
    test = rows["neighbour_tests"].row(0, named=True)
    assert test["score"] > 0.9
    assert test["clustered_score"] < 0.7
    verdict = json.loads(rows["findings"].filter(code="verdict")["details"].item())
    assert "neighbour_leakage" in [concern["code"] for concern in verdict["concerns"]]


def test_a_real_signal_does_not_drop():
    rows = evaluate(STUDY, simulate_repeats(shift=4))
    assert rows["neighbour_tests"]["clustered_score"].item() > 0.9
    assert "neighbour_leakage" not in rows["findings"]["code"]


def test_an_ungrouped_copy_is_reported():
    dataset = simulate_dataset()
    dataset.values[7] = dataset.values[2]
    [(first, second, distance)] = (
        evaluate(STUDY, dataset)["near_copies"].select("sample", "other_sample", "distance").rows()
    )
    assert (first, second) == (dataset.samples[2], dataset.samples[7])
    assert distance < 0.1

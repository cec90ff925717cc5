from dataclasses import replace

import numpy as np
import pytest

from microsql.inference.signal_test import get_contrasts
from tests.checks.support import convert_outcome, summarize_verdict
from tests.support import simulate_dataset

KINDS = ["class", "survival", "continuous"]


@pytest.mark.parametrize("kind", KINDS)
def test_genes_selected_with_the_outcome_give_no_estimate(kind):
    dataset = convert_outcome(simulate_dataset((30, 30), 4000, shift=0), kind)
    scores = np.abs(get_contrasts(dataset.outcome)[:, 0] @ dataset.values)
    selected = dataset.keep_genes(np.argsort(-scores)[:100])
    assert summarize_verdict(selected) == ("confounded", ("preselected_genes", None))


def test_list_of_true_markers_keeps_its_signal():
    dataset = simulate_dataset((30, 30), 40, shift=0)
    for slopes, expected in (
        (np.resize([-1, 1], 40), ("signal", ("preselected_genes", None))),
        (np.linspace(-1.5, 1.5, 40), ("signal",)),
    ):
        values = dataset.values + np.outer(dataset.codes, slopes)
        assert summarize_verdict(replace(dataset, values=values)) == expected


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("scale", "offset"), [(1, 30), (40, 0), (0.01, 0)])
def test_outcome_among_the_features_is_known_by_its_values(kind, scale, offset):
    dataset = convert_outcome(simulate_dataset((30, 30), 200, shift=0), kind)
    contrast = get_contrasts(dataset.outcome)[:, 0]
    noise = np.random.default_rng(1).normal(0, 0.2, 60)
    dataset.values[:, 7] = offset + scale * (contrast / contrast.std() + noise)
    assert summarize_verdict(dataset, p_value=0.005) == ("confounded", ("leaked_feature", "g7"))


@pytest.mark.parametrize(
    ("name", "index", "word"),
    [
        ("XIST", 0, "signal"),
        ("XIST", 90, "signal"),
        ("PSA", 199, "confounded"),
        ("RCB0", 90, "confounded"),
        ("CRP mg/l", 90, "confounded"),
    ],
)
def test_single_marker_among_symbols_is_judged_by_its_id_and_index(name, index, word):
    dataset, rng = simulate_dataset(shift=0, n_features=200), np.random.default_rng(0)
    symbols = ["".join(letters) for letters in rng.choice(list("ABCDEFGHKLMNP"), (200, 5))]
    x = rng.normal(rng.normal(7, 1, 200), np.linspace(0.5, 1, 200), (30, 200))
    symbols[index], x[:, index] = name, rng.normal(7 + 5 * dataset.codes, 0.7)
    assert summarize_verdict(replace(dataset, values=2**x, features=tuple(symbols)))[0] == word

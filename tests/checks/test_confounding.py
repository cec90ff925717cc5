from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from microsql.checks.verdict import decide_verdict
from microsql.data.clinical import FollowUp
from microsql.formats import read_dataset
from tests.checks.support import annotate, convert_outcome, shift_genes, summarize_verdict
from tests.support import simulate_dataset

NOISE = simulate_dataset((40, 40), shift=0)
SIGNAL = simulate_dataset((40, 40), shift=2)
NUISANCE = 1.8 * NOISE.codes + np.random.default_rng(5).normal(size=80)
ORDER = NUISANCE.argsort().argsort()
IS_LATE = ORDER >= 40
VARIABLES = {
    "RIN": (NUISANCE, np.where(ORDER % 9 == 0, np.nan, (8 - NUISANCE).round(1))),
    "run_order": (ORDER, ORDER + 1),
    "run": (np.abs(ORDER - 60), [f"R{index:03}" for index in ORDER]),
    "scan_date": (ORDER, np.datetime64("2020-01-01") + 3 * ORDER),
    "reprocessing batch": (IS_LATE, np.where(IS_LATE, "yes", "nan")),
    "plate": (IS_LATE, np.array([3, 1, 4, 2])[ORDER // 20]),
}


@pytest.mark.parametrize("name", VARIABLES)
def test_technical_variable_of_any_type_confounds_only_if_it_explains_the_result(name):
    effect, cells = VARIABLES[name]
    trap = annotate(shift_genes(NOISE, effect), **{name: cells})
    assert summarize_verdict(trap) == ("confounded", ("explained_by_annotation", name))
    assert summarize_verdict(annotate(SIGNAL, **{name: cells})) == ("signal",)


@pytest.mark.parametrize("kind", ["class", "survival", "continuous"])
@pytest.mark.parametrize(("name", "word"), [("lane", "confounded"), ("var7", "signal")])
def test_name_decides_the_word_but_not_whether_the_variable_is_named(kind, name, word):
    trap = convert_outcome(annotate(shift_genes(NOISE, IS_LATE), **{name: IS_LATE}), kind)
    assert summarize_verdict(trap) == (word, ("explained_by_annotation", name))


def test_signal_beyond_a_technical_variable_that_moves_the_genes_is_qualified():
    dataset = annotate(shift_genes(SIGNAL, NUISANCE), RIN=NUISANCE)
    assert summarize_verdict(dataset) == ("signal", ("partial_confounding", "RIN"))


def test_two_variables_can_explain_the_result_together():
    dataset = simulate_dataset((60, 60), shift=0)
    first, second = 1.5 * dataset.codes + np.random.default_rng(3).normal(size=(2, 120))
    dataset = annotate(shift_genes(shift_genes(dataset, first), second, 2), RIN=first, depth=second)
    word, *named = summarize_verdict(dataset)
    assert (word, {subject for _, subject in named}) == ("confounded", {"RIN", "depth"})


def test_quality_score_is_found_within_pairs():
    pairs = replace(NOISE, groups=tuple(map(str, np.arange(80) % 40)))
    trap = annotate(shift_genes(pairs, NUISANCE), RIN=NUISANCE)
    assert summarize_verdict(trap) == ("confounded", ("explained_by_annotation", "RIN"))


@pytest.mark.parametrize(
    ("name", "word"),
    [(name, "confounded") for name in ("Batch", "seq_run", "processing group", "wave")]
    + [(name, "signal") for name in ("stage", "tissue_site", "study group", "sex")],
)
def test_variable_that_equals_the_class_is_inseparable(name, word):
    dataset = annotate(SIGNAL, **{name: np.array(["x", "y"])[SIGNAL.codes]})
    assert summarize_verdict(dataset) == (word, ("inseparable_annotation", name))


def test_source_of_the_labels_and_sample_numbers_are_not_named():
    dataset = annotate(SIGNAL, site=SIGNAL.labels, accession=[f"GSM{i + 100}" for i in range(80)])
    assert summarize_verdict(dataset) == ("signal",)


def test_restatements_and_harmless_variables_share_one_note():
    dataset = annotate(SIGNAL, os_months=NUISANCE + 9 * SIGNAL.codes, event=SIGNAL.codes, age=ORDER)
    verdict, note = decide_verdict(dataset).findings
    assert (verdict.values["concerns"], note.code) == ([], "associated_variables")
    assert sorted(note.values["names"]) == ["age", "event", "os_months"]


def test_variable_that_few_samples_have_explains_nothing():
    dataset = annotate(SIGNAL, RIN=np.where(np.arange(80) % 8, np.nan, NUISANCE + 9 * SIGNAL.codes))
    assert summarize_verdict(dataset)[0] == "signal"


@pytest.mark.parametrize("dataset", [NOISE, SIGNAL, simulate_dataset((3, 3))])
def test_batch_that_equals_the_class_confounds_whatever_the_score(dataset):
    verdict = summarize_verdict(replace(dataset, batches=dataset.labels))
    assert verdict == ("confounded", ("inseparable_batch", None))


def test_batch_with_both_classes_is_allowed_for():
    batches = tuple(map(str, SIGNAL.codes ^ (np.arange(80) % 4 == 0)))
    assert summarize_verdict(replace(SIGNAL, batches=batches)) == ("signal",)


def test_two_of_three_classes_that_share_no_batch_are_inseparable():
    dataset = simulate_dataset((20, 20, 20))
    batches = ("a",) * 30 + ("b",) * 30
    [cause] = decide_verdict(replace(dataset, batches=batches)).causes
    assert cause.values["classes"] == ["c0", "c2"]


@pytest.mark.parametrize("name", ["PlateID", "Run"])
def test_batch_coded_0_and_1_is_found_beside_counts(name):
    dataset, rng = simulate_dataset(shift=0), np.random.default_rng(0)
    symbols = ["".join(letters) for letters in rng.choice(list("ABCDEFGHKLMNP"), (60, 5))]
    genes = pl.DataFrame(rng.poisson(50, (30, 60)), symbols, orient="row")
    table = pl.DataFrame({"class": dataset.labels, name: dataset.codes}).hstack(genes)
    word, (_, subject) = summarize_verdict(read_dataset(table))
    assert (word, subject) == ("confounded", name)


def test_short_follow_up_in_an_unrecorded_batch_is_no_signal():
    dataset, rng = simulate_dataset((70, 70), shift=0), np.random.default_rng(0)
    time, end = rng.exponential(110, 140), np.where(dataset.codes, 45, 120)
    dataset = shift_genes(dataset, dataset.codes)
    dataset = annotate(dataset, months=np.minimum(time, end), died=1 * (time <= end))
    follow_up = FollowUp("months", "died", 60)
    labels = tuple(follow_up.labels(dataset.sample_annotations))
    dataset = replace(dataset, labels=labels, follow_up=follow_up)
    verdict = summarize_verdict(dataset, is_score_above_chance=True)
    assert verdict == ("chance", ("predicted_censoring", None))

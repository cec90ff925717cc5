"""The one verdict, from `evaluate` and `validate` through `train` to `predict`."""

from dataclasses import replace

import numpy as np
import pytest

import microsql
from microsql.checks.verdict import decide_verdict
from microsql.findings import Finding
from tests.checks.support import annotate, shift_genes, summarize_verdict
from tests.support import list_codes, simulate_dataset, store

QUICK = {"folds": 3, "repeats": 1, "permutations": 20, "curve_tests": 1}


@pytest.fixture(scope="module")
def warehouse(tmp_path_factory):
    warehouse = microsql.open(tmp_path_factory.mktemp("verdict") / "test.duckdb")
    dataset = simulate_dataset(shift=0)
    dataset.values[:, 30] = dataset.codes
    features = tuple(name.replace("g30", "RCB0") for name in dataset.features)
    store(warehouse, "leaky", replace(dataset, features=features))
    for seed, name in enumerate(("first", "second"), 1):
        dataset = simulate_dataset((20, 20), shift=0, seed=seed)
        sex = dataset.codes ^ (np.arange(40) % 10 == 0)
        store(warehouse, name, annotate(shift_genes(dataset, sex), sex=sex))
    return warehouse


def list_subjects(warehouse, run, code):
    query = "select subject from findings where run_id = ? and code = ?"
    return warehouse.sql(query, [run.run_id, code])["subject"].to_list()


def test_confounded_evaluation_opens_with_the_cause_and_names_no_genes(warehouse):
    run = warehouse.run("evaluate", datasets="leaky", methods=["auto"], settings=QUICK)
    assert warehouse.sql("select verdict from evaluation").item() == "confounded"
    assert list_subjects(warehouse, run, "leaked_feature") == ["RCB0"]
    assert "RCB0" in run.tables["The answer"]["sentence"][0]
    assert warehouse.sql("from gene_stability").is_empty()
    assert warehouse.sql("from sample_size_plan").is_empty()


@pytest.mark.parametrize(
    ("other", "code", "subject"),
    [("leaky", "leaked_feature", "RCB0"), ("second", "explained_by_annotation", "sex")],
)
def test_validation_opens_with_each_cohorts_cause_or_caveat(warehouse, other, code, subject):
    run = warehouse.run("validate", datasets=["first", other], settings={"folds": 2})
    assert subject in list_subjects(warehouse, run, code)
    query = "select sentence from validation_answer where run_id = ? order by position limit 1"
    assert repr(subject) in warehouse.sql(query, [run.run_id]).item()


def test_confounded_model_says_so_when_trained_imported_and_used(warehouse, tmp_path):
    assert "RCB0" in warehouse.train("leaky", name="trained", method="auto").details["verdict"]
    warehouse.export_model("trained", tmp_path / "model")
    warehouse.import_model(tmp_path / "model", name="imported")
    assert "model_confounded" in list_codes(warehouse.predict("imported", dataset="leaky"))


def test_training_warns_of_a_caveat(warehouse):
    receipt = warehouse.train("first", name="qualified", method="auto")
    assert "explained_by_annotation" in list_codes(receipt)


def test_word_without_a_test_is_untested():
    assert decide_verdict(simulate_dataset(), skip_test=True).word == "untested"


def test_design_that_allows_no_small_p_value_gives_no_signal():
    verdict = decide_verdict(simulate_dataset((3, 3), shift=9), is_score_above_chance=True)
    assert (verdict.word, verdict.findings[0].values["small_class"][1]) == ("chance", 3)


def test_caveat_of_an_analysis_is_named():
    verdict = summarize_verdict(simulate_dataset(), caveats=[Finding("neighbour_leakage")])
    assert verdict == ("signal", ("neighbour_leakage", None))

import pickle

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import roc_auc_score

import microsql
from microsql.errors import MicrosqlError
from microsql.runner.inputs import load_inputs
from microsql.studies.evaluate import EvaluateStudy
from microsql.warehouse.file import WarehouseFile
from tests.clinical_support import FOLLOW_UP, simulate_patients
from tests.report.reading import render_without_figures
from tests.support import build_empty_warehouse, read_findings

QUICK = {"folds": 4, "repeats": 2, "permutations": 0, "curve_tests": 0}


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clinical")
    (folder / "test.duckdb").write_bytes(build_empty_warehouse())
    warehouse = microsql.open(folder / "test.duckdb")
    warehouse.ingest(simulate_patients(n_genes=300), name="d", **FOLLOW_UP)
    lists = folder / "lists.gmt"
    lists.write_text("own\tna\tg0\tG1\tG2\tG3\t<NONE>\nplain\tna\tG10\tG11\tG12\nlost\tna\tX\n")
    settings = QUICK | {"covariates": "Age,stage", "genes_in": lists}
    warehouse.run("evaluate", methods=["auto"], settings=settings)
    return warehouse


def test_the_genes_add_to_the_covariates_on_the_folds_of_the_run(done):
    [row] = done.sql("from added_value").to_dicts()
    assert row["auc_both"] > max(row["auc_covariates"] + 0.05, row["auc_genes"])
    assert row["p_value"] < 0.01
    assert row["auc_genes"] == pytest.approx(done.sql("select auc from leaderboard").item())
    scores = done.sql(
        "select repeat, fold, class = 'event by 24' as y, scores[1] as p "
        "from _store.added_value_scores join run_samples using (sample) where method = 'both'"
    )
    aucs = [roc_auc_score(fold["y"], fold["p"]) for fold in scores.partition_by("repeat", "fold")]
    assert row["auc_both"] == pytest.approx(np.mean(aucs))
    test = read_findings(done)["added_value"]["test"]
    assert (test["p_value"], test["n_tested"]) == (row["p_value"], row["n_tested"])
    assert test["n_tested"] < test["n_samples"]


def test_the_censored_are_scored_and_the_rest_keep_their_folds(done):
    n_labelled = done.sql("select count(*) from run_samples").item()
    assert done.sql("select n_samples, n_censored_early from prognosis").row(0) == (
        80,
        80 - n_labelled,
    )
    moved = (
        "select repeat, fold, sample from predictions "
        "except select repeat, fold, sample from _store.risk_scores"
    )
    assert n_labelled < 80
    assert done.sql(moved).is_empty()


def test_the_measures_of_prognosis_agree_with_scikit_survival(done):
    pytest.importorskip("sksurv")
    from sksurv.linear_model import CoxPHSurvivalAnalysis
    from sksurv.metrics import concordance_index_censored
    from sksurv.nonparametric import kaplan_meier_estimator
    from sksurv.util import Surv

    [row], groups = done.sql("from prognosis").to_dicts(), done.sql("from risk_groups")
    scores = done.sql("from _store.risk_scores where model = 'genes'")
    folds = scores.join(groups.drop("risk"), "sample").partition_by("repeat", "fold")
    counts = [
        concordance_index_censored(*(f[c].to_numpy() for c in ("event", "time", "risk")))
        for f in folds
    ]
    right, wrong, tied = np.sum(counts, axis=0)[1:4]
    assert row["c_index"] == pytest.approx((right + tied / 2) / (right + wrong + tied))
    is_high = (groups["risk_group"] == "high").to_numpy()[:, None]
    cox = CoxPHSurvivalAnalysis().fit(is_high, Surv.from_arrays(groups["event"], groups["time"]))
    assert row["hazard_ratio"] == pytest.approx(np.exp(cox.coef_[0]), rel=1e-4)
    assert row["hazard_ratio_low"] > 1
    assert row["c_index_both"] > row["c_index"] > 0.65
    assert max(row["p_value"], row["adjusted_p_value"]) < 0.01
    high = groups.filter(risk_group="high")
    curve = done.sql("select time, survival from survival_curves where risk_group = 'high'")
    expected = kaplan_meier_estimator(high["event"].to_numpy(), high["time"].to_numpy())
    assert_allclose(curve.sort("time").to_numpy().T, expected, atol=1e-12)


def test_each_list_stands_beside_random_ones_and_absent_genes_are_named(done):
    tests = done.sql("from signature_tests").rows_by_key("signature", named=True, unique=True)
    assert tests["own"]["p_value"] < 0.05 < tests["plain"]["p_value"]
    assert (tests["own"]["n_features"], tests["own"]["absent"]) == (4, ["<NONE>"])
    assert tests["lost"]["auc"] is None
    assert done.sql("select n_features from run_datasets").item() == 7
    assert read_findings(done)["listed_genes"]["absent"] == ["<NONE>", "X"]


def test_the_report_has_a_figure_for_each(done):
    page = render_without_figures(done)
    assert {"added-value", "survival", "signature"} <= set(page.figures)
    assert "<NONE>" in page.text


def test_a_covariate_that_gives_the_class_away_is_named(warehouse):
    frame = simulate_patients(40).with_columns(
        outcome=pl.col("status").str.slice(2),
        cause=pl.when(status="1:DECEASED").then(pl.col("stage")),
    )
    warehouse.path.write_bytes(build_empty_warehouse())
    warehouse.ingest(frame, name="d", label="outcome")
    settings = QUICK | {"covariates": ["age", "cause"], "leave_one_out": True}
    warehouse.run("evaluate", methods=["auto"], settings=settings)
    assert read_findings(warehouse)["covariate_leakage"]["subject"] == "cause"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"covariates": "stag"}, "Did you mean 'stage'"),
        ({"covariates": "months"}, "records the outcome"),
        ({"covariates": "G1"}, "was read as a gene"),
        ({"genes_in": "nowhere.txt"}, "no file nowhere.txt"),
        ({"genes_in": ["ESR1"]}, "None of the listed genes"),
    ],
)
def test_bad_settings_are_refused_before_any_work(done, settings, message):
    with pytest.raises(MicrosqlError, match=message):
        done.run("evaluate", settings=settings)


def test_every_task_gives_the_same_rows_on_a_worker_that_got_the_study_as_a_pickle(done):
    study = EvaluateStudy(["auto"], QUICK | {"covariates": "age", "genes_in": ["G0", "G1"]})
    [dataset] = study.take_inputs(load_inputs(WarehouseFile(done.path), study, ["d"])).values()
    tasks = study.plan("d", dataset)
    other_study, other_dataset = pickle.loads(pickle.dumps((study, dataset)))
    assert {task.analysis for task in tasks} >= {"AddedValue", "Prognosis", "RandomSignatures"}
    for task in tasks:
        there = other_study.compute(task, other_dataset)
        assert all(
            rows.equals(there[table]) for table, rows in study.compute(task, dataset).items()
        )


def test_the_follow_up_is_not_reported_as_coinciding_with_its_own_class(done):
    assert done.sql("from run_notes where note similar to '.*(status|months).*'").is_empty()

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, brier_score_loss, precision_recall_curve

import microsql
from microsql.errors import SettingError
from microsql.inference.probability_checks import find_threshold
from microsql.methods.builder import PipelineOptions, build_pipeline
from microsql.methods.postprocessing.decision import DecisionRule, ThresholdTarget
from microsql.models.calibration import fit_with_postprocessors
from microsql.resampling.engine import build_trial, get_full_training
from microsql.resampling.splitters.split import Split
from tests.report.reading import render_without_figures
from tests.support import simulate_dataset, store

QUICK = {"permutations": 0, "curve_tests": 0, "repeats": 2, "folds": 4, "genes": [6]}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    warehouse = microsql.open(tmp_path_factory.mktemp("cut") / "cut.duckdb")
    dataset = simulate_dataset((50, 30), 40, shift=0.8)
    # The first five features, which mark one class, are probes of one gene.
    symbols = ("ESR1",) * 5 + tuple(f"GENE{j}" for j in range(5, 40))
    store(warehouse, "d", replace(dataset, feature_annotations={"Gene Symbol": symbols}))
    settings = QUICK | {"sensitivity": 0.9, "prevalence": 0.02}
    warehouse.run("evaluate", datasets=["d"], methods=["auto", "nsc"], settings=settings)
    return warehouse


def held_out(home):
    scores = home.sql("from held_out_scores")
    return scores, (scores["class"] == "c1").to_numpy(), scores["probability"].to_numpy()


def test_the_measures_of_the_probabilities_are_scikit_learns(home):
    scores, truth, p = held_out(home)
    assert len(scores) == 160
    found = home.sql("from calibration").row(0, named=True)
    assert found["brier"] == pytest.approx(brier_score_loss(truth, p))
    assert found["average_precision"] == pytest.approx(average_precision_score(truth, p))
    line = LogisticRegression(C=1e9, tol=1e-9).fit(np.log(p / (1 - p))[:, None], truth)
    assert found["slope"] == pytest.approx(line.coef_.item(), abs=1e-4)
    curve = home.sql('select "precision", recall from precision_recall order by threshold')
    expected = np.array(precision_recall_curve(truth, p)[:2]).T[:-1]
    assert curve.to_numpy() == pytest.approx(expected)
    bins = home.sql("select sum(n_samples), sum(n_samples * observed) from calibration_curve")
    assert bins.row(0) == pytest.approx((80, 30))


def test_a_threshold_is_judged_on_held_out_samples_at_the_stated_prevalence(home):
    scores, truth, p = held_out(home)
    called = p > scores["threshold"].to_numpy()
    point = home.sql("from operating_points where rule = 'sensitivity'").row(0, named=True)
    found, cleared = called[truth].mean(), 1 - called[~truth].mean()
    assert (point["sensitivity"], point["specificity"]) == pytest.approx((found, cleared))
    assert point["sensitivity_low"] < 0.9 < point["sensitivity_high"]
    assert point["ppv"] == pytest.approx(found * 0.02 / (found * 0.02 + (1 - cleared) * 0.98))
    assert point["npv"] == pytest.approx(cleared * 0.98 / (cleared * 0.98 + (1 - found) * 0.02))
    topics = set(home.sql("from evaluation_answer")["topic"])
    assert {"threshold", "predictive values", "calibration"} <= topics


@pytest.mark.parametrize("measure", ["sensitivity", "specificity"])
def test_a_cut_from_few_samples_keeps_its_promise_on_average(measure):
    rng, is_positive = np.random.default_rng(0), np.arange(24) < 12
    cuts = np.array([find_threshold(rng.random(24), is_positive, measure, 0.9) for _ in range(500)])
    assert np.mean(1 - cuts if measure == "sensitivity" else cuts) == pytest.approx(0.9, abs=0.01)


def test_a_threshold_does_not_depend_on_the_test_samples():
    dataset, split = simulate_dataset((20, 20)), Split(np.arange(5, 35), np.r_[:5, 35:40], 0)
    other = replace(dataset, values=dataset.values.copy(), labels=("c1",) * 5 + dataset.labels[5:])
    other.values[split.test] *= -1
    rule = DecisionRule(ThresholdTarget("sensitivity", 0.8))
    pipeline = build_pipeline("auto", None, PipelineOptions(decision_rule=rule))
    first, second = (
        fit_with_postprocessors(pipeline, build_trial(get_full_training(one), split).training)
        .get_part("decision")["thresholds"]
        .tolist()
        for one in (dataset, other)
    )
    assert first == pytest.approx(second, abs=1e-4)


def test_a_threshold_needs_two_classes_and_one_aim(warehouse):
    store(warehouse, "three", simulate_dataset((6, 6, 6)))
    with pytest.raises(SettingError, match="needs two classes"):
        warehouse.run("evaluate", settings={"specificity": 0.9})
    with pytest.raises(SettingError, match="Ask for one"):
        warehouse.run("evaluate", settings={"specificity": 0.9, "sensitivity": 0.9})


def test_a_panel_has_one_probe_of_a_gene_and_the_answer_has_symbols(home):
    panels = home.sql(
        "select count(*) as n, count(*) filter (feature in ('g0', 'g1', 'g2', 'g3', 'g4')) as esr1 "
        "from fold_genes where method like '%nsc' group by repeat, fold"
    )
    assert panels.unique().rows() == [(6, 1)]
    sentence = home.sql("select sentence from evaluation_answer where topic = 'genes'").item()
    assert "GENE5 [g5]" in sentence or "GENE6 [g6]" in sentence
    top = home.sql("from differential_expression order by p_value limit 6")
    assert (
        top.select((pl.col("log2_fold_change") < 0) == (pl.col("symbol") == "ESR1"))
        .to_series()
        .all()
    )


def test_the_report_shows_the_threshold_and_every_gene(home):
    page = render_without_figures(home)
    assert {"precision-and-calibration", "volcano"} <= set(page.figures)
    assert "Decision threshold" in page.text

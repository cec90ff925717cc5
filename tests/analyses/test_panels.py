import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score, roc_curve

import microsql
from benchmarks.common import evaluate, run_in_memory
from microsql.data.clinical import FollowUp
from microsql.data.dataset import Dataset
from microsql.errors import DataError, SettingError
from microsql.studies.evaluate import EvaluateStudy
from microsql.studies.validate import ValidateStudy
from tests.support import store

GENE_COUNT = 120
LEVELS = np.random.default_rng(0).uniform(8, 12, GENE_COUNT)
QUICK = {"folds": 3, "repeats": 2, "inner_folds": 2, "permutations": 0, "curve_tests": 0}
QUICK |= {"panel_sizes": (2, 6), "gene_sets": "none"}
SIGNATURES = {
    "right": {"up": ["g0", "g1", "missing"], "down": ["g4"]},
    "reversed": {"g0": -1, "g4": 1},
    "absent": {"missing": 1},
}


def simulate_cohort(seed, kind="class", shift=0.8, is_logged=False, size=48):
    """g0 to g3 rise with the outcome, and g4 to g7 fall. Each lab shifts each gene."""
    rng = np.random.default_rng(seed)
    signal = np.arange(size) % 2 if kind == "class" else rng.normal(size=size)
    logs = LEVELS + rng.normal(0, 0.5, GENE_COUNT) + rng.normal(0, 0.6, (size, GENE_COUNT))
    logs[:, :8] += shift * np.outer(signal, [1] * 4 + [-1] * 4)
    logs += rng.normal(0, 0.3, (size, 1))
    columns = {
        "age": rng.normal(50, 10, size),
        "target": signal + rng.normal(0, 0.3, size),
        "time": rng.exponential(np.exp(-1.5 * signal)),
        "event": 1 * (rng.random(size) < 0.8),
    }
    return Dataset(
        logs if is_logged else np.rint(2**logs),
        tuple(f"lab{seed}-{rng.integers(1e9)}" for _ in range(size)),
        tuple(f"g{j}" for j in range(GENE_COUNT)),
        tuple(("control", "case")[k] if kind == "class" else None for k in 1 * (signal > 0)),
        sample_annotations={name: tuple(map(str, cells)) for name, cells in columns.items()},
        positive_class="case" if kind == "class" else None,
        target="target" if kind == "continuous" else None,
        follow_up=FollowUp("time", "event", None) if kind == "survival" else None,
    )


def simulate_cohorts(kind="class"):
    return {f"lab{seed}": simulate_cohort(seed, kind, is_logged=seed == 3) for seed in (1, 2, 3)}


def get_findings(rows):
    findings = rows["findings"].select("code", "subject", "details").rows()
    return {(code, subject): json.loads(details) for code, subject, details in findings}


@pytest.fixture(scope="module")
def validated(tmp_path_factory):
    warehouse = microsql.open(tmp_path_factory.mktemp("panels") / "w.duckdb")
    for name, dataset in simulate_cohorts().items():
        store(warehouse, name, dataset)
    settings = {"signatures": SIGNATURES, "sensitivity": 0.9, "covariates": "age"}
    warehouse.run(
        "validate", datasets=["lab1", "lab2", "lab3"], methods=["panel(genes=4)"], settings=settings
    )
    return warehouse


def test_evaluate_gives_sizes_genes_and_substitutes():
    rows = evaluate(EvaluateStudy(["panel(genes=4, references=[g50])"], QUICK), simulate_cohort(1))
    sizes, genes = rows["panel_sizes"], rows["panel_genes"].sort("position")
    assert sorted(sizes["gene_count"].drop_nulls()) == [2, 4, 6]
    assert sizes["selection_frequency"].sum() == pytest.approx(1)
    assert sizes.filter(pl.col("model") != "panel")["low"].min() > 0.6
    assert genes.row(0, named=True).items() >= {"feature": "g50", "role": "reference"}.items()
    planted = {f"g{j}" for j in range(8)}
    assert set(genes["feature"][1:]) < planted
    assert genes["weight"].sum() == pytest.approx(0, abs=1e-9)
    assert ((genes["weight"] > 0) == genes["feature"].is_in(["g0", "g1", "g2", "g3"]))[1:].all()
    best = rows["panel_substitutes"].filter(pl.col("feature") != "g50", rank=1)
    assert set(best["substitute"]) & planted - set(genes["feature"])
    assert ("panel_size", None) in get_findings(rows)


def test_noise_identifies_no_panel():
    rows = evaluate(EvaluateStudy(["panel"], QUICK), simulate_cohort(1, shift=0))
    codes = {code for code, _ in get_findings(rows)}
    assert "panel_not_identified" in codes
    assert not {"panel_size", "panel_genes"} & codes
    assert rows["panel_genes"]["frequency"].mean() < 0.4


def test_default_list_has_panels_unless_there_are_batches():
    study, dataset = EvaluateStudy(changes={"genes": (5, 75)}), simulate_cohort(1)
    batched = replace(dataset, batches=("a",) * 24 + ("b",) * 24)
    plain, corrected = (
        set(study.create_context("d", one).candidates) for one in (dataset, batched)
    )
    assert plain - corrected == {"panel(genes=5)"}
    assert {name.rpartition("+")[0] for name in corrected - plain} == {
        "prepare+fisher(5)+standardize"
    }


@pytest.mark.parametrize("leave_one_out", [False, True])
def test_evaluate_scores_signatures_as_published(leave_one_out):
    dataset = simulate_cohort(1, size=30)
    changes = QUICK | {"signatures": SIGNATURES, "leave_one_out": leave_one_out}
    rows = evaluate(EvaluateStudy(["auto"], changes), dataset)
    found = rows["signature_comparisons"].rows_by_key("signature", named=True, unique=True)
    logs, is_case = np.log2(dataset.values), np.array(dataset.labels) == "case"
    expected = roc_auc_score(is_case, logs[:, :2].mean(axis=1) - logs[:, 4])
    assert found["right"]["estimate"] == pytest.approx(expected)
    assert found["right"]["absent_genes"] == ["missing"]
    assert found["reversed"]["estimate"] < 0.2
    assert found["reversed"]["difference"] < -0.5
    assert found["reversed"]["p_value"] < 0.01
    assert found["absent"]["estimate"] is None


@pytest.mark.parametrize(("kind", "metric"), [("survival", "C-index"), ("continuous", "R2")])
def test_validate_takes_a_panel_for_other_outcomes(kind, metric):
    changes = {"signatures": SIGNATURES, "panel_sizes": (2,), "folds": 2, "covariates": "age"}
    rows = run_in_memory(ValidateStudy(["panel"], changes), simulate_cohorts(kind))
    assert rows["pooled_validation"].filter(metric=metric)["estimate"].item() > 0.6
    assert (rows["signature_comparisons"].filter(signature="reversed")["p_value"] < 0.01).all()
    assert (rows["cohort_added_value"]["p_value"] < 0.01).all()
    effects = rows["panel_effects"].filter(pl.col("cohort").is_null())
    assert (
        (effects["effect_size"] > 0) == effects["feature"].is_in(["g0", "g1", "g2", "g3"])
    ).all()


def test_validate_takes_three_listed_genes_with_two_cohorts():
    cohorts = {name: one for name, one in simulate_cohorts().items() if name != "lab2"}
    study = ValidateStudy(["auto", "panel(3)"], {"genes_in": ["g0", "g1", "g4", "missing"]})
    rows = run_in_memory(study, cohorts)
    assert set(rows["cohort_scores"]["n_genes"]) == {3}
    assert rows["cohort_scores"]["auc"].min() > 0.8
    assert set(rows["panel_genes"]["feature"]) == {"g0", "g1", "g4"}
    own = rows["panel_sizes"].filter(gene_count=3).row(0, named=True)
    assert own["is_identified"]
    assert own["estimate"] == pytest.approx(
        rows["cohort_scores"].filter(method="panel(3)")["auc"].mean()
    )
    assert 0.05 < own["high"] - own["low"] < 0.25
    assert get_findings(rows)["validated_gene_list", None]["absent"] == ["missing"]


@pytest.mark.parametrize(
    ("changes", "error"),
    [
        ({"genes_in": ["missing"]}, DataError),
        ({"signatures": {"missing": 1}}, DataError),
        ({"sensitivity": 0.9, "specificity": 0.9}, SettingError),
        ({"covariates": "height"}, SettingError),
    ],
)
def test_unusable_setting_is_refused_before_any_work(changes, error):
    with pytest.raises(error):
        ValidateStudy((), changes).take_inputs(simulate_cohorts())


def test_pooled_auc_lies_among_the_left_out_cohorts(validated):
    aucs = validated.sql("select auc from cohort_validation where trained_on like '%+%'")["auc"]
    pooled = validated.sql("from pooled_validation where metric = 'AUC'").row(0, named=True)
    assert pooled["n_cohorts"] == len(aucs) == 3
    assert aucs.min() - 0.02 < pooled["estimate"] < aucs.max()
    assert pooled["prediction_low"] <= pooled["low"] < pooled["high"] <= pooled["prediction_high"]


def test_roc_curve_and_operating_point_match_scikit_learn(validated):
    test = "where tested_on = 'lab3' and trained_on = 'lab1+lab2'"
    samples = validated.sql(
        f"select class, predicted, probabilities['case'] from cohort_predictions {test}"
    )
    is_case, scores = (samples["class"] == "case").to_numpy(), samples[:, 2].to_numpy()
    false_rates, true_rates, _ = roc_curve(is_case, scores, drop_intermediate=False)
    curve = validated.sql(f"from cohort_roc {test} and class = 'case' order by threshold desc")
    assert np.allclose(curve["false_positive_rate"], false_rates[1:])
    assert np.allclose(curve["true_positive_rate"], true_rates[1:])
    point = validated.sql(f"from cohort_operating_points {test}").row(0, named=True)
    assert point["specificity_at_target"] == pytest.approx(1 - false_rates[true_rates >= 0.9][0])
    assert point["sensitivity"] == pytest.approx(
        (samples["predicted"] == "case").filter(is_case).mean()
    )


def test_signature_difference_is_against_the_left_out_model(validated):
    rows = validated.sql(
        "select s.auc - s.difference as model, v.auc from signature_comparisons as s "
        "join cohort_validation as v using (tested_on) "
        "where v.trained_on like '%+%' and signature = 'right'"
    )
    assert len(rows) == 3
    assert np.allclose(rows["model"], rows["auc"])


def test_gene_effect_is_hedges_g(validated):
    row = validated.sql("from panel_effects where cohort = 'lab3'").row(0, named=True)
    dataset = simulate_cohorts()["lab3"]
    values = dataset.values[:, dataset.features.index(row["feature"])] - dataset.values.mean(axis=1)
    controls, cases = values[::2], values[1::2]
    expected = (cases.mean() - controls.mean()) / np.sqrt(
        (cases.var(ddof=1) + controls.var(ddof=1)) / 2
    )
    assert row["effect_size"] == pytest.approx(expected * (1 - 3 / (4 * 48 - 9)), rel=0.1)


def test_report_has_the_formula_and_the_figures(validated, tmp_path):
    validated.report(out=tmp_path / "report.html", figures=tmp_path)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert all(f"Ct[{gene}]" in page for gene in validated.sql("from panel_genes")["feature"])
    assert {"panel-size", "panel-effects", "cohort-roc"} < {
        path.stem for path in tmp_path.iterdir()
    }


def test_three_folds_identify_a_clear_panel_whose_command_has_no_covariates():
    changes = QUICK | {"repeats": 1, "covariates": "age", "permutations": 40}
    findings = get_findings(evaluate(EvaluateStudy(["panel"], changes), simulate_cohort(1)))
    assert ("panel_size", None) in findings
    assert not findings["train_command", None]["options"]["covariates"]

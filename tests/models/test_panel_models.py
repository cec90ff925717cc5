from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import microsql
from microsql.errors import DataError, SettingError
from tests.analyses.test_panels import simulate_cohort, simulate_cohorts
from tests.support import store

NEW = simulate_cohort(4, size=60)


@pytest.fixture(scope="module")
def warehouse(tmp_path_factory):
    warehouse = microsql.open(tmp_path_factory.mktemp("panel") / "w.duckdb")
    for name, dataset in simulate_cohorts().items():
        store(warehouse, name, dataset)
    warehouse.train("lab1", name="one", method="panel(genes=4)")
    warehouse.train(["lab1", "lab3"], name="pooled", method="panel(genes=4)")
    return warehouse


def get_genes(warehouse, model):
    return warehouse.sql(f"select feature from model_features where model = '{model}'")["feature"]


def build_frame(genes, values=NEW.values):
    columns = {gene: values[:, NEW.features.index(gene)] for gene in genes}
    return pl.DataFrame({"sample": NEW.samples} | columns)


def predict_case(warehouse, model, source, **options):
    return warehouse.predict(model, source, **options).samples["p_case"].to_numpy()


@pytest.mark.parametrize("model", ["one", "pooled"])
def test_file_of_its_genes_on_any_scale_gives_the_same_probabilities(warehouse, model):
    genes, logs = get_genes(warehouse, model), np.log2(NEW.values)
    expected = predict_case(warehouse, model, build_frame(NEW.features))
    offsets = np.random.default_rng(0).uniform(-2, 2, (len(logs), 1))
    assert len(genes) == 4
    # The last has samples whose values are as small as logarithms.
    for values in (NEW.values, logs + offsets, 36 - logs + offsets, 2 ** (logs + offsets - 4)):
        assert np.allclose(predict_case(warehouse, model, build_frame(genes, values)), expected)
    for values in (NEW.values, logs, 36.3 - logs):
        alone = build_frame(genes, values).head(1)
        assert np.allclose(predict_case(warehouse, model, alone), expected[:1])


@pytest.mark.parametrize("model", ["one", "pooled"])
def test_coefficients_on_log2_values_give_the_probabilities(warehouse, model):
    terms = warehouse.sql(f"from model_coefficients where model = '{model}' and class = 'case'")
    frame = build_frame(terms["feature"])
    logits = np.log2(frame.drop("sample").to_numpy()) @ terms["coefficient"].to_numpy()
    expected = 1 / (1 + np.exp(-2 * (logits + terms["intercept"][0])))
    assert terms["coefficient"].sum() == pytest.approx(0, abs=1e-9)
    assert np.allclose(predict_case(warehouse, model, frame), expected)


def test_absent_gene_is_named(warehouse):
    first, *others = get_genes(warehouse, "one")
    with pytest.raises(DataError, match=first):
        warehouse.predict("one", build_frame(others))


def test_recalibration_corrects_an_assays_offsets(warehouse):
    genes = get_genes(warehouse, "pooled")
    signs = np.where(np.arange(NEW.values.shape[1]) < 4, 1.5, -1.5)
    frame = build_frame(genes, 36 - np.log2(NEW.values) + signs)
    labelled = frame.with_columns(pl.Series("class", NEW.labels))
    warehouse.recalibrate("pooled", labelled[:30], name="local", label="class")
    is_case = np.array(NEW.labels[30:]) == "case"
    before, after = (
        np.mean((predict_case(warehouse, model, frame[30:]) > 0.5) == is_case)
        for model in ("pooled", "local")
    )
    for model in ("pooled", "local"):
        codes = {finding.code for finding in warehouse.predict(model, frame[30:31]).findings}
        assert ("calibration_not_local" in codes) == (model == "pooled")
    assert before < 0.7
    assert after > 0.8


def test_three_listed_genes_make_a_panel_of_two_cohorts(warehouse):
    genes = ["g0", "g1", "g4"]
    warehouse.train(["lab1", "lab3"], name="three", genes_in=genes)
    assert set(get_genes(warehouse, "three")) == set(genes)
    probabilities = predict_case(warehouse, "three", build_frame(genes))
    assert probabilities[1::2].mean() > probabilities[::2].mean() + 0.15
    with pytest.raises(SettingError, match=r"panel\(genes=3\)"):
        warehouse.train(["lab1", "lab3"], name="ranked", genes_in=genes, method="knn")


@pytest.mark.parametrize(
    ("method", "settings"), [("panel(3)", {}), ("auto", {"genes_in": ["g0", "g1", "g4"]})]
)
def test_validate_scores_the_model_that_train_gives(warehouse, method, settings, tmp_path):
    features = ("g0", "g0__probe", *NEW.features[2:]) if not settings else NEW.features
    name = f"new{len(settings)}"
    store(warehouse, name, replace(NEW, features=features))
    run = warehouse.run(
        "validate",
        datasets=["lab1", name],
        methods=[method],
        settings=settings | {"panel_sizes": (2,)},
    )
    expected = warehouse.sql(
        "select probabilities['case'] from cohort_predictions "
        f"where run_id = {run.run_id} and tested_on = '{name}' and adjustment = 'sample' order by "
        "sample"
    )
    (listed := tmp_path / "genes.txt").write_text("g0\ng1\ng4\n")
    sources = [listed] * len(settings) + [Path(name)]
    warehouse.train("lab1", name=name, method=method, genes_in=sources, portable=True)
    found = warehouse.predict(name, dataset=name).samples.sort("sample")["p_case"]
    assert np.corrcoef(found.rank(), expected[:, 0].rank())[0, 1] == pytest.approx(1)


def test_panel_of_one_data_set_reads_the_probes_that_it_chose(warehouse):
    features = ("g20__probe", "g21__probe", *NEW.features[2:])
    store(warehouse, "probes", replace(NEW, features=features))
    warehouse.train("probes", name="probes", method="panel(genes=8)")
    whole = pl.DataFrame(NEW.values, features).with_columns(sample=pl.Series(NEW.samples))
    genes = get_genes(warehouse, "probes")
    assert "g20__probe" in genes
    expected = predict_case(warehouse, "probes", whole.select("sample", *genes))
    assert np.allclose(predict_case(warehouse, "probes", whole), expected)


def test_panel_names_its_genes_as_the_data_that_it_is_meant_for(warehouse):
    store(warehouse, "upper", replace(NEW, features=tuple(map(str.upper, NEW.features))))
    warehouse.train(["lab1", "lab3"], name="upper", method="panel(genes=4)", genes_in="upper")
    assert set(get_genes(warehouse, "upper")) == set(map(str.upper, get_genes(warehouse, "pooled")))

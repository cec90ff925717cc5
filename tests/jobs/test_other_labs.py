"""`train`, `predict` and `merge` on cohorts from several labs."""

from dataclasses import replace
from itertools import product

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import microsql
from microsql.errors import DataError, SettingError
from tests.cohorts import EFFECTS, N_GENES, run_command, simulate_lab
from tests.support import get_values, store


@pytest.fixture(scope="module")
def labs(tmp_path_factory):
    warehouse = microsql.open(tmp_path_factory.mktemp("labs") / "labs.duckdb")
    store(warehouse, "a", simulate_lab(0))
    store(warehouse, "b", simulate_lab(1, unlogged=True, genes=slice(20, None)))
    store(warehouse, "c", simulate_lab(2, sizes=(30, 6), names=("no", "yes"), unlogged=True))
    warehouse.train("a", name="plain")
    warehouse.train("a", name="portable", portable=True)
    return warehouse


def accuracy(prediction, truth="class"):
    return (prediction.samples["predicted"] == prediction.samples[truth]).mean()


@pytest.mark.parametrize(("dataset", "cause"), [("b", "lack"), ("c", "another scale")])
def test_a_refusal_gives_commands_that_work(labs, dataset, cause):
    with pytest.raises(DataError, match=cause) as refusal:
        labs.predict("plain", dataset=dataset, same_class=["well=no", "ill=yes"] * (dataset == "c"))
    train, predict = str(refusal.value).splitlines()[-2:]
    run_command(labs, train)
    assert "balanced accuracy" in run_command(labs, predict)


def test_a_refusal_of_probes_leads_to_their_symbols_and_then_to_an_answer(labs, tmp_path):
    cohort, probes = simulate_lab(9), [f"{1000 + j}_at" for j in range(N_GENES)]
    pl.DataFrame(cohort.values, probes).write_csv(file := tmp_path / "probes.csv")
    pl.DataFrame({"ID": probes, "Gene Symbol": cohort.features}).write_csv(tmp_path / "table.csv")
    with pytest.raises(DataError, match="none of the model's genes") as refusal:
        labs.predict("portable", file)
    for line in str(refusal.value).splitlines()[-3:]:
        output = run_command(labs, line.replace("PLATFORM_TABLE", str(tmp_path / "table.csv")))
    assert "predicted" in output


def test_numbered_columns_of_another_width_are_never_paired_by_position(labs):
    store(labs, "narrow", simulate_lab(9, genes=slice(250)))
    for call in (
        lambda: labs.run("validate", datasets=["a", "narrow"]),
        lambda: labs.merge("a", "narrow", name="never"),
        lambda: labs.train("a", name="never", genes_in="narrow"),
        lambda: labs.predict("plain", dataset="narrow"),
    ):
        with pytest.raises(DataError, match=r"no gene ids.*name their genes.$"):
            call()


def test_too_few_genes_to_rank_make_auto_a_panel_and_refuse_other_methods(labs):
    store(labs, "panel", simulate_lab(9, genes=slice(6)))
    assert "panel(genes=6)" in labs.train("panel", name="few", portable=True).details["method"]
    with pytest.raises(SettingError, match="need 10 genes; there are 6"):
        labs.train("panel", name="never", method="knn", portable=True)


def test_genes_in_on_another_scale_gives_a_portable_model(labs):
    assert "another scale" in labs.train("a", name="for_b", genes_in="b").details["portable"]
    assert accuracy(labs.predict("for_b", dataset="b")) > 0.8
    assert "portable" not in labs.train("a", name="for_a", genes_in="a").details


def test_genes_in_from_a_lab_on_the_same_scale_gives_a_model_that_calls_its_samples(labs):
    store(labs, "shifted", simulate_lab(4, shift=1.5))
    assert labs.predict("plain", dataset="shifted").samples["predicted"].null_count() > 20
    labs.train("a", name="for_shifted", genes_in="shifted")
    assert labs.predict("for_shifted", dataset="shifted").samples["predicted"].null_count() == 0


def test_predict_sees_no_label(labs):
    store(labs, "reversed", replace(simulate_lab(7), labels=("ill",) * 4 + ("well",) * 36))
    for model, adjust in product(["plain", "portable"], ["sample", "cohort"]):
        labelled = labs.predict(model, dataset="reversed", adjust=adjust).samples
        blind = labs.predict(model, simulate_lab(7).values, adjust=adjust).samples
        assert_allclose(labelled["p_ill"], blind["p_ill"], atol=1e-12)


def test_a_mixed_cohort_that_a_lab_moved_to_one_side_is_aligned_with_a_warning(labs, caplog):
    cohort = simulate_lab(8)
    values = cohort.values + 0.8 * EFFECTS
    assert (labs.predict("portable", values).samples["predicted"] == "ill").mean() > 0.9
    calls = labs.predict("portable", values, adjust="cohort").samples["predicted"]
    assert (calls.to_numpy() == cohort.labels).mean() > 0.9
    assert "taken for their lab's shift" in caplog.text


def test_a_portable_model_answers_a_sample_alone_as_among_others(labs):
    cohort = simulate_lab(2, unlogged=True)
    together = labs.predict("portable", cohort.values).samples
    alone = labs.predict("portable", cohort.values[3:4] * 50).samples
    assert_allclose(alone["p_ill"][0], together["p_ill"][3], atol=1e-9)


@pytest.mark.parametrize("model", ["plain", "portable"])
def test_a_cohort_is_aligned_with_its_shares_in_mind(labs, model):
    same = ["well=no", "ill=yes"]
    prediction = labs.predict(model, dataset="c", adjust="cohort", same_class=same)
    assert accuracy(prediction) > 0.94
    stored = labs.sql(f"from cohort_validation where run_id = {prediction.run_id}").row(
        0, named=True
    )
    assert (stored["model"], stored["adjustment"], stored["n_tested"]) == (model, "cohort", 36)
    assert stored["auc"] == prediction.metrics.filter(measure="AUC")["estimate"].item()
    again = labs.predict(model, dataset="c", adjust="cohort", same_class=same)
    assert again.run_id == prediction.run_id
    assert "forest" in labs.figure_data(prediction.run_id)


@pytest.mark.parametrize("model", ["plain", "portable"])
@pytest.mark.parametrize("shift", [0.3, 3])
def test_a_handful_or_one_class_is_refused_or_right(labs, model, shift):
    with pytest.raises(DataError, match="at least 10 samples"):
        labs.predict(model, simulate_lab(3, sizes=(3, 3)).values, adjust="cohort")
    try:
        calls = labs.predict(
            model, simulate_lab(3, sizes=(0, 30), shift=shift).values, adjust="cohort"
        )
    except DataError as error:
        assert shift > 1 and "one class" in str(error)  # noqa: PT017, PT018
    else:
        assert (calls.samples["predicted"] == "ill").mean() > 0.9


def test_classes_that_do_not_meet_show_the_option(labs):
    with pytest.raises(DataError, match="--same-class"):
        labs.train(["a", "c"], name="both")
    result = labs.predict("portable", dataset="c")
    assert result.metrics is None
    assert get_values(result, "unknown_classes")["unknown"] == ["no", "yes"]


def test_a_pooled_model_survives_a_file(labs, warehouse, tmp_path):
    labs.train(["a", "c"], name="both", same_class=["well=no", "ill=yes"])
    labs.export_model("both", tmp_path / "both.model")
    warehouse.import_model(tmp_path / "both.model")
    new = simulate_lab(5).values
    here, there = (place.predict("both", new, adjust="cohort") for place in (labs, warehouse))
    assert here.samples.equals(there.samples)
    assert not here.seen


def test_patients_who_were_trained_on_are_found_on_another_platform(labs):
    cohort, old = simulate_lab(6, unlogged=True), simulate_lab(0)
    noise = np.random.default_rng(0).normal(0, 0.4, old.values.shape)
    again = 2 ** (
        old.values + noise + simulate_lab(6).values.mean(axis=0) - old.values.mean(axis=0)
    )
    cohort.values[:3] = again[:3]
    store(labs, "overlap", cohort)
    assert list(labs.predict("portable", dataset="overlap").seen.values()) == list(old.samples[:3])


def test_merged_data_sets_have_their_source_as_the_batch(labs, caplog):
    receipt = labs.merge("a", "b", name="ab")
    assert (receipt.n_samples, receipt.n_features) == (80, 280)
    assert receipt.details["batches"] == "a (40), b (40)"
    assert receipt.scale == "log"
    assert "debatch" in labs.train("ab", name="merged").details["method"]
    assert accuracy(labs.predict("merged", dataset="ab:source=b")) > 0.95
    labs.relabel("ab", batch="none")
    assert accuracy(labs.predict("merged", dataset="ab")) > 0.95
    assert "no batch" not in caplog.text

"""Ct values and protein levels, from the file to the prepared matrix and the table of genes."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from microsql.data.assays import resolve_assay, to_log_expression
from microsql.formats import read_dataset
from microsql.methods.preparation.prepare import Prepare
from microsql.resampling.engine import get_full_training

IS_CASE = np.arange(40) % 2 == 1


def simulate_ct(gene_count=12):
    """The first gene is 8-fold higher in cases, and RNA input varies by two cycles."""
    rng = np.random.default_rng(0)
    ct = rng.uniform(22, 30, gene_count) + rng.normal(0, 0.2, (40, gene_count))
    ct[IS_CASE, 0] -= 3
    return ct + rng.normal(0, 2, (40, 1))


def build_frame(values, genes=None):
    genes = genes or [f"G{index}" for index in range(values.shape[1])]
    ids = {"sample": [f"S{row}" for row in range(40)], "class": np.where(IS_CASE, "case", "ctl")}
    return pl.DataFrame(ids).hstack(pl.DataFrame(values, genes, orient="row"))


def prepare_in_log2(frame):
    dataset = read_dataset(frame).to_expression()
    fit = Prepare().fit(get_full_training(dataset))
    return Prepare().apply(fit, dataset.values) / np.log(2), fit


def compute_fold_changes(prepared):
    return prepared[IS_CASE].mean(axis=0) - prepared[~IS_CASE].mean(axis=0)


def test_lower_ct_is_higher_expression_and_rna_input_is_removed():
    ct = simulate_ct()
    prepared, fit = prepare_in_log2(build_frame(ct))
    assert_allclose(compute_fold_changes(prepared), [3] + [0] * 11, atol=0.25)
    assert prepared[:, 1:].std(axis=0).max() < 0.3
    shifted = Prepare().apply(fit, to_log_expression(ct - 4, "ct")) / np.log(2)
    assert_allclose(shifted, prepared, atol=0.02)


def test_reference_genes_set_the_offset_where_most_genes_are_markers():
    ct = simulate_ct(6)
    ct[IS_CASE, 1:4] -= 3
    prepared, _ = prepare_in_log2(build_frame(ct, ["A1", "B1", "C1", "D1", "ACTB", "GAPDH"]))
    assert_allclose(compute_fold_changes(prepared), [3, 3, 3, 3, 0, 0], atol=0.25)


@pytest.mark.parametrize(
    ("transform", "prefix", "assay"),
    [
        (lambda ct: ct, "G", "ct"),
        (lambda ct: 2 ** (50 - ct), "protein", "intensity"),
        (lambda ct: 50 - ct, "protein", "log_intensity"),
    ],
)
def test_non_detects_are_below_every_detected_value(warehouse, tmp_path, transform, prefix, assay):
    ct = simulate_ct()
    ct[~IS_CASE, 1] = np.nan
    path = tmp_path / f"{prefix}.csv"
    build_frame(transform(ct)).write_csv(path)
    warehouse.ingest(path, name="d")
    assert warehouse.sql("select assay, missing_cells from datasets").row(0) == (assay, 20)
    prepared, _ = prepare_in_log2(path)
    assert prepared[~IS_CASE, 1].max() < prepared[~np.isnan(ct)].min()


def test_stored_values_stay_ct_and_relabel_changes_the_assay(warehouse):
    ct = simulate_ct()
    assert warehouse.ingest(build_frame(ct), name="d").scale == "ct"
    query = "select value from expression where sample = 'S0' and feature = 'G0'"
    assert warehouse.sql(query).item() == ct[0, 0]
    assert warehouse.relabel("d", assay="none").scale == "log"
    assert warehouse.ingest(build_frame(ct), name="d").outcome == "unchanged"


@pytest.mark.parametrize(
    ("missing_side", "assay"), [("high", "ct"), ("low", "log_intensity"), (None, None)]
)
def test_the_side_of_the_missing_values_tells_ct_from_logged_intensities(missing_side, assay):
    values = simulate_ct(900)
    values[{"high": values > 31, "low": values < 21, None: values < 0}[missing_side]] = np.nan
    assert read_dataset(build_frame(values)).assay == assay


def test_codes_for_no_amplification_are_non_detects():
    assert_array_equal(
        to_log_expression(np.array([25, 40, 999, 0, np.nan]), "ct"), [15, 0, 0, 0, 0]
    )


def test_new_samples_get_the_models_assay_only_if_their_values_fit_it():
    ct = simulate_ct()
    assert resolve_assay(ct, None, "ct") == "ct"
    assert resolve_assay(np.rint(2 ** (40 - ct)), None, "ct") is None
    assert resolve_assay(ct, "log_intensity", "ct") == "log_intensity"


def test_a_model_gives_the_same_predictions_at_another_rna_input(warehouse):
    ct = simulate_ct(60)
    warehouse.ingest(build_frame(ct), name="d")
    warehouse.train("d", name="m", method="nsc")
    own, shifted = (warehouse.predict("m", build_frame(ct - cycles)).samples for cycles in (0, 5))
    assert (shifted["status"] == "ok").all()
    assert_allclose(shifted["p_case"], own["p_case"], atol=0.01)


@pytest.mark.parametrize(
    ("measure", "assay"), [("dCt", "delta_ct"), ("Delta Ct", "delta_ct"), ("-dCt", None)]
)
def test_delta_ct_is_known_by_the_name_of_its_measure(measure, assay):
    wide = build_frame(simulate_ct() - 25).drop("class")
    long = wide.unpivot(index="sample", variable_name="gene", value_name=measure)
    assert read_dataset(long).assay == assay

"""Long tables are pivoted, and technical replicates become one sample."""

import numpy as np
import polars as pl
import pytest

from microsql.errors import DataError
from microsql.formats import limits
from tests.formats.cohort import (
    CLASSES,
    COUNTS,
    GENES,
    SAMPLES,
    TPM,
    assert_cohort,
    build_rows,
    load_dataset_file,
    load_table,
)
from tests.formats.writers import format_lines, read_source, save_file

CT = 40 - np.log2(COUNTS + 1).round(2)
PAIRS = [(i, j) for i in range(len(SAMPLES)) for j in range(len(GENES))]


@pytest.mark.parametrize(
    "header",
    ["sample gene count", "Probe Patient Signal", "Var1 Var2 value", "library symbol n", "a b c"],
)
def test_a_line_for_each_sample_and_gene_is_pivoted(tmp_path, header):
    step = -1 if header.startswith(("Probe", "Var")) else 1
    rows = [[*[SAMPLES[i], GENES[j]][::step], COUNTS[i, j]] for i, j in PAIRS]
    assert_cohort(load_table(tmp_path, [header.split(), *rows]))


def test_an_instruments_export_has_settings_wells_replicates_and_no_signal(tmp_path):
    settings = [[f"* Setting {n} = on"] for n in range(45)]
    header = ["Well", "Well Position", "Omit", "Sample Name", "Biological Group", "Target Name"]
    header += ["Reporter", "RQ", "CT", "Ct Mean", "Ct SD", "Ct Threshold"]
    wells = [
        (i, j, TPM[i, j], CT[i, j] + shift, CT[i, j], 0.1, 0.2 + j)
        for i, j in PAIRS
        for shift in (-0.1, 0.1)
    ]
    rows = [
        [n % 96, f"A{n % 96}", "false", SAMPLES[i], CLASSES[i], GENES[j], "FAM", *numbers]
        for n, (i, j, *numbers) in enumerate(wells)
    ]
    rows[0][8] = rows[2][8] = rows[3][8] = "Undetermined"
    empty = [7, "B1", "false", *[""] * 9]
    found = read_source(
        save_file(tmp_path, "x.txt", format_lines([*settings, header, *rows, empty]))
    )
    expected = CT.copy()
    expected[0, :2] = CT[0, 0] + 0.1, np.nan
    assert_cohort(found, expected)
    assert found.dataset.labels == CLASSES


def test_a_frame_may_lack_lines_and_be_longer_than_any_matrix(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ID_COUNT", 100)
    rows = [(100 + i, 7000 + j, COUNTS[i, j], TPM[i, j]) for i, j in PAIRS[:-1]]
    frame = pl.DataFrame(rows, ["sample_id", "gene_id", "reads", "tpm"], orient="row")
    found = load_dataset_file(frame, measure="tpm").dataset
    assert (found.samples[0], found.features[0], found.missing_cells) == ("100", "7000", 1)
    np.testing.assert_array_equal(found.values[0], TPM[0])


def test_visits_are_samples_and_measures_are_not(tmp_path):
    rows = [[f"P{i // 2}", "ab"[i % 2], GENES[j], COUNTS[i, j]] for i, j in PAIRS]
    ids = tuple(f"P{i // 2} {'ab'[i % 2]}" for i in range(8))
    found = load_table(tmp_path, [["patient", "visit", "gene", "value"], *rows])
    assert_cohort(found, samples=ids)
    assert len(set(found.dataset.groups)) == 4
    both = (("tpm", TPM), ("count", COUNTS))
    rows = [[SAMPLES[i], name, GENES[j], v[i, j]] for i, j in PAIRS for name, v in both]
    assert_cohort(load_table(tmp_path, [["sample", "unit", "gene", "value"], *rows]))


def test_patients_by_visits_are_no_long_table(tmp_path):
    rows = [[f"P{n // 2}", "ab"[n % 2], n + 0.5, n / 3] for n in range(60)]
    found = load_table(tmp_path, [["patient", "class", "IL6", "TNF"], *rows]).dataset
    assert found.features == ("IL6", "TNF")


@pytest.mark.parametrize("shifts", [(-0.1, 0.1), (-0.1, 0, 0.1)])
@pytest.mark.parametrize("samples_in", ["rows", "columns"])
def test_replicates_under_one_name_are_one_sample_and_no_class(tmp_path, shifts, samples_in):
    rows = build_rows((name, CT[n] + shift) for n, name in enumerate(SAMPLES) for shift in shifts)
    if samples_in == "rows":
        rows = list(
            zip(("sample", *GENES), *(c for c in list(zip(*rows, strict=True))[1:]), strict=True)
        )
        rows = list(zip(*rows, strict=True))
    assert_cohort(load_table(tmp_path, rows), CT)
    with pytest.raises(DataError, match="no evident labels"):
        read_source(tmp_path / "patient7.tsv")


def test_a_header_of_classes_is_no_set_of_replicates(tmp_path):
    assert load_table(tmp_path, build_rows(zip(CLASSES, CT, strict=True))).dataset.labels == CLASSES

"""The two data sets that `fetch` lacks, as made-up files in the formats that they come in."""

import gzip

import numpy as np
import pytest

from microsql.formats import read_dataset

N = 24
CASES = np.arange(N) % 2
VALUES = np.random.default_rng(0).random((N, 30)) / 2 + CASES[:, None] / 2
MASSES = ["MZ-7.86E-05", "MZ2.18E-07", *(f"MZ{100 * j}.0513" for j in range(28))]
CLINICAL_COLUMNS = [
    *("PID", "GEO asscession number", "lymph node status"),
    *("time to relapse or last follow-up (months)", "relapse (1=True)", "ER Status"),
    "Brain relapses (1=yes, 0=no)",
]


def format_spectra():
    rows = zip(VALUES.round(6), np.array(["Normal", "Cancer"])[CASES], strict=True)
    return "".join(f"{','.join(map(str, values))},{label}\n" for values, label in rows)


def write_kent_ridge_files(directory):
    attributes = "".join(f"{mass}: continuous.\n" for mass in MASSES)
    (directory / "ovarian_61902.names").write_text(f"Cancer,Normal.\n\n{attributes}")
    (directory / "ovarian_61902.data").write_text(format_spectra())
    return directory / "ovarian_61902.data"


def write_arff_file(directory):
    attributes = "".join(f"@attribute {mass} numeric\n" for mass in MASSES)
    header = f"@relation ovarian\n{attributes}@attribute Class {{Cancer,Normal}}\n@data\n"
    (directory / "Ovarian.arff").write_text(header + format_spectra())
    return directory / "Ovarian.arff"


def format_tsv(rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


def write_geo_files(directory):
    """The series matrix knows only of relapses to bone. The last four tumours are ER-negative."""
    ids = [f"GSM{36777 + i}" for i in range(N)]
    bone = [f'"bone relapses (1=yes, 0=no): {int(i % 8 == 1)}"' for i in range(N)]
    matrix = [
        ["!Series_geo_accession", '"GSE2034"'],
        ["!Sample_title", *(f'"Wang4812_JA_{i}"' for i in range(N))],
        ["!Sample_geo_accession", *ids],
        ["!Sample_characteristics_ch1", *bone],
        ["!series_matrix_table_begin"],
        ['"ID_REF"', *ids],
        *([f'"{200000 + j}_at"', *row] for j, row in enumerate((VALUES.T * 900).round(1))),
        ["!series_matrix_table_end"],
    ]
    (directory / "GSE2034_series_matrix.txt.gz").write_bytes(
        gzip.compress(format_tsv(matrix).encode())
    )
    patients = [
        [3 * i, ids[i], "negative", 100 - 70 * CASES[i] + i, CASES[i], "ER+", int(i == 3)]
        for i in reversed(range(N - 4))
    ]
    (directory / "er_positive.tsv").write_text(format_tsv([CLINICAL_COLUMNS, *patients]))
    return directory / "GSE2034_series_matrix.txt.gz", directory / "er_positive.tsv"


@pytest.mark.parametrize("write", [write_kent_ridge_files, write_arff_file])
def test_ovarian_spectra_keep_their_masses_and_classes(tmp_path, write):
    dataset = read_dataset(write(tmp_path))
    assert dataset.features == tuple(MASSES)
    assert dataset.labels == ("Normal", "Cancer") * (N // 2)


def test_both_enter_the_study_under_the_papers_names(warehouse, tmp_path):
    matrix, sheet = write_geo_files(tmp_path)
    warehouse.ingest(write_kent_ridge_files(tmp_path), name="ovarian")
    warehouse.ingest(matrix, name="wang", labels=sheet, label="relapse (1=True)")
    warehouse.run("ensemble", methods="fi", settings={"folds": 2}, workers=1)
    assert warehouse.sql(
        "select dataset, ours, published from ensemble_vs_published "
        "where metric = 'auc' and dataset != '(mean)' order by dataset"
    ).rows() == [("ovarian", 1.0, 0.9997), ("wang", 1.0, 0.735)]
    studied = warehouse.sql("select class from run_samples where dataset = 'wang' order by sample")
    assert studied["class"].to_list() == [str(case) for case in CASES[:-4]]

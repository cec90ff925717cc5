"""Files as people publish them, against figures that were found independently."""

import csv
import re

import numpy as np
import pytest

from microsql.data.labelling.options import Labelling
from microsql.errors import DataError
from microsql.formats.matrix import Hints
from microsql.formats.read import read
from tests.support import SHARED, needs_shared

FOLDER = SHARED / "formats"
TABLE = FOLDER / "expected.tsv"
CASES = (
    list(csv.DictReader(TABLE.read_text().splitlines(), delimiter="\t")) if TABLE.exists() else []
)
# Several columns could be the label in these.
LABELS = {
    "geo_nanostring": "strain",
    "geo_nulls_shifted": "strain",
    "geo_counts_plus_series": "phenotype",
    "gct13_l1000": "pert_type",
    "h5ad_pbmc": "bulk_labels",
    "write_csv_empty_header": "activated",
    "counts_airway": "dex",
    "featurecounts_airway": "dex",
}
REFUSALS = {
    "geo_one_class": "two or more classes.*titles.*Vemurafenib",
    "geo_empty_table": "no rows.*supplementary",
    "gct_wrong_cls": "38 labels.*35 samples",
    "res_continuous_cls": "continuous",
    "matrix_without_labels": "no evident labels.*sample sheet",
    "sheet_of_other_study": "SRR1039508.*SRR10379721",
}


def read_case(case, label):
    matrix, sheet, *_ = [*(FOLDER / name for name in case["files"].split(";")), None]
    return read(matrix, sheet, Labelling(label=label), Hints(), require_labels=True).dataset


def position(spot, ids):
    counted = re.fullmatch(r"(?:row|column|index) (\d+)", spot)
    return int(counted[1]) - 1 if counted else ids.index(spot)


@needs_shared
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["case"])
def test_each_case_comes_out_as_stated(case):
    if case["outcome"] == "refuse":
        with pytest.raises(DataError, match=REFUSALS[case["case"]]):
            read_case(case, None)
        return
    if label := LABELS.get(case["case"]):
        with pytest.raises(DataError, match=f"(?s)--label.*{label}: "):
            read_case(case, None)
    dataset = read_case(case, label)
    values = dataset.values
    found = {
        "n_samples": len(dataset.samples),
        "n_features": len(set(dataset.features)),
        "unlabelled_samples": dataset.labels.count(None),
        "missing_cells": dataset.missing_cells,
        "repeated_feature_ids": sum(bool(re.search(r"__\d+$", f)) for f in dataset.features),
        "constant_features": (np.fmin.reduce(values) == np.fmax.reduce(values)).sum(),
        "all_missing_features": np.isnan(values).all(axis=0).sum(),
    }
    assert found == {key: int(case[key]) for key in found}
    counts = (pair.rpartition("=") for pair in case["class_counts"].split(";"))
    assert dataset.class_counts == {name.removesuffix(".0"): int(n) for name, _, n in counts}
    row = position(case["spot_sample"], dataset.samples)
    column = position(case["spot_feature"], dataset.features)
    assert values[row, column] == pytest.approx(float(case["spot_value"]), rel=1e-7)
    assert dataset.labels[row] == case["spot_label"].removesuffix(".0")

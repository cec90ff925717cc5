from dataclasses import replace

import numpy as np
import pytest

from microsql.checks.patient_groups import assign_patient_groups
from microsql.data.labelling.group_detection import detect_group_column
from tests.support import SHARED, needs_shared, simulate_dataset, store

UNEVEN = [1, 2, 9, 3, 5, 5, 1, 4, 7, 2, 6, 3]


def simulate_patients(sizes, noise, n_genes=300):
    """Each patient has one class, which the genes know nothing of."""
    patient, rng = np.repeat(np.arange(len(sizes)), sizes), np.random.default_rng(1)
    values = rng.normal(size=(len(sizes), n_genes))[patient]
    values += rng.normal(rng.normal(8, 2, n_genes), noise, values.shape)
    labels = tuple("ab"[k % 2] for k in patient)
    return replace(
        simulate_dataset((len(patient),), n_genes), values=values, labels=labels
    ), patient


def is_grouped_as(dataset, patient):
    units = dataset.design.units
    return np.array_equal(units[:, None] == units, patient[:, None] == patient)


@pytest.mark.parametrize(
    ("sizes", "noise"),
    [
        *(([10] * 4, 0.2), (UNEVEN, 0.3), (UNEVEN, 0.9), ([2] * 20, 1.0)),
        *(([4] * 4 + [1] * 30, 0.4), ([8] * 8, 0.7)),
    ],
)
def test_replicates_are_found_from_their_values(sizes, noise):
    data, patient = simulate_patients(sizes, noise)
    grouped, [finding] = assign_patient_groups(data)
    units = grouped.design.units
    assert len(set(zip(patient, units, strict=True))) <= 1.1 * len(sizes)
    assert len(set(units)) >= 0.9 * len(sizes)
    assert (finding.code, finding.values["by_values"]) == ("patient_groups", True)


@pytest.mark.parametrize("sizes", [[1] * 60, [15] * 4, [8] * 6])
def test_distinct_patients_and_subtypes_stay_apart(sizes):
    data, subtype = simulate_patients(sizes, 1.0)
    facts = {"subtype": tuple(map(str, subtype)), "age": tuple(str(i % 19) for i in range(99))}
    facts["age"] = facts["age"][: len(subtype)]
    assert assign_patient_groups(replace(data, sample_annotations=facts))[0].groups is None


def test_fragments_of_subtypes_are_no_patients():
    assert (
        assign_patient_groups(simulate_patients([19, 13, 13, 11, 11], 1.2, 2000)[0])[0].groups
        is None
    )


def test_tight_subtypes_of_uneven_size_stay_apart():
    assert assign_patient_groups(simulate_patients([7, 25, 9, 8, 11], 0.8)[0])[0].groups is None


def test_a_tight_class_is_no_patient():
    assert assign_patient_groups(simulate_patients([6, 6], 0.1)[0])[0].groups is None


def test_any_annotation_or_part_of_the_ids_can_be_the_patient():
    data, patient = simulate_patients([3] * 16, 2.5)
    assert assign_patient_groups(data)[0].groups is None
    named = replace(data, sample_annotations={"cage tag": tuple(map(str, patient))})
    in_ids = replace(data, samples=tuple(f"X-{k}-{row}" for row, k in enumerate(patient)))
    assert is_grouped_as(assign_patient_groups(named)[0], patient)
    assert is_grouped_as(assign_patient_groups(in_ids)[0], patient)


@pytest.mark.parametrize(("name", "most"), [("study_id", 7), ("LabID", 7), ("who", 18)])
def test_a_few_patients_with_many_samples_are_grouped(name, most):
    data, patient = simulate_patients([most, 6, 8, 5] + [1] * 12, 2.0)
    found = assign_patient_groups(
        replace(data, sample_annotations={name: tuple(map(str, patient))})
    )[0]
    assert is_grouped_as(found, patient)


@pytest.mark.parametrize(
    "name", ["Case ID", "bcr_patient_barcode", "USUBJID", "mouse", "Characteristics[individual]"]
)
def test_a_patients_column_is_known_by_name_too(name):
    data = replace(
        simulate_dataset(), sample_annotations={name: tuple(str(i // 2) for i in range(30))}
    )
    assert detect_group_column(data) == (name, None)


@pytest.mark.parametrize("form", ["TCGA-AB-{:04}-{:02}A", "GTEX-1{:03}-{:04}-SM-1"])
def test_one_odd_id_leaves_the_barcodes_grouped(form):
    ids = ("reference", *(form.format((i + 1) // 2, i) for i in range(1, 30)))
    found = assign_patient_groups(replace(simulate_dataset(), samples=ids))[0]
    assert is_grouped_as(found, np.arange(1, 31) // 2)


def test_a_data_set_of_an_earlier_release_is_grouped_when_studied_until_told_not_to(warehouse):
    store(warehouse, "old", simulate_patients([4] * 8, 0.2, 50)[0])
    settings = {"folds": 2, "repeats": 1, "genes": [3], "permutations": 0, "curve_tests": 0}
    count = "select count(distinct group_id) from run_samples where run_id = ?"
    first = warehouse.run("evaluate", methods=["nsc"], settings=settings)
    assert warehouse.sql(count, [first.run_id]).item() == 8
    warehouse.relabel("old", group="none")
    warehouse.relabel("old", merge={"c": ["a"]})
    second = warehouse.run("evaluate", methods=["nsc"], settings=settings)
    assert warehouse.sql(count, [second.run_id]).item() == 0


@pytest.mark.parametrize(
    ("study", "group", "n_groups"),
    [("roc", None, 8), ("roc-paper", None, 0), ("roc-paper", "tag", 8)],
)
def test_only_the_papers_protocol_ignores_groups_that_were_found(warehouse, study, group, n_groups):
    data, patient = simulate_patients([3] * 8, 0.2, 50)
    store(warehouse, "d", replace(data, sample_annotations={"tag": tuple(map(str, patient))}))
    warehouse.relabel("d", group=group, positive="a")
    settings = {"replicates": 2, "gene_counts": [2], "fractions": [0.5]}
    warehouse.run(study, datasets="d", methods=["knn"], settings=settings)
    assert warehouse.sql("select count(distinct group_id) from run_samples").item() == n_groups


@needs_shared
@pytest.mark.parametrize(
    ("case", "matrix", "sheet", "label"),
    [
        ("patient-column", "expr.tsv", "samples.tsv", "response"),
        ("patient-in-gtex-id", "tpm.gct", "attributes.txt", None),
    ],
)
def test_ingest_groups_the_patients(warehouse, case, matrix, sheet, label):
    folder = SHARED / "formats" / "cases" / case
    warehouse.ingest(folder / matrix, labels=folder / sheet, label=label)
    assert warehouse.sql("select count(distinct group_id) from samples").item() == 20

"""Which column has the ids, which lines are no genes, and which way round a table is."""

import numpy as np
import pytest

from tests.formats.cohort import (
    CLASSES,
    COUNTS,
    ENSEMBL,
    GENES,
    SAMPLES,
    SHEET,
    assert_cohort,
    build_rows,
    load_table,
)

SAMPLE_COLUMNS = list(zip(SAMPLES, COUNTS, strict=True))
CLEAN = build_rows(SAMPLE_COLUMNS)
KINDS = ["Endogenous", "Housekeeping"] * 20
STARTS = range(1000, 41_000, 1000)


@pytest.mark.parametrize(
    "ids",
    [
        [("Code Class", KINDS), ("Probe", GENES)],
        [("biotype", KINDS), ("hgnc", GENES), ("Description", [f"a {g}" for g in GENES])],
        [("#chrom", ["1", "2"] * 20), ("txStart", STARTS), ("strand", "+-" * 20), ("name", GENES)],
        [("gene_id", ["none"] * 40), ("chromStart", STARTS), ("tag", GENES)],
    ],
)
def test_the_id_column_is_the_one_that_tells_the_rows_apart(tmp_path, ids):
    assert_cohort(load_table(tmp_path, build_rows(SAMPLE_COLUMNS, ids), SHEET))


def test_a_models_genes_choose_the_id_column_whatever_their_version(tmp_path):
    rows = build_rows(SAMPLE_COLUMNS, [("gene_name", GENES), ("gene_id", ENSEMBL)])
    known = [name.partition(".")[0] for name in ENSEMBL]
    assert_cohort(load_table(tmp_path, rows, known_features=known), features=ENSEMBL)


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize(
    "counters",
    [
        "X__no_feature X__ambiguous",
        "N_unmapped N_noFeature",
        "_empty _lowaqual",
        "Unassigned_Ambiguity Total",
    ],
)
def test_counters_are_no_features_in_either_orientation(tmp_path, counters, turned):
    first, last = ([name, *COUNTS[:, 0] + 9000] for name in counters.split())
    rows = [CLEAN[0], first, *CLEAN[1:20], last, *CLEAN[20:]]
    found = load_table(tmp_path, zip(*rows, strict=True) if turned else rows, SHEET)
    assert_cohort(found)
    assert counters.split()[0] in found.notes[0]


@pytest.mark.parametrize("labels", [SHEET, None])
@pytest.mark.parametrize("has_inner_header", [True, False])
def test_lane_attributes_above_the_counts_are_about_the_samples(tmp_path, labels, has_inner_header):
    rows = [
        ["File name", "", *(f"2031_run_{n}.RCC" for n in range(8))],
        ["Sample ID", "", *SAMPLES],
        ["Attributes", *[""] * 9],
        ["FOV Count", "", *[555] * 8],
        ["Binding Density", "", *np.linspace(0.2, 0.9, 8)],
        *[["Code Class", "Name", *[""] * 8]] * has_inner_header,
        *build_rows(SAMPLE_COLUMNS, [("", KINDS), ("", GENES)])[1:],
    ]
    found = load_table(tmp_path, rows, labels)
    assert_cohort(found)
    assert found.dataset.sample_annotations["FOV Count"] == ("555",) * 8


@pytest.mark.parametrize("genes", [GENES, ENSEMBL])
def test_the_ids_outweigh_a_corner_that_names_the_other_axis(tmp_path, genes):
    rows = build_rows(SAMPLE_COLUMNS, [("sample", genes)])
    assert_cohort(load_table(tmp_path, rows), features=genes)
    assert_cohort(load_table(tmp_path, zip(*rows, strict=True)), features=genes)


@pytest.mark.parametrize("heading", ["", "Unnamed: {}", "X.{}"])
def test_empty_columns_at_the_end_change_nothing(tmp_path, heading):
    padding = [(heading.format(n), [""] * 40) for n in range(40)]
    assert_cohort(load_table(tmp_path, build_rows(SAMPLE_COLUMNS + padding), delimiter=","))


@pytest.mark.parametrize("corner", ["", "Gene"])
def test_merged_headings_above_the_samples_change_nothing(tmp_path, corner):
    assert_cohort(
        load_table(tmp_path, [[corner, "Day 1", "", "", "", "Day 2", "", "", ""], *CLEAN])
    )


def test_a_word_for_no_signal_is_missing_among_numbers_and_a_class_among_words(tmp_path):
    diets = ["ND" if label == "ctl" else "HFD" for label in CLASSES]
    rows = [[s, d, *row] for s, d, row in zip(SAMPLES, diets, COUNTS.tolist(), strict=True)]
    for row, word in zip(rows, ["Undetermined", "No Ct", "ND", "n.d.", "undet."], strict=False):
        row[2] = row[9] = word
    found = load_table(tmp_path, [["sample", "class", *GENES], *rows]).dataset
    assert (found.features, found.missing_cells, found.classes) == (GENES, 10, ("HFD", "ND"))


def test_regions_without_names_are_known_by_their_place(tmp_path):
    ids = [("Chr", ["chr1"] * 40), ("Start", STARTS), ("End", [start + 9 for start in STARTS])]
    places = tuple(f"chr1:{start}-{start + 9}" for start in STARTS)
    assert_cohort(load_table(tmp_path, build_rows(SAMPLE_COLUMNS, ids)), features=places)


def test_a_total_may_be_named_in_another_column_than_the_ids(tmp_path):
    rows = build_rows(SAMPLE_COLUMNS, [("kind", KINDS), ("Name", GENES)])
    assert_cohort(load_table(tmp_path, [*rows, ["Total", "", *COUNTS.sum(axis=1)]], SHEET))


@pytest.mark.parametrize("genes", [GENES, tuple(map(str, STARTS))])
def test_a_file_of_one_sample_without_a_header_keeps_its_first_gene(tmp_path, genes):
    found = load_table(tmp_path, zip(genes, COUNTS[0], strict=True))
    assert_cohort(found, COUNTS[:1], ("patient7",), genes)

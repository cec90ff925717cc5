"""Two measures of one sample are never two samples."""

import numpy as np
import pytest

from microsql.errors import AmbiguousError, DataError, SettingError
from tests.formats import writers
from tests.formats.cohort import (
    CLASSES,
    COUNTS,
    ENSEMBL,
    GENES,
    P_VALUES,
    SAMPLES,
    SHEET,
    TPM,
    assert_cohort,
    build_rows,
    load_dataset_file,
    load_table,
)

RESCALED = (COUNTS * 1.37).round()


def crossed(measures, by_sample):
    pairs = [(n, name) for name in measures for n in range(len(SAMPLES))]
    pairs = sorted(pairs, key=lambda pair: pair[0]) if by_sample else pairs
    return build_rows((name.format(SAMPLES[n]), measures[name][n]) for n, name in pairs)


@pytest.mark.parametrize("by_sample", [True, False])
@pytest.mark.parametrize(
    "measures",
    [
        {"{}_TPM": TPM, "{}_count": COUNTS},
        {"norm.{}": RESCALED, "{}": COUNTS},
        {"FPKM.{}": TPM, "read_count.{}": COUNTS},
        {"{} (RPKM)": TPM, "{} (Read Count)": COUNTS},
        {"{}.AVG_Signal": COUNTS, "{}.Detection Pval": P_VALUES},
        {"Detection-{}": P_VALUES, "AVG_Signal-{}": COUNTS, "BEAD_STDEV-{}": TPM},
        {"{}_zuverlaessigkeit": P_VALUES, "{}_wert": COUNTS},
        {"{}": COUNTS, "{}_adj": RESCALED},
        {"{}:frag": COUNTS, "{}:rel": TPM},
    ],
)
def test_one_measure_is_taken_from_ids_with_an_affix(tmp_path, measures, by_sample):
    found = load_table(tmp_path, crossed(measures, by_sample), SHEET)
    assert_cohort(found)
    assert found.dataset.labels == CLASSES
    assert len(found.choices) == 1


def test_measures_are_found_with_samples_in_rows_too(tmp_path):
    rows = [
        [s, m, *v[n]] for n, s in enumerate(SAMPLES) for m, v in (("tpm", TPM), ("raw", COUNTS))
    ]
    assert_cohort(load_table(tmp_path, [["sample", "unit", *GENES], *rows]))
    rows = [[f"{sample}_{measure}", *values] for sample, measure, *values in rows]
    assert_cohort(load_table(tmp_path, [["sample", *GENES], *rows]))


@pytest.mark.parametrize("merged", [True, False])
@pytest.mark.parametrize("samples_first", [True, False])
def test_a_second_header_line_names_the_measures(tmp_path, samples_first, merged):
    measures = {"{}|RPKM": TPM, "{}|p-value": P_VALUES, "{}|raw_count": COUNTS}
    header, *rows = crossed(measures, samples_first)
    upper, lower = zip(*(name.split("|") for name in header[1:]), strict=True)
    upper, lower = (upper, lower) if samples_first else (lower, upper)
    if merged:
        upper = ["" if n and name == upper[n - 1] else name for n, name in enumerate(upper)]
    assert_cohort(load_table(tmp_path, [["", *upper], ["gene", *lower], *rows]))


def test_an_option_or_a_models_scale_chooses_another_measure(tmp_path):
    rows = crossed({"{}_count": COUNTS, "{}_log2TPM": np.log2(TPM + 1)}, by_sample=True)
    assert_cohort(load_table(tmp_path, rows, measure="LOG2tpm"), np.log2(TPM + 1))
    assert_cohort(load_table(tmp_path, rows, scale="log"), np.log2(TPM + 1))
    with pytest.raises(SettingError, match="Known: count, log2TPM"):
        load_table(tmp_path, rows, measure="fpkm")
    with pytest.raises(DataError, match="only one measure"):
        load_table(tmp_path, crossed({"{}": COUNTS}, by_sample=True), measure="tpm")


def test_measures_that_nothing_ranks_are_asked_about(tmp_path):
    with pytest.raises(AmbiguousError, match=r"left, right.*--measure"):
        load_table(tmp_path, crossed({"{}_left": TPM, "{}_right": TPM * 2}, by_sample=True))


@pytest.mark.parametrize(
    "pair", ["tumor normal", "T_counts N_counts", "norm tum", "rep1 rep2", "first second"]
)
def test_paired_samples_are_no_measures(tmp_path, pair):
    ids = tuple(f"P{n}_{tissue}" for n in range(4) for tissue in pair.split())
    assert_cohort(load_table(tmp_path, build_rows(zip(ids, COUNTS, strict=True))), samples=ids)


@pytest.mark.parametrize(
    "header",
    [
        "length effective_length expected_count TPM FPKM",
        "length eff_length est_counts tpm cov",
        "Start End read_count reads_per_million_miRNA_mapped RPKM",
    ],
)
def test_a_file_of_one_sample_is_named_after_the_file(tmp_path, header):
    values = (COUNTS[1], COUNTS[2], COUNTS[0] + 0.5, TPM[0], TPM[0] / 3)
    found = load_table(
        tmp_path, build_rows(zip(header.split(), values, strict=True), [("id", ENSEMBL)])
    )
    assert_cohort(found, COUNTS[:1] + 0.5, ("patient7",), ENSEMBL)


@pytest.mark.parametrize(
    "statistics",
    ["logFC AveExpr t P.Value adj.P.Val B", "F LR logFC_kd_vs_ctl FDR", "shrunk wald"],
)
@pytest.mark.parametrize("side", [1, -1])
def test_statistics_beside_the_samples_are_no_samples(tmp_path, statistics, side):
    extra = [(name, P_VALUES[n] * 9 - 4) for n, name in enumerate(statistics.split())]
    first, second = [list(zip(SAMPLES, TPM, strict=True)), extra][::side]
    found = load_table(tmp_path, build_rows(first + second))
    assert_cohort(found, TPM)
    assert list(found.dataset.feature_annotations) == statistics.split()


@pytest.mark.parametrize("has_x", [True, False])
def test_the_counts_of_an_h5ad_may_be_in_a_layer(tmp_path, has_x):
    data = writers.build_anndata(
        load_table(tmp_path, crossed({"{}": np.log1p(TPM)}, True), SHEET).dataset
    )
    data.layers["spliced"], data.layers["counts"] = RESCALED, COUNTS
    data.X = data.X if has_x else None
    data.write_h5ad(tmp_path / "x.h5ad")
    assert_cohort(load_dataset_file(tmp_path / "x.h5ad"))
    assert_cohort(load_dataset_file(tmp_path / "x.h5ad", measure="spliced"), RESCALED)
    if has_x:
        del data.layers["counts"]
        assert_cohort(load_dataset_file(data), np.log1p(TPM))

"""Numbers about the samples stay out of the features, and genes stay in."""

import numpy as np
import pytest

from microsql.errors import DataError
from microsql.formats import read_dataset
from microsql.formats.layout.covariates import find_ambiguous_features
from microsql.formats.matrix import Hints
from tests.formats.writers import format_lines, read_source, save_file

HUMAN = ["A1BG", "ACTB", "BMI1", "C1orf112", *(f"ZNF{n}" for n in range(70)), "OS9", "ZYX"]
MOUSE = ["Aaas", "Actb", *(f"Gm{n}" for n in range(70)), "Wt1os", "Xist"]
FLY = ["Abl", "arm", *(f"{'CG' if n % 4 else 'mir'}{n}" for n in range(70)), "zen", "zip"]
PROBES = ["AFFX-BioB-M_at", "hum_alu_at", *(f"{n}_at" for n in range(70)), "AFFX-TrpnX-M_st"]
ENSEMBL = [f"ENSG{n:011}" for n in range(70)]
MITOCHONDRIAL = ["mt-Nd6", "mt-Te", "mt-Cytb", "mt-Tt", "mt-Tp"]
PATHWAYS = [f"HALLMARK_{name}_TARGETS" for name in HUMAN] + ["HALLMARK_UV_RESPONSE_UP"]
CYTOKINES = ["Eotaxin", *(f"IL-{n}" for n in range(30)), "Leptin"]


def written(folder, header, samples_in="rows"):
    """Names that end in ! hold whole numbers."""
    random = np.random.default_rng(0)
    columns = [["sample", *(f"s{n}" for n in range(12))]]
    for name in header:
        levels = random.normal(50, 9, 12).round(0 if name.endswith("!") else 2)
        columns.append([name.rstrip("!"), *("ab" * 6 if name == "class" else levels)])
    rows = zip(*columns, strict=True) if samples_in == "rows" else columns
    return save_file(folder, "x.tsv", format_lines(rows))


@pytest.mark.parametrize("samples_in", ["rows", "columns"])
@pytest.mark.parametrize(
    ("genes", "before", "after"),
    [
        (HUMAN, ["class", "bmi_at_dx", "TTP_days"], []),
        (HUMAN, ["class"], ["nodes", "LDH", "Karnofsky"]),
        (HUMAN, ["PSA", "LDH", "class"], []),
        (HUMAN, ["class", "MSI!"], []),
        (MOUSE, ["class", "tumorSize"], ["glucose"]),
        (ENSEMBL, ["class", "PSA!"], []),
        (PATHWAYS, ["class"], ["days_to_death"]),
        (HUMAN[:3], ["class"], ["PFI.time"]),
    ],
)
def test_covariates_beside_the_genes_are_annotations(tmp_path, genes, before, after, samples_in):
    found = read_source(written(tmp_path, before + genes + after, samples_in))
    assert found.dataset.features == tuple(genes)
    for name in {name.rstrip("!") for name in before + after} - {"class"}:
        assert name in found.dataset.sample_annotations
        assert name in found.notes[0]


def test_a_clinical_phrase_is_found_amid_the_genes(tmp_path):
    header = ["class", *HUMAN[:40], "days_to_death", *HUMAN[40:]]
    assert read_source(written(tmp_path, header)).dataset.features == tuple(HUMAN)


@pytest.mark.parametrize(
    "features",
    [
        HUMAN,
        MOUSE,
        MOUSE + MITOCHONDRIAL,
        [*HUMAN, "Y_RNA", "Vault"],
        CYTOKINES,
        PATHWAYS,
        ["Clump Thickness", "Uniformity of Cell Size", "Bare Nuclei"],
        FLY,
        PROBES,
        [f"{name}!" for name in HUMAN],
        [f"response to {name}" for name in HUMAN],
        ["sepal length", "sepal width", "petal length"],
    ],
)
def test_features_of_one_kind_are_all_kept(tmp_path, features):
    found = read_source(written(tmp_path, ["class", *features]))
    assert (len(found.dataset.features), found.notes) == (len(features), ())


@pytest.mark.parametrize(("genes", "covariate"), [([7.5, 9.1], [212.5, 340.1]), ([0, 9], [1.5, 2])])
def test_a_word_with_values_unlike_the_genes_is_a_covariate(tmp_path, genes, covariate):
    rows = [[f"s{n}", "ab"[n % 2], covariate[n % 2], *[genes[n % 2]] * 76] for n in range(12)]
    path = save_file(tmp_path, "x.tsv", format_lines([["sample", "class", "LDH", *HUMAN], *rows]))
    assert read_source(path).dataset.features == tuple(HUMAN)


def test_genes_outside_an_undetected_one_are_kept(tmp_path):
    rows = [[f"s{n}", "ab"[n % 2], *[n + 0.5] * 6, "Undetermined", *[1.5] * 69] for n in range(12)]
    path = save_file(tmp_path, "x.tsv", format_lines([["sample", "class", *HUMAN], *rows]))
    assert read_source(path).dataset.features == tuple(HUMAN)


def test_names_that_may_be_covariates_are_pointed_out():
    assert find_ambiguous_features(["PSA", *ENSEMBL, "Karnofsky"]) == ["PSA", "Karnofsky"]
    symbols = HUMAN[:4] * 10
    assert find_ambiguous_features([*symbols, "Karnofsky"]) == ["Karnofsky"]
    assert not any(map(find_ambiguous_features, [symbols, symbols + MITOCHONDRIAL, PROBES]))


def test_the_column_of_ids_may_be_named_as_an_annotation(tmp_path):
    text = written(tmp_path, ["class", *HUMAN]).read_text().replace("sample", "PatNr")
    found = read_source(save_file(tmp_path, "x.tsv", text), hints=Hints(annotations=["PatNr"]))
    assert found.dataset.samples[:2] == ("s0", "s1")


def test_a_covariate_is_a_feature_for_a_user_or_a_model_that_names_it(tmp_path):
    path = written(tmp_path, ["class", "age", "bmi_at_dx", *HUMAN])
    wanted = ("age", "bmi_at_dx")
    assert read_source(path, hints=Hints(features=wanted)).dataset.features[:2] == wanted
    assert read_dataset(path, known_features=wanted).features[:2] == wanted
    with pytest.raises(DataError, match="--feature names weight"):
        read_source(path, hints=Hints(features=["weight"]))


def test_a_mistyped_annotation_is_refused(tmp_path):
    path = written(tmp_path, ["class", "LDH", *HUMAN])
    assert read_source(path, hints=Hints(annotations=["ldh"])).dataset.features == tuple(HUMAN)
    with pytest.raises(DataError, match="--annotation names LHD"):
        read_source(path, hints=Hints(annotations=["LHD"]))


def test_keeping_a_gene_keeps_those_that_went_with_it(tmp_path):
    path = written(tmp_path, ["class", *HUMAN[:-1], "XIST!", "ZYX"])
    assert "ZYX" not in read_source(path).dataset.features
    assert read_source(path, hints=Hints(features=["XIST"])).dataset.features[-2:] == (
        "XIST",
        "ZYX",
    )


def with_outcome(folder, genes, name, outcome, position, counts=False):
    random = np.random.default_rng(1)
    logs = random.normal(random.normal(7, 2, len(genes)), 0.6, (24, len(genes)))
    columns = [
        [gene, *levels]
        for gene, levels in zip(
            genes, (2**logs).round().T if counts else logs.round(3).T, strict=True
        )
    ]
    columns.insert(position, [name, *outcome(random)])
    ids = [["sample", *(f"s{n}" for n in range(24))], ["class", *"ab" * 12]]
    return read_source(
        save_file(folder, "x.tsv", format_lines(zip(*ids, *columns, strict=True)))
    ).dataset


@pytest.mark.parametrize("position", [0, 35, 99])
@pytest.mark.parametrize(
    ("name", "outcome", "counts"),
    [
        ("KI67", lambda random: random.integers(2, 30, 24), False),
        ("RCB0", lambda random: random.integers(0, 2, 24), False),
        ("HbA1c", lambda random: random.normal(7, 1, 24).round(1), False),
        ("CA125", lambda random: random.lognormal(4, 1, 24).round(3), False),
        ("HbA1c", lambda random: random.normal(7, 1, 24).round(1), True),
    ],
)
def test_an_outcome_is_known_by_its_values_wherever_it_stands(
    tmp_path, name, outcome, counts, position
):
    found = with_outcome(tmp_path, HUMAN, name, outcome, position, counts)
    assert found.features == tuple(HUMAN)
    assert name in found.sample_annotations


@pytest.mark.parametrize(("genes", "stays"), [(ENSEMBL, False), (PROBES, False), (HUMAN, True)])
def test_an_outcome_is_known_by_the_pattern_of_the_other_ids(tmp_path, genes, stays):
    found = with_outcome(tmp_path, genes, "KI67", lambda r: r.normal(7, 0.6, 24).round(3), 99)
    assert ("KI67" in found.features) == stays


@pytest.mark.parametrize("position", [0, 10, 99])
@pytest.mark.parametrize("name", ["AGE", "DSS", "RIN", "TIME"])
def test_a_gene_that_shares_a_covariates_name_stays_if_its_values_are_a_genes(
    tmp_path, name, position
):
    like = with_outcome(tmp_path, HUMAN, name, lambda r: r.normal(7, 0.6, 24).round(3), position)
    unlike = with_outcome(tmp_path, HUMAN, name, lambda r: r.normal(20, 9, 24).round(3), position)
    assert name in like.features
    assert name not in unlike.features


def test_an_id_of_the_genes_series_is_a_gene_whatever_its_values(tmp_path):
    series = [f"g{n}" for n in range(70)]
    found = with_outcome(tmp_path, series, "g99", lambda random: random.integers(0, 2, 24), 30)
    assert "g99" in found.features

"""Exports of qPCR instruments, Olink, MaxQuant, FragPipe and NanoString, in their usual layouts."""

import gzip
import tarfile
from itertools import product

import numpy as np
import pytest
import xlsxwriter
from numpy.testing import assert_allclose, assert_array_equal

from microsql.errors import DataError
from microsql.formats import limits, read_dataset
from microsql.formats.text import grid
from tests.formats.writers import format_lines, save_file

SAMPLES, GENES = ("P1", "P2", "P3", "P4"), ("IL6", "TNF", "MYC", "EGFR", "FOS", "ACTB")
CT = np.random.default_rng(0).uniform(20, 34, (4, 6)).round(3)
INTENSITIES = np.rint(2**CT)


def list_wells():
    pairs = product(enumerate(SAMPLES), enumerate(GENES), range(2))
    return [(sample, gene, f"{CT[i, j]:.3f}") for (i, sample), (j, gene), _ in pairs]


def build_quantstudio_results():
    """An omitted well, a no-template control and a standard stand beside the samples' wells."""
    wells = [("false", sample, gene, "UNKNOWN", ct) for sample, gene, ct in list_wells()]
    wells += [
        ("true", "P1", "IL6", "UNKNOWN", "38.000"),
        ("false", "STD", "IL6", "STANDARD", "20.0"),
    ]
    wells += [("false", "water", gene, "NTC", "Undetermined") for gene in GENES]
    return [
        ["Well", "Omit", "Sample Name", "Target Name", "Task", "CT", "Ct Mean", "Ct SD"],
        *([number, *well, well[-1], "0.010"] for number, well in enumerate(wells, 1)),
        [],
        ["Analysis Type", "Singleplex"],
        ["Endogenous Control", "ACTB"],
    ]


def assert_ct(dataset):
    assert (dataset.samples, dataset.features, dataset.assay) == (SAMPLES, GENES, "ct")
    assert_allclose(dataset.values, CT)


@pytest.mark.parametrize(("delimiter", "decimal"), [("\t", "."), (",", "."), (";", ",")])
def test_the_results_section_of_a_qpcr_export_is_read(tmp_path, delimiter, decimal):
    setup = [["Well", "Sample Name"], *([n, "P1"] for n in range(150))]
    rows = [["* Chemistry = TAQMAN"], ["[Sample Setup]"], *setup, ["[Results]"]]
    rows += [*build_quantstudio_results(), ["[Melt Curve Raw Data]"], ["Well", "Reading"], [1, 1]]
    text = format_lines(rows, delimiter).replace(".", decimal)
    assert_ct(read_dataset(save_file(tmp_path, "run.txt", text)))


def test_the_results_worksheet_of_a_qpcr_workbook_is_read(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "run.xlsx", {"strings_to_numbers": True}) as book:
        book.add_worksheet("Sample Setup").write_row(0, 0, ["Well", "Sample Name"])
        sheet = book.add_worksheet("Results")
        rows = [["Block Type", "96-Well"], ["Chemistry", "TAQMAN"], []]
        for index, row in enumerate(rows + build_quantstudio_results()):
            sheet.write_row(index, 0, [{"true": True, "false": False}.get(c, c) for c in row])
    assert_ct(read_dataset(tmp_path / "run.xlsx"))


def test_an_export_without_results_is_refused(tmp_path):
    with pytest.raises(DataError, match=r"no \[Results\] section"):
        read_dataset(save_file(tmp_path, "run.txt", "[Sample Setup]\nWell\tSample Name\n1\tP1\n"))


def test_a_cfx_export_is_read_without_its_controls(tmp_path):
    rows = [["", "Well", "Fluor", "Target", "Content", "Sample", "Cq", "Cq Mean", "Set Point"]]
    wells = [("Unkn-01", *well) for well in list_wells()] + [("NTC-01", "H2O", "IL6", "NaN")]
    for number, (content, sample, gene, ct) in enumerate(wells):
        rows.append(["", f"A{number:02}", "SYBR", gene, content, sample, ct, ct, 60])
    assert_ct(read_dataset(save_file(tmp_path, "run.csv", format_lines(rows, ","))))


def test_an_omitted_pair_is_missing_and_an_undetermined_one_is_a_non_detect(tmp_path):
    rows = [["Omit", "Sample Name", "Target Name", "CT"]]
    for sample, gene, ct in list_wells():
        is_undetermined = (sample, gene) == ("P2", "TNF")
        rows.append(
            [
                (sample, gene) == ("P1", "IL6"),
                sample,
                gene,
                "Undetermined" if is_undetermined else ct,
            ]
        )
    dataset = read_dataset(save_file(tmp_path, "run.txt", format_lines(rows)))
    assert dataset.missing_cells == 2
    assert_array_equal(dataset.to_expression().values[[0, 1], [0, 1]], [np.nan, 0])


def test_olinks_wide_layout_gives_the_assays_alone(tmp_path):
    npx = (CT - 25).round(3)
    rows = [
        ["study", "Olink NPX Signature"],
        ["NPX data"],
        ["Panel", *["Olink Target 96"] * 8],
        ["Assay", *GENES, "Plate ID", "QC Deviation from median"],
        ["Uniprot ID", *(f"P0523{n}" for n in range(6)), "", "Inc Ctrl"],
        ["OlinkID", *(f"OID0047{n}" for n in range(6)), "", ""],
        [""] * 9,
        *([sample, *row, "plate1", 0.05] for sample, row in zip(SAMPLES, npx, strict=True)),
        ["LOD", *[0.5] * 6, "", ""],
        ["Missing Data freq.", *["5%"] * 6, "", ""],
        ["Normalization", *["Intensity"] * 6, "", ""],
    ]
    dataset = read_dataset(save_file(tmp_path, "x.csv", format_lines(rows, ";")))
    assert (dataset.samples, dataset.features, dataset.assay) == (SAMPLES, GENES, "log_ratio")
    assert_allclose(dataset.values, npx)
    mirrored = [[*row, *[""] * (9 - len(row))][::-1] for row in rows]
    with pytest.raises(DataError, match="in the last column"):
        read_dataset(save_file(tmp_path, "mirrored.csv", format_lines(mirrored, ";")))


def test_olinks_long_layout_gives_npx_and_not_counts(tmp_path):
    rows = [["SampleID", "OlinkID", "Assay", "Count", "ExtNPX", "NPX", "LOD", "SampleQC"]]
    for (i, sample), (j, gene) in product(enumerate(SAMPLES), enumerate(GENES)):
        rows.append([sample, f"OID{j}", gene, 900 + i * j + i, CT[i, j], CT[i, j] - 25, j, "PASS"])
    dataset = read_dataset(save_file(tmp_path, "x.csv", format_lines(rows, ";")))
    assert (dataset.samples, dataset.features) == (SAMPLES, GENES)
    assert_allclose(dataset.values, CT - 25)


@pytest.mark.parametrize(
    ("id_heading", "families"),
    [
        ("Protein IDs", ["Peptides {}", "Intensity {}", "iBAQ {}", "LFQ intensity {}"]),
        ("Protein.IDs", ["Sequence.coverage.{}....", "Intensity.{}", "LFQ.intensity.{}"]),
        (
            "Protein",
            ["{} Spectral Count", "{} Total Intensity", "{} Intensity", "{} MaxLFQ Intensity"],
        ),
    ],
)
def test_a_protein_table_gives_its_normalized_intensities(tmp_path, id_heading, families):
    headings = [family.format(sample) for family in families for sample in SAMPLES]
    rows = [[id_heading, "Peptide counts (all)", "iBAQ peptides", *headings, "Reverse"]]
    for j, column in enumerate([*INTENSITIES.T, np.ones(4)]):
        others = [7] * (len(headings) - 4)
        rows.append([f"Q9{j}XY1", "4;2" if j % 3 else 4, 9, *others, *column, "+" * (j == 6)])
    dataset = read_dataset(save_file(tmp_path, "x.txt", format_lines(rows)))
    assert (dataset.samples, dataset.assay) == (SAMPLES, "intensity")
    assert dataset.feature_annotations["Peptide counts (all)"][:2] == ("4", "4;2")
    assert_array_equal(dataset.values, INTENSITIES)


def test_each_set_of_a_plexset_lane_is_a_sample(tmp_path):
    rows = [["<Header>"], ["</Header>"], ["<Code_Summary>"], ["CodeClass", "Name", "Count"]]
    rows += [["Positive", "POS_1", 9000], ["Negative", "NEG_1", 3]]
    for (i, _), (j, gene) in product(enumerate(SAMPLES), enumerate(GENES)):
        code_class = "Housekeeping" if gene == "ACTB" else "Endogenous"
        rows.append([f"{code_class}{i + 1}s", gene, 10 * i + j])
    text = format_lines([*rows, ["</Code_Summary>"]], ",")
    dataset = read_dataset(save_file(tmp_path, "lane.RCC", text))
    assert (dataset.samples[-1], dataset.features) == ("lane_4", GENES)
    assert_array_equal(dataset.values, np.add.outer(10 * np.arange(4), np.arange(6)))


@pytest.mark.parametrize(
    ("header", "row", "row_count"),
    [("gene,a,b", "g{0},1,2", 300), ("sample,gene,value", "s{0},g1,2", 3000)],
)
def test_too_many_lines_are_refused_before_they_are_parsed(
    tmp_path, monkeypatch, header, row, row_count
):
    monkeypatch.setattr(limits, "MAX_ID_COUNT", 200)
    monkeypatch.setattr(limits, "MAX_LONG_ROW_COUNT", 2000)
    parsed_counts, parse = [], grid.parse_numbers
    monkeypatch.setattr(
        grid,
        "parse_numbers",
        lambda cells, mark: parsed_counts.append(len(cells)) or parse(cells, mark),
    )
    text = "\n".join([header, *map(row.format, range(row_count))])
    with pytest.raises(DataError, match="over the limit"):
        read_dataset(save_file(tmp_path, "x.csv.gz", gzip.compress(text.encode())))
    assert sum(parsed_counts) < 200


def test_a_tar_member_is_written_below_the_temporary_directory(tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    source = save_file(tmp_path, "x.csv", "sample,g1,g2\ns1,1.5,2\ns2,3,4\n")
    with tarfile.open(tmp_path / "x.tar", "w") as archive:
        archive.add(source, "../../outside.csv")
    assert read_dataset(tmp_path / "x.tar").samples == ("s1", "s2")
    assert not list(scratch.iterdir())

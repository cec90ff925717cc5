"""Labels from a second file, and from objects in memory."""

import sys

import numpy as np
import pandas as pd
import pytest

from microsql.errors import DataError
from microsql.formats.matrix import Hints
from tests.formats import writers
from tests.formats.writers import format_lines, make_example_dataset, read_source, save_file


def labelled(folder, samples, sheet, **options):
    matrix = format_lines(
        [["gene", *samples], ["g1", *range(len(samples))], ["g2", *[0.5] * len(samples)]]
    )
    return read_source(
        save_file(folder, "x.tsv", matrix), save_file(folder, "sheet", sheet), **options
    )


@pytest.mark.parametrize(
    ("samples", "ids", "rule"),
    [
        ("007 07 7 70", "007 07 7 70", "exactly"),
        ("ab1 ab2 ab3 ab4", "AB1 AB2 AB3 AB4", "case"),
        ("001 002 003 004", "1.0 2.0 3.0 4.0", "numbers"),
        ("X1A X2A b.1 b.2", "1A 2A b-1 b-2", "R rewrites"),
        ("d/a.bam d/b.bam d/c.sorted.bam d/d.bam", "a b c d", "file name"),
        ("t_SRR1_x t_SRR10_x u_SRR11_x u_SRR2_x", "SRR1 SRR10 SRR11 SRR2", "inside"),
        ("S1/a.bam S10/a.bam S2_FPKM S3_FPKM", "S1 S10 S2 S3", "inside"),
    ],
)
def test_ids_are_matched_whatever_the_order(tmp_path, samples, ids, rule):
    rows = [*zip("aabb", ids.split(), strict=True), ("b", "other")][::-1]
    found = labelled(tmp_path, samples.split(), format_lines([["class", "id"], *rows]))
    assert found.dataset.labels == ("a", "a", "b", "b")
    assert rule in found.notes[0]
    assert "1 sheet row(s) match no sample: other" in found.notes[1]


def test_a_sheet_may_have_a_column_for_each_sample(tmp_path):
    found = labelled(tmp_path, "wxyz", "id,z,y,x,w\nclass,b,b,a,a\n")
    assert found.dataset.labels == tuple("aabb")


def test_samples_that_share_a_row_get_its_label_and_stay_together(tmp_path):
    sheet = "id,class\nrun1,a\nrun2,a\nrun3,b\nrun4,b\nrun5,a\n"
    found = labelled(tmp_path, ["run1_L1", "run1_L2", "run2", "run3", "run4_run5"], sheet)
    assert found.dataset.labels == ("a", "a", "a", "b", None)
    assert found.dataset.groups[:3] == ("run1", "run1", "run2")
    assert "several ways: run4_run5" in " ".join(found.notes)


@pytest.mark.parametrize(
    "start",
    [
        "",
        "id,class,remark\n",
        "Liver study\n\nid,class\n",
        "Liver study, 2020\nid,class\n",
        "id,class\n" + "z,b\n" * 9,
    ],
)
def test_a_sheet_may_lack_a_header_or_cells_and_have_a_title_or_repeats(tmp_path, start):
    found = labelled(tmp_path, "wxyz", start + "z,b\ny,b\nx,a\nw,a\n")
    assert found.dataset.labels == tuple("aabb")
    assert ("class" in found.dataset.sample_annotations) == bool(start)


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        ("id,class\np,a\nq,b\n", "matrix has w, x, y.*sheet has p, q"),
        ("id,class\nw,a\nx,a\ny,b\nz,b\nz,a\n", "differing rows for sample z"),
        ("u,v,class\nw,x,a\nx,w,a\ny,z,b\nz,y,b\n", "'u' and 'v' both"),
        ("3 2 1\n# a b\n0 0 1\n", "3 labels, but 4 samples"),
        ("4 2 1\n# a b\n0 0 1\n", "declares 4 labels, but holds 3"),
        ("4 2 1\n# a b\n0 0 1 5\n", "do not fit"),
        ("#numeric\n#gene\n1 2 3 4\n", "continuous"),
    ],
)
def test_a_sheet_that_does_not_fit_is_refused(tmp_path, sheet, message):
    with pytest.raises(DataError, match=message):
        labelled(tmp_path, "wxyz", sheet)


@pytest.mark.parametrize("codes", ["0 0 1 1", "1 1 2 2", "well well ill ill", "x x y y"])
def test_cls_codes_follow_the_line_of_names(tmp_path, codes):
    found = labelled(tmp_path, "wxyz", f"4 2 1\n# well ill\n{codes}\n")
    assert found.dataset.labels == ("well", "well", "ill", "ill")


@pytest.mark.parametrize("codes", ["1 1 0 0", "2 2 1 1"])
def test_a_cls_that_two_programs_read_differently_is_asked_about(tmp_path, codes):
    sheet = f"4 2 1\n# well ill\n{codes}\n"
    with pytest.raises(DataError, match=r"'ill' to GenePattern, but 'well' to GSEA.*--cls-from"):
        labelled(tmp_path, "wxyz", sheet)
    for program, first in (("genepattern", "ill"), ("gsea", "well")):
        found = labelled(tmp_path, "wxyz", sheet, hints=Hints(cls_from=program))
        assert found.dataset.labels[:2] == (first, first)


def test_geo_characteristics_are_collected_by_key_across_stray_breaks(tmp_path):
    path, _ = writers.write_series(tmp_path, make_example_dataset())
    slipped = format_lines([["!Sample_characteristics_ch1", '"tissue: tumör"', *['"age:\n5"'] * 5]])
    text = path.read_text("utf-8").replace('"tissue: tumör"', '""', 1)
    path.write_text(text.replace("!Sample_char", slipped + "!Sample_char"), "utf-8")
    found = read_source(path).dataset
    assert found.labels == make_example_dataset().labels
    assert found.sample_annotations["age"] == (None, *"55555")


def test_a_series_without_values_serves_as_the_sheet_of_its_counts(tmp_path):
    data = make_example_dataset()
    path, _ = writers.write_series(tmp_path, data)
    kept = [line for line in path.read_text("utf-8").splitlines(True) if "_at\t" not in line]
    path.write_text("".join(kept), "utf-8")
    with pytest.raises(DataError, match="supplementary"):
        read_source(path)
    assert (
        read_source(writers.write_r_table(tmp_path, data)[0], path).dataset.checksum
        == data.checksum
    )


def test_frames_and_anndata_give_the_same_data_set(tmp_path):
    data = make_example_dataset(missing=0.2)
    wide = writers.build_frame(data)
    indexed = wide.to_pandas().set_index("sample")
    bare = indexed.drop(columns="class")
    bare.T.to_parquet(tmp_path / "genes[1].parquet")
    for source, labels in [
        (tmp_path / "genes[1].parquet", indexed["class"]),
        (wide, None),
        (wide.lazy(), None),
        (indexed.convert_dtypes(), None),
        (bare, indexed["class"][::-1]),
        (bare, list(data.labels)),
        (bare.T, dict(indexed["class"])),
        (bare.T, wide.select("class", "sample").reverse()),
        (writers.build_anndata(data), None),
        (writers.build_anndata(data, sparse=True), None),
    ]:
        assert read_source(source, labels).dataset.checksum == data.checksum


def test_an_array_is_turned_to_fit_its_labels():
    data = make_example_dataset()
    for array in (
        data.values,
        data.values.T,
        data.values.astype(object),
        pd.DataFrame(data.values),
    ):
        found = read_source(array, data.codes).dataset
        np.testing.assert_array_equal(found.values, data.values)
        assert found.labels == ("1", "0") * 3


def test_sparse_rows_are_filled_with_zeros(tmp_path):
    arff = "@relation x\n@attribute a real\n@attribute b real\n@attribute c {-1,1}\n@data\n"
    for text in ("+1 2:1.5\n-1 1:2\n", arff + "{1 1.5, 2 1}\n{0 2}\n"):
        found = read_source(save_file(tmp_path, "x", text)).dataset
        assert (found.values.tolist(), found.labels) == ([[0, 1.5], [2, 0]], ("1", "-1"))


def test_a_matlab_73_file_is_read_the_right_way_round(tmp_path):
    import h5py

    data = make_example_dataset(n_features=6)
    with h5py.File(tmp_path / "x.mat", "w", userblock_size=512) as file:
        file["X"], file["Y"] = data.values.T, data.codes[None]
    with (tmp_path / "x.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")
    np.testing.assert_array_equal(read_source(tmp_path / "x.mat").dataset.values, data.values)


def test_an_absent_extra_gives_its_install_command(tmp_path, monkeypatch):
    path, _ = writers.write_h5ad(tmp_path, make_example_dataset())
    monkeypatch.setitem(sys.modules, "anndata", None)
    with pytest.raises(DataError, match=r"pip install 'microsql\[h5ad\]'"):
        read_source(path)


@pytest.mark.parametrize(
    "sheet",
    [
        "run,id,class\n"
        + "".join(f"r{n},{s},{c}\n" for n, (s, c) in enumerate(["wa", "xa", "yb", "zb"] * 3)),
        "id,lane,class\nw,1,a\nw,2,\nx,1,a\ny,1,b\nz,1,B\nz,2,b\n",
        "Specimen,,Clinical\nid,site,class\nw,1,a\nx,1,a\ny,1,b\nz,1,b\n",
        ",,,Clinical,,\nid,u,v,class,x1,x2\n"
        + "".join(f"{s},1,1,{c},1,1\n" for s, c in ["wa", "xa", "yb", "zb"]),
        "Specimen,Specimen,Clinical\nid,site,class\nw,1,a\nx,1,a\ny,1,b\nz,1,b\n",
        "id,class,md5\nw,a,p;q\nx,a,r;s\ny,b,t;u\nz,b,v;o\n",
        "id|class|files\nw|a|p,q\nx|a|r,s\ny|b|t,u\nz|b|v,o\n",
    ],
)
def test_a_sheet_may_have_a_row_a_run_group_headings_and_marks_in_its_cells(tmp_path, sheet):
    assert labelled(tmp_path, "wxyz", sheet).dataset.labels == tuple("aabb")


@pytest.mark.parametrize(
    "word", ["[Not Available]", "[Discrepancy]", "'--", "not reported", "Unknown"]
)
def test_a_placeholder_is_no_label(tmp_path, word):
    found = labelled(tmp_path, "vwxyz", f"id,class\nv,{word}\nw,-\nx,-\ny,not ill\nz,not ill\n")
    assert found.dataset.labels == (None, "-", "-", "not ill", "not ill")
    assert word in found.notes[-1]


def test_a_class_inside_the_ids_is_not_taken_for_the_sheets_id(tmp_path):
    samples = [f"{label}_{n}" for label in ("ctrl", "drug") for n in range(4)]
    rows = [(name[:4], name) for name in samples[1:]]
    found = labelled(tmp_path, samples, format_lines([("class", "name"), *rows])).dataset
    assert (found.labels[:2], found.groups) == ((None, "ctrl"), None)


def test_sheets_are_joined_to_a_stored_data_set_later(tmp_path, warehouse):
    data = make_example_dataset(n_samples=8)
    patients = [f"P{n // 2}" for n in range(8)]
    warehouse.ingest(writers.build_frame(data).with_columns(patient=np.array(patients)), name="x")
    by_patient = "patient,stage\nP3,late\nP2,late\nP1,early\nP0,[Not Available]\n"
    warehouse.annotate("x", save_file(tmp_path, "patients.csv", by_patient))
    assert warehouse.relabel("x", label="stage").class_counts == {"early": 2, "late": 4}
    later = {sample.lower(): "ab"[n > 4] for n, sample in enumerate(data.samples)}
    assert warehouse.relabel("x", labels=later).class_counts == {"a": 5, "b": 3}
    with pytest.raises(DataError, match=r"none of the feature ids.*share no sample id"):
        warehouse.annotate("x", save_file(tmp_path, "other.csv", "id,age\nq,1\nr,2\n"))

"""Delimited text as people save it."""

import bz2
import gzip

import numpy as np
import pytest

from microsql.errors import DataError
from microsql.formats import limits, read_dataset
from microsql.formats.matrix import Hints
from microsql.formats.text import grid
from tests.formats.writers import (
    build_sample_rows,
    format_lines,
    make_example_dataset,
    read_source,
    save_file,
)

CLEAN = "sample,class,g1,g2\ns1,tumor,1.5,-2\ns2,normal,0.25,3\ns3,tumor,4,\ns4,normal,1200.5,7\n"
SHEET = "id,condition\ns4,b\ns3,b\ns2,a\ns1,a\n"


@pytest.fixture
def table(tmp_path):
    def read(text, sheet=None, **options):
        labels = sheet and save_file(tmp_path, "sheet.csv", sheet)
        return read_source(save_file(tmp_path, "x.csv", text), labels, **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("1200.5", '"1,200.5"').replace("-2", "\u22122"),
        CLEAN.replace("4,\n", "4,#N/A\n"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("\ns3", "\n,,,\n\ns3") + ",,,\n",
        "Liver study, 2020\n\n" + CLEAN,
        "Liver study,,,\n,,,\n" + CLEAN + "Exported in May,,,\n",
        CLEAN.replace("\ns1", "\nNormalised values,,,\ns1"),
        CLEAN.replace("\ns1", "\nNormalised values\n,,log2 TPM,(a.u.)\ns1"),
        CLEAN.replace("\ns3", "\nSecond batch,,,\ns3"),
        CLEAN.replace("4,\n", "4,#NV\n"),
        bz2.compress(CLEAN.encode(), compresslevel=1),
        "# made by a tool\n#" + CLEAN,
        CLEAN.replace("sample,class", " Sample ,CLASS"),
        CLEAN.replace("s3,tumor", "s3, tumor "),
        '"' + CLEAN.replace(",", '","').replace("\n", '"\n"')[:-1],
        format_lines(zip(*(line.split(",") for line in CLEAN.split()), strict=True), ","),
    ],
)
def test_the_way_of_saving_changes_nothing(table, text):
    assert table(text).dataset.checksum == table(CLEAN).dataset.checksum


def test_labels_that_differ_in_case_are_one_class_but_genotypes_are_not(table):
    rows = "".join(f"s{n},{{}},{n}.5,2\n" for n in range(6))
    found = table("sample,class,g1,g2\n" + rows.format("ill", "ILL", "ill", "None", "None", "NA"))
    assert found.dataset.labels == ("ill", "ill", "ill", "None", "None", None)
    assert "'ILL' as 'ill'" in found.notes[0]
    assert (
        len(table("sample,class,g1,g2\n" + rows.format(*["AA", "Aa", "aa"] * 2)).dataset.classes)
        == 3
    )


def test_a_foreign_letter_far_into_the_file_decides_the_encoding(tmp_path):
    rows = build_sample_rows(make_example_dataset(n_samples=40, n_features=2000))
    text = format_lines(rows, ",").replace("tumör", "tumor").replace("GSM40", "Müller")
    assert read_dataset(save_file(tmp_path, "x.csv", text.encode("cp1252"))).samples[-1] == "Müller"


def test_an_unclear_mark_is_asked_about(table):
    text = "gene\ts1\ts2\ts3\ts4\ng1\t1,234\t5\t60\t7\ng2\t3\t2,500\t0\t999\n"
    with pytest.raises(DataError, match=r"'1,234'.*--decimal"):
        table(text, SHEET)
    assert table(text, SHEET, hints=Hints(decimal=".")).dataset.values[0, 0] == 1234
    assert table(text, SHEET, hints=Hints(decimal=",")).dataset.values[0, 0] == 1.234


@pytest.mark.parametrize("cells", ["1,900 64,250 3,100 7,750", "1.900 4.250 3.100 775"])
def test_marks_between_thousands_never_pass_for_decimals(table, cells):
    with pytest.raises(DataError, match="--decimal"):
        table(
            "gene\ts1\ts2\ts3\ts4\n" + format_lines([f"g{n}", *cells.split()] for n in range(5)),
            SHEET,
        )


def test_blocks_are_put_together_in_order_and_an_error_names_its_line(table, monkeypatch):
    monkeypatch.setattr(grid, "BLOCK_CELLS", 20)
    data = make_example_dataset(n_samples=40, missing=0.1)
    text = format_lines(build_sample_rows(data), ",")
    assert table(text).dataset.checksum == data.checksum
    with pytest.raises(DataError, match="Line 31 has 12 cells"):
        table(text.replace("GSM30,", "GSM30,1,"))


@pytest.mark.parametrize("start", ['"gene"', '"" "X" "gene"'])
def test_row_numbers_are_neither_ids_nor_samples(table, start):
    rows = [[f'"{n}"', *[n] * ("X" in start), f"A{n}", n / 3, 2, 3, 4] for n in range(1, 10)]
    rows += [["10", *[10] * ("X" in start), "no_feature", 9, 9, 9, 9]]
    found = table(f"{start} s1 s2 s3 s4\n" + format_lines(rows, " "), SHEET).dataset
    assert (found.samples, found.features[-1]) == (("s1", "s2", "s3", "s4"), "A9")


def test_a_second_header_line_annotates_the_features(table):
    found = table(CLEAN.replace("\ns1", "\n,,TP53,MYC\ns1")).dataset
    assert found.checksum == table(CLEAN).dataset.checksum
    assert found.feature_annotations == {"row 2": ("TP53", "MYC")}


def test_the_advised_pattern_comes_from_the_ids(table):
    with pytest.raises(DataError, match=r"--label-pattern 'wt\|drug'"):
        table("gene,A_wt_1,A_wt_2,A_drug_1,A_drug_2\ng1,1,2,3,4\ng2,5,6,7,8\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("0.25", "low"), r"Line 3, column 3 \('g1'\) has 'low'"),
        (CLEAN.replace("0.25", "-Inf"), "'s2' has an infinite value for 'g1'"),
        (CLEAN.replace("s3", "s1"), "repeat: s1"),
        (CLEAN.replace("normal", "tumor"), "no evident labels"),
        (CLEAN.replace("s2,normal,0.25", '"s2'), "Line 3 has a quote"),
        (CLEAN.replace("sample", "mouse").replace("s3", "s1"), "repeat: s1"),
        ("id,class,a,b,c\ns1,x,1,<2,3\ns2,x,1,<2,3\ns3,y,1,5,3\ns4,y,2,<2,4\n", "Line 2.*'<2'"),
        (CLEAN.splitlines()[0], "no rows"),
        ("", "empty"),
        (CLEAN.replace("1.5,-2", "low,low"), "Line 2, column 3"),
        (CLEAN.replace("s2,normal,0.25,3", "sample 2"), "Line 3 has 1 cells"),
        ("<!DOCTYPE html>\n<p>Not found</p>\n", "web page"),
        (gzip.compress(b"RDX3\nX\n\0\0", mtime=0), "R objects"),
        ("gene,s1,s2,s3\ng1,1,2,3,4\ng2,1,2,3,4\n", "header has 4 cells"),
        (",a,b,c\nx,1.5,2,3\ny,4,5,6\nz,7,8,9\n", "--samples-in"),
        (
            "sample,smoker,arm,g\ns1,y,a,1\ns2,y,b,2\ns3,n,a,3\ns4,n,b,4\n",
            r"(?s)--label.*smoker: n \(2\), y \(2\).*arm: a \(2\), b \(2\)",
        ),
    ],
)
def test_what_is_wrong_or_unclear_is_named(table, text, message):
    with pytest.raises(DataError, match=message):
        table(text)


def test_numeric_annotations_are_never_samples(table):
    text = (
        "# Program:featureCounts\nGeneid\tChr\tStart\tLength\ts1\ts2\ts3\ts4\n"
        "2-Sep\t1\t10\t500\t1\t2\t3\t4\nTP53\tX\t20\t600\t5\t6\t7\t8\nTP53\t2\t9\t70\t0\t0\t0\t0\n"
        "__no_feature\t\t\t\t9\t9\t9\t9\n"
    )
    found = table(text, SHEET)
    assert found.dataset.samples == ("s1", "s2", "s3", "s4")
    assert found.dataset.features == ("2-Sep", "TP53", "TP53__2")
    assert found.dataset.feature_annotations["Length"] == ("500", "600", "70")
    assert all(word in " ".join(found.notes) for word in ("2-Sep", "1 repeated", "__no_feature"))


def test_row_numbers_covariates_and_numeric_labels_are_never_features(table):
    rows = [[n, f"00{n}", 40 + n, n * 0.7, n % 3, 2 * n, n // 5] for n in range(10)]
    text = format_lines([["", "Sample ID", "Age", "g1", "g2", "score", "y"], *rows], ",")
    found = table(text, hints=Hints(annotations=["Score"])).dataset
    assert (found.features, found.samples[7], found.classes) == (("g1", "g2"), "007", ("0", "1"))


@pytest.mark.parametrize("header", ["g1,g2,g3,sick", "g1,g2,g3,dx,dx_code", "g1,g2,g3,Label"])
def test_a_class_in_numbers_is_never_a_feature(table, header):
    width = header.count(",") + 1
    rows = [[n / 3, n / 7, 1.5, *["ab"[n % 2]] * (width - 4), n % 2] for n in range(12)]
    found = table(format_lines([[header], *rows], ","), label="dx" if width == 5 else None).dataset
    assert (found.features, len(found.classes)) == (("g1", "g2", "g3"), 2)


def test_a_lone_quote_in_a_description_swallows_no_rows(table):
    rows = ['g1\t"like x', 'g2\t5" end', "g3\tplain"]
    text = "gene\tabout\ts1\ts2\ts3\ts4\n" + "".join(f"{row}\t1\t2\t3\t4\n" for row in rows)
    assert table(text, SHEET).dataset.features == ("g1", "g2", "g3")


@pytest.mark.parametrize("first", ["s1,s2,s3,s4", "s1,s2,s3,s4,", '"",s1,s2,s3,s4'])
def test_the_header_of_r_keeps_each_sample_over_its_values(table, first):
    found = table(f"{first}\n7157,1,2,3,4\n0672,5,6,7,8\n", SHEET).dataset
    assert (found.samples[0], found.features) == ("s1", ("7157", "0672"))
    assert found.values[0].tolist() == [1, 5]


def test_a_table_without_a_header_loses_no_sample(table):
    found = table("1.5,2,3,a\n4,5,6,b\n7,8,9,a\n1,1,1,b\n").dataset
    assert (found.values.shape, found.labels) == ((4, 3), ("a", "b", "a", "b"))


@pytest.mark.parametrize(
    "text",
    [
        "id,A1BG,TP53,MYC\nnew,1.5,2,3\n",
        "A1BG,TP53,MYC\n1.5,2,3\n",
        "id,new\nA1BG,1.5\nTP53,2\nMYC,3\n",
        "new\nA1BG\t1.5\nTP53\t2\nMYC\t3\n",
        "A1BG\t1.5\nTP53\t2\nMYC\t3\n",
        "probe,symbol,new\np1,A1BG,1.5\np2,TP53,2\np3,MYC,3\n",
    ],
)
def test_known_features_settle_a_file_of_one_unlabelled_sample(tmp_path, text):
    found = read_dataset(save_file(tmp_path, "x.txt", text), known_features=["MYC", "TP53"])
    assert (found.features, found.labels) == (("A1BG", "TP53", "MYC"), (None,))
    np.testing.assert_array_equal(found.values, [[1.5, 2, 3]])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("x.gct", b"#1.2\n900000\t900000\nName\tDescription\ts1\n"),
        ("x.svm", b"1 1:2 2000000000:1\n-1 1:3\n"),
        ("x.csv.gz", gzip.compress(b"0," * 2_000_000)),
        (
            "x.csv",
            b"id," + b"g," * 30_000 + b"g\n" + (b"s," + b"1," * 30_000 + b"1\n") * 3 + b"\n" * 9000,
        ),
    ],
    ids=["header", "index", "gzip", "lines"],
)
def test_an_input_past_the_limits_is_refused(tmp_path, monkeypatch, name, content):
    monkeypatch.setattr(limits, "SMALL_FILE_BYTES", 1_000_000)
    with pytest.raises(DataError, match="limit"):
        read_dataset(save_file(tmp_path, name, content))


def test_a_table_of_cell_lines_and_knockouts_is_no_long_table(tmp_path):
    rows = [[f"s{n}", "HK"[n // 6], "xyz"[n % 3], "ab"[n % 2], n + 0.5, 1.5] for n in range(12)]
    path = save_file(
        tmp_path, "x.tsv", format_lines([["id", "cell", "gene", "class", "g1", "g2"], *rows])
    )
    assert read_source(path, hints=Hints(samples_in="rows")).dataset.features == ("g1", "g2")


def test_illumina_signals_are_samples_and_no_averages(tmp_path):
    samples = ("AVG_Signal", "AVG_Signal.1", "AVG_Signal.2")
    rows = [[f"ILMN_{n}", 1.5, 2.5, 3.5, 2.5] for n in range(9)]
    path = save_file(tmp_path, "x.tsv", format_lines([["ID_REF", *samples, "avg_all"], *rows]))
    assert read_dataset(path).samples == samples


@pytest.mark.parametrize("cell", ["g 1", "g,1", 'g"1'])
def test_a_quoted_id_keeps_its_text(tmp_path, cell):
    quoted = cell.replace('"', '""')
    path = save_file(tmp_path, "x.csv", f'gene,GSM1,GSM2\n"{quoted}",1.5,2\n"g2",3,"4"\n"g3",5,6\n')
    found = read_dataset(path)
    assert (found.features, found.values[1].tolist()) == ((cell, "g2", "g3"), [2, 4, 6])

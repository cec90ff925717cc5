"""Workbooks whose size is not what they declare."""

import zipfile

import pytest

from microsql.errors import DataError
from tests.formats import writers
from tests.formats.writers import make_example_dataset, read_source

SHEET = "xl/worksheets/sheet1.xml"


def rewritten(folder, old, new, declared_bytes=None):
    original, _ = writers.write_xlsx(folder, make_example_dataset())
    path = folder / "changed.xlsx"
    with zipfile.ZipFile(original) as source, zipfile.ZipFile(path, "w") as target:
        assert old in source.read(SHEET)
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new))
        if declared_bytes:
            target.getinfo(SHEET).file_size = declared_bytes
    return path


def test_a_stray_cell_far_outside_the_declared_range_is_refused(tmp_path):
    stray = b'<row r="900000"><c r="XFD900000"><v>1</v></c></row></sheetData>'
    with pytest.raises(DataError, match=r"900,000 x 16,384 is over the limit"):
        read_source(rewritten(tmp_path, b"</sheetData>", stray))


def test_a_worksheet_that_expands_past_its_declared_size_is_refused(tmp_path):
    path = rewritten(tmp_path, b"</sheetData>", b" " * 100_000 + b"</sheetData>", 5000)
    with pytest.raises(DataError, match="expands past"):
        read_source(path)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b'<dimension ref="A1:K7"', b'<dimension ref="A1:XFD1048576"'),
        (b"</sheetData>", b'<row r="900000"><c r="XFD900000" s="1"/></row></sheetData>'),
    ],
)
def test_cells_that_only_have_a_style_do_not_count(tmp_path, old, new):
    assert read_source(rewritten(tmp_path, old, new)).dataset.values.shape == (6, 9)


def test_a_hidden_first_worksheet_is_passed_over(tmp_path):
    from xlsxwriter import Workbook

    with Workbook(tmp_path / "x.xlsx") as book:
        for name, seed in (("old", 1), ("new", 0)):
            writers.build_frame(make_example_dataset(seed, n_features=3 + seed)).write_excel(
                book, name
            )
        book.get_worksheet_by_name("new").activate()
        book.get_worksheet_by_name("old").hide()
    assert len(read_source(tmp_path / "x.xlsx").dataset.features) == 3

"""The quick way through a large table gives what the careful way gives."""

import pytest

from microsql.errors import DataError
from microsql.formats import detect, read_dataset
from microsql.formats.text import bulk
from tests.formats.writers import build_gene_rows, format_lines, make_example_dataset, save_file

DATA = make_example_dataset(n_samples=12, n_features=60)
CLEAN = format_lines([["gene", "about", *DATA.samples], *build_gene_rows(DATA, "plain")], ",")
CELL = f",{DATA.values[5, 50]}"


def outcome(path):
    try:
        return read_dataset(path).content_digest
    except DataError as error:
        return str(error)


@pytest.mark.parametrize(
    ("text", "is_quick"),
    [
        (CLEAN, True),
        (CLEAN.rstrip(), True),
        (CLEAN.replace("\n50_at", "\n\n50_at"), False),
        (CLEAN.replace("\n50_at", "\n#50_at"), False),
        (CLEAN.replace("\n", "\r"), False),
        ("A title\r\n\r\n" + CLEAN.replace("\n", "\r\n").replace("plain", '"a, b"'), True),
        (CLEAN.replace(CELL, ",NA").replace(f",{DATA.values[6, 9]}", ","), True),
        (CLEAN.replace(CELL, ",Undetermined"), False),
        (CLEAN.replace(CELL, ",low"), False),
        (CLEAN.replace(CELL, ""), False),
        (CLEAN.replace(CELL, CELL * 2), False),
        (CLEAN.replace("\n50_at", "\nSecond batch" + "," * 13 + "\n50_at"), False),
        (
            CLEAN.replace("\n50_at,plain", '\n50_at,"a').replace("\n52_at,plain", '\n52_at,5"'),
            False,
        ),
        (CLEAN.replace(",", ";").replace(".", ","), False),
        (CLEAN.replace("50_at", "Müller").encode("cp1252"), False),
        (CLEAN.encode("utf-16"), False),
    ],
    ids=lambda value: str(value) if isinstance(value, bool) else "",
)
def test_a_large_table_is_read_as_a_small_one_is(tmp_path, monkeypatch, text, is_quick):
    path = save_file(tmp_path, "x.csv", text)
    careful, grids = outcome(path), []
    monkeypatch.setattr(bulk, "MIN_BYTES", 0)
    monkeypatch.setattr(bulk, "CHUNK_BYTES", len(CLEAN) // 3)
    monkeypatch.setattr(
        detect, "read_bulk_grid", lambda *a: grids.append(bulk.read_bulk_grid(*a)) or grids[0]
    )
    assert outcome(path) == careful
    assert (grids[0] is not None) == is_quick

"""A written file reads back the same, and a damaged one never gives a traceback."""

import re
from contextlib import suppress

import numpy as np
import pytest

from microsql.errors import DataError, MicrosqlError
from tests.formats import writers
from tests.formats.writers import TEXT_WRITERS, WRITERS, make_example_dataset, read_source


def assert_same(found, expected, writer):
    # A workbook holds 16 digits.
    np.testing.assert_allclose(
        found.values, expected.values, 1e-15 * (writer is writers.write_xlsx)
    )
    assert (found.features, found.labels) == (expected.features, expected.labels)
    assert found.samples == expected.samples or writer is writers.write_c45


@pytest.mark.parametrize("writer", WRITERS)
def test_a_written_file_reads_back_the_same(tmp_path, writer):
    for seed, shape in enumerate([(4, 2), (5, 300), (6, 6), (7, 40), (70, 3), (130, 130)]):
        data = make_example_dataset(seed, *shape, missing=0.3 * (seed % 2))
        assert_same(read_source(*writer(tmp_path, data)).dataset, data, writer)


@pytest.mark.parametrize("writer", TEXT_WRITERS)
@pytest.mark.parametrize(
    ("encoding", "line_end"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n\r\n"), ("cp1252", "\r")]
)
def test_encodings_and_line_ends_change_nothing(tmp_path, writer, encoding, line_end):
    paths = writer(tmp_path, make_example_dataset())
    for path in tmp_path.iterdir():
        path.write_bytes(path.read_text("utf-8").replace("\n", line_end).encode(encoding))
    assert_same(read_source(*paths).dataset, make_example_dataset(), writer)


@pytest.mark.parametrize("writer", TEXT_WRITERS)
@pytest.mark.parametrize("damage", ["{0}x", "{0}.5", "", "{0}{0}"])
def test_a_spoiled_lost_or_doubled_number_is_refused(tmp_path, writer, damage):
    data = make_example_dataset(n_samples=12, n_features=14)
    path, sheet = writer(tmp_path, data)
    text = path.read_text("utf-8")
    for value in np.random.default_rng(1).choice(data.values[:, 1:].T[:, 1:].ravel(), 4):
        cell = re.search(rf"([\t, ]){re.escape(str(value))}", text)
        path.write_text(text.replace(cell[0], damage.format(cell[0])), "utf-8")
        with pytest.raises(DataError, match=r"Line \d+"):
            read_source(path, sheet)


@pytest.mark.parametrize("writer", WRITERS)
def test_a_cut_off_file_is_refused_or_gives_only_what_it_holds(tmp_path, writer):
    data = make_example_dataset()
    path, sheet = writer(tmp_path, data)
    content = path.read_bytes()
    for length in np.random.default_rng(2).integers(0, len(content) - 25, 15):
        path.write_bytes(content[:length])
        try:
            found = read_source(path, sheet).dataset
        except DataError:
            continue
        # Only a table that declares no size can end early, and then its last number may be cut.
        assert writer in (
            writers.write_csv,
            writers.write_r_table,
            writers.write_arff,
            writers.write_c45,
            writers.write_orange,
        )
        n_samples, n_features = found.values.shape
        assert (found.values != data.values[:n_samples, :n_features]).sum() <= 1


@pytest.mark.parametrize("writer", WRITERS)
def test_changed_bytes_give_our_error_or_change_few_values(tmp_path, writer):
    path, sheet = writer(tmp_path, make_example_dataset())
    data, content = read_source(path, sheet).dataset, path.read_bytes()
    random = np.random.default_rng(3)
    for _ in range(8 if writer is writers.write_h5ad else 30):
        damaged = bytearray(content)
        damaged[random.integers(len(content))] = random.choice(list(b"\0\t\n \"#',:;Ax{\xe9\xff"))
        path.write_bytes(damaged)
        with suppress(MicrosqlError):
            values = read_source(path, sheet).dataset.values
            assert (~np.isin(values, data.values)).sum() <= 2

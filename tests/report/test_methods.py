import numpy as np
import pytest

from microsql.formats import read_dataset
from microsql.report.evaluate.protocol import describe_protocol
from microsql.report.methods import build_methods_section
from microsql.report.references import References
from microsql.report.source import Source, find_run
from microsql.version import __version__
from microsql.warehouse.file import WarehouseFile
from tests.support import SHARED, needs_shared


def write_series_matrix(path):
    def format_line(key, cells):
        return "\t".join([key, *map(str, cells)])

    ids, n = [f"GSM{i}" for i in range(28)], range(28)
    traits = {
        "state": ["pool" if i == 0 else ("tumor", "normal")[i // 2 % 2] for i in n],
        "patient": [i // 2 for i in n],
        "batch": [i % 3 for i in n],
        "site": ["liver" if i < 26 else "lung" for i in n],
    }
    values = np.random.default_rng(0).normal(size=(30, 28))
    lines = [
        '!Series_geo_accession\t"GSE77"',
        format_line("!Sample_geo_accession", ids),
        format_line("!Sample_platform_id", ["GPL96"] * 28),
        *(
            format_line("!Sample_characteristics_ch1", (f"{k}: {c}" for c in v))
            for k, v in traits.items()
        ),
        "!series_matrix_table_begin",
        format_line("ID_REF", ids),
        *(format_line(f"{j}_at", row) for j, row in enumerate(values)),
        "!series_matrix_table_end",
    ]
    path.write_text("\n".join(lines))
    return path


def test_the_paragraph_has_what_a_referee_asks_for_even_once_the_data_are_gone(warehouse, tmp_path):
    warehouse.ingest(write_series_matrix(tmp_path / "d.txt"), label="state", group="patient")
    warehouse.relabel("d", drop="pool")
    settings = {"folds": 2, "repeats": 1, "permutations": 9, "curve_tests": 0}
    warehouse.run("evaluate", datasets=["d:site=liver"], methods=["auto"], settings=settings)
    warehouse.delete("dataset", "d", compact=False)
    file = WarehouseFile(warehouse.path)
    run = find_run(file, None)
    with file.open_for_reading() as connection:
        text = " ".join(
            build_methods_section(
                Source(connection, run, {}, shows_sample_ids=True), describe_protocol, References()
            ).parts[:-2]
        )
    for expected in (
        "accession GSE77, platform GPL96; 25 samples",
        "2 whose site was not liver (GSM26, GSM27) and 1 without a class (GSM0)",
        "13 groups",
        "between the 3 batches",
        "9 permutations of the outcome, within batches, respecting groups",
        f"microsql {__version__} (Python",
    ):
        assert expected in text


@needs_shared
@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("geo_gds_soft/GDS507.soft.gz", ("GDS507", "GPL97")),
        ("geo_series_matrix/GSE42872_series_matrix.txt", ("GSE42872", "GPL6244")),
    ],
)
def test_geo_files_give_their_accession_and_platform(file, expected):
    dataset = read_dataset(SHARED / "formats" / file)
    assert (dataset.accession, dataset.platform) == expected

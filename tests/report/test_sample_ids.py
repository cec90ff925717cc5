import shutil
from dataclasses import replace

import polars as pl
import pytest

import microsql
from microsql.findings import Finding
from microsql.messages.registry import WITHHELD, render_without_ids
from microsql.report.document import read_document
from microsql.report.sample_ids import replace_ids_with_numbers
from tests.report.reading import Page, render_without_figures
from tests.support import run_cli, simulate_dataset, store


@pytest.fixture(scope="module")
def studied(tmp_path_factory):
    """Sample 0 has a wrong label, 1 has none, and 20 and 21 are copies in different groups."""
    warehouse = microsql.open(tmp_path_factory.mktemp("ids") / "test.duckdb")
    dataset = simulate_dataset(shift=4)
    dataset.values[21] = dataset.values[20]
    patients = tuple(f"SECRET-P{max(i, 1) % 15}{'ab'[i // 15]}" for i in range(30))
    dataset = replace(
        dataset,
        samples=tuple(f"SECRET-{i}" for i in range(30)),
        labels=("c1", None, *dataset.labels[2:]),
        groups=patients,
        sample_annotations={"code": patients},
    )
    store(warehouse, "a", dataset)
    settings = {"folds": 3, "repeats": 2, "permutations": 39, "curve_tests": 0}
    warehouse.run("evaluate", methods="auto", settings=settings)
    return warehouse


def test_page_and_figure_files_have_no_id_by_default(studied, tmp_path):
    assert "SECRET-0" in "".join(studied.sql("from findings")["message"])
    studied.report(out=tmp_path / "page.html", figures=tmp_path)
    assert [path.name for path in tmp_path.iterdir() if b"SECRET" in path.read_bytes()] == []
    assert pl.read_csv(tmp_path / "pca.csv")["sample"].to_list() == list(range(1, 30))


def test_option_adds_the_ids(studied, tmp_path):
    path = tmp_path / "page.html"
    run_cli(studied, "report", "--out", path, "--figures", tmp_path, "--sample-ids")
    assert Page(path).text.count("SECRET-0") == 2
    assert "(SECRET-1)" in Page(path).methods
    assert "SECRET-0" in (tmp_path / "pca.csv").read_text()


def test_ids_are_removed_from_the_text_of_a_migrated_run(studied, warehouse):
    shutil.copy(studied.path, warehouse.path)
    warehouse.sql("update _store.findings set anonymous_message = null, details = null")
    text = render_without_figures(warehouse).text
    assert WITHHELD in text
    assert "SECRET" not in text


def test_a_mislabelled_sample_needs_action_before_the_first_table(studied):
    verdict, estimate, heading, actions, table = (
        read_document(studied._file, None).sections[0].parts[:5]
    )
    messages = dict(studied.sql("select code, anonymous_message from _store.findings").rows())
    assert [verdict, estimate] == [messages["verdict"], messages["headline"]]
    assert heading.title == "Needs action"
    assert messages["label_noise"] in actions
    assert table.cells["Measure"].str.starts_with("Sensitivity").sum() == 1


def test_ids_that_are_numbers_leave_a_messages_other_numbers():
    text = render_without_ids(Finding("label_noise", {"samples": list("7123456")}))
    assert text.startswith("7 samples")
    assert text.endswith(f": {WITHHELD}.")


def test_numbers_replace_ids_in_order_of_appearance():
    data = pl.DataFrame({"sample": ["z", None, "a", "z"]})
    assert replace_ids_with_numbers(data)["sample"].to_list() == [1, None, 2, 1]

"""Storing, changing and querying data sets."""

import shlex
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from microsql import blocks
from microsql.data.dataset import Dataset
from microsql.errors import DataError, SettingError
from microsql.warehouse import datasets
from microsql.warehouse.file import WarehouseFile
from tests.formats import writers
from tests.formats.writers import make_example_dataset, save_file
from tests.support import run_cli, simulate_dataset, store


def column(warehouse, name):
    return warehouse.sql(f"select {name} from samples order by position").to_series().to_list()


@pytest.fixture
def staged(warehouse):
    data = make_example_dataset(n_samples=12)
    frame = writers.build_frame(data).with_columns(stage=pl.Series(["I", "II", "III, late"] * 4))
    warehouse.ingest(frame, name="x")
    return frame


def test_the_views_and_a_reload_show_what_was_ingested(warehouse, tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_CELLS", 10)
    data = make_example_dataset(missing=0.2)
    receipt = warehouse.ingest(writers.write_soft(tmp_path, data)[0])
    assert (receipt.dataset, receipt.missing_cells) == ("x", np.isnan(data.values).sum())
    cells = {(s, f): v for _, s, f, v in warehouse.sql("from expression").rows()}
    found = [[cells[sample, feature] for feature in data.features] for sample in data.samples]
    assert found == np.where(np.isnan(data.values), None, data.values).tolist()
    assert warehouse.datasets().row(0)[:4] == ("x", 6, 9, 2)
    assert ("x", "3_at", "IDENTIFIER", "TP53") in warehouse.sql("from feature_annotations").rows()
    assert ("x", "GSM2", "disease state", "normal") in warehouse.sql(
        "from sample_annotations"
    ).rows()
    with WarehouseFile(warehouse.path).open_for_reading() as connection:
        assert datasets.load_dataset(connection, "x").checksum == data.checksum


def test_the_same_content_changes_nothing_and_other_content_must_be_asked_for(warehouse, staged):
    assert warehouse.ingest(staged, name="x").outcome == "unchanged"
    warehouse.relabel("x", label="stage")
    assert warehouse.ingest(staged, name="x").outcome == "unchanged"
    with pytest.raises(DataError, match="--replace"):
        warehouse.ingest(staged.head(8), name="x")
    assert column(warehouse, "class") == staged["stage"].to_list()
    assert warehouse.ingest(staged.head(8), name="x", replace=True).outcome == "replaced"
    assert len(warehouse.sql("from expression")) == 8 * 9


def test_a_failed_replacement_keeps_the_old_content(warehouse, staged, monkeypatch):
    def interrupted(*arguments):
        raise KeyboardInterrupt

    before = warehouse.sql("from expression")
    monkeypatch.setattr(datasets, "save_description", interrupted)
    with pytest.raises(KeyboardInterrupt):
        warehouse.ingest(staged.head(8), name="x", replace=True)
    assert warehouse.sql("from expression").equals(before)


def test_classes_can_be_merged_dropped_restored_and_made_positive(warehouse, staged):
    receipt = warehouse.relabel("x", label="Stage", merge={"early": ["I", "ii"]}, positive="early")
    assert receipt.class_counts == {"III, late": 4, "early": 8}
    assert warehouse.sql("select positive_class from datasets").item() == "early"
    warehouse.relabel("x", label="stage", drop="III, late")
    assert column(warehouse, "class") == ["I", "II", None] * 4
    with pytest.raises(DataError, match="only one class"):
        warehouse.relabel("x", drop="I")
    with pytest.raises(SettingError, match="Unknown class 'IV'"):
        warehouse.relabel("x", positive="IV")
    assert warehouse.relabel("x", label="class").class_counts == {"normal": 6, "tumör": 6}


def test_labels_that_are_no_annotation_can_be_restored(warehouse):
    store(warehouse, "x", simulate_dataset(sizes=(3, 3, 3)))
    warehouse.relabel("x", drop="c0")
    assert warehouse.relabel("x", label="class").class_counts == {"c0": 3, "c1": 3, "c2": 3}


def test_labels_and_patients_can_come_from_titles(warehouse, tmp_path):
    path, _ = writers.write_series(tmp_path, make_example_dataset())
    warehouse.ingest(path, label_pattern="tum|norm", group_pattern=r"of (P\d)")
    assert column(warehouse, "class") == ["tum", "norm"] * 3
    assert column(warehouse, "group_id") == ["P0", "P0", "P1", "P1", "P2", "P2"]


@pytest.mark.parametrize("patients", ["1 1 2 2 3 3", "1A 1B 2A 2B 3A 3B"])
def test_a_patients_samples_are_grouped_by_default(warehouse, patients):
    frame = writers.build_frame(make_example_dataset()).with_columns(
        patient_id=pl.Series(patients.split())
    )
    warehouse.ingest(frame, name="x")
    assert column(warehouse, "group_id") == list("112233")
    warehouse.relabel("x", group="none")
    assert column(warehouse, "group_id") == [None] * 6


def test_a_run_keeps_its_labels_when_the_data_set_changes_or_goes(warehouse, staged):
    settings = {"permutations": 0}
    warehouse.run("evaluate", datasets="x", methods="knn", settings=settings, workers=1)
    before = warehouse.sql("from run_samples order by sample")
    warehouse.relabel("x", label="stage")
    with WarehouseFile(warehouse.path).open_for_writing() as connection:
        datasets.delete_dataset(connection, "x")
    assert warehouse.sql("from features").is_empty()
    assert warehouse.sql("from run_samples order by sample").equals(before)
    assert set(before["class"]) == {"normal", "tumör"}


@pytest.mark.parametrize(
    "table",
    [
        "1_at\tTP53\n0_at\tMYC\n",
        "probe,gene\n1_at,TP53\n0_at,MYC\n",
        "#ID = Probe\n#Gene Symbol = \nID\tGB_ACC\tGene Symbol\n1_at\tU1\tTP53\n0_at\tU2\tMYC\n",
        "^PLATFORM = GPL1\n!platform_table_begin\nID\tGene title\tGene symbol\n"
        "1_at\t\"p53, 5' end\tTP53\n0_at\t\tMYC\n!platform_table_end\n",
    ],
)
def test_gene_symbols_are_joined_by_feature_id(warehouse, staged, tmp_path, table):
    warehouse.annotate("x", save_file(tmp_path, "platform.txt", table))
    query = "select feature, value from feature_annotations where annotation = 'symbol'"
    assert dict(warehouse.sql(query).drop_nulls().rows()) == {"0_at": "MYC", "1_at": "TP53"}


def test_a_copy_of_the_label_among_the_features_is_pointed_out(warehouse):
    data = make_example_dataset(n_samples=12)
    frame = writers.build_frame(data).with_columns(sick=pl.Series(data.codes))
    receipt = warehouse.ingest(frame, name="x")
    assert "sick" in receipt.notes[0]
    assert receipt.details["features"] == "0_at, 1_at, 2_at, 3_at, ..., 7_at, 8_at, sick"


def test_the_advice_on_a_small_class_is_a_command_that_works(warehouse):
    data = replace(
        make_example_dataset(n_samples=8), labels=("a", "b") * 3 + ("Crohn's, mild", "-1")
    )
    command = (
        warehouse.ingest(writers.build_frame(data), name="my set").notes[0].rpartition(": ")[2]
    )
    assert run_cli(warehouse, *shlex.split(command)[1:]).returncode == 0
    assert column(warehouse, "class") == ["a", "b"] * 3 + [None] * 2


def test_the_checksum_is_that_of_earlier_releases_for_any_blocks_and_memory_order(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_CELLS", 3)
    values = np.asfortranarray([[1.5, -0.0], [-np.nan, 2], [3, 4]])
    data = Dataset(values, ("a", "b", "c"), ("f", "g"), ("x", "y", None))
    assert data.checksum == "c414f28eb0a23d7ea6199c28039b2fb86e57be8294ddbed8fcbcfd27b7bae4ed"


def test_samples_without_labels_must_be_asked_for(unwritten):
    frame = writers.build_frame(make_example_dataset()).drop("class")
    with pytest.raises(DataError, match="no evident labels"):
        unwritten.ingest(frame, name="x")
    assert not unwritten.path.exists()
    assert unwritten.ingest(frame, name="x", unlabelled=True).class_counts == {}


@pytest.mark.parametrize(
    ("classes", "positive"),
    [(("tumor", "normal"), "tumor"), (("Cancer", "control"), "Cancer"), (("-1", "1"), "1")],
)
def test_the_default_positive_class_is_no_control_whatever_the_order(classes, positive):
    for order in (classes, classes[::-1]):
        assert replace(make_example_dataset(), labels=order * 3).positive == positive


def test_the_commands_print_a_receipt_or_one_message(warehouse, tmp_path):
    path, _ = writers.write_csv(tmp_path, make_example_dataset())
    assert "normal (3), tumör (3)" in run_cli(warehouse, "ingest", path).stdout
    assert "ill (3)" in run_cli(warehouse, "relabel", "x", "--merge", "ill=tumör").stdout
    failed = run_cli(warehouse, "ingest", "absent.csv")
    assert failed.returncode == 1
    assert failed.stderr == "Error: Cannot read absent.csv: No such file or directory.\n"


def test_the_receipt_names_a_sample_without_values(warehouse):
    data = make_example_dataset()
    data.values[2] = np.nan
    assert warehouse.ingest(writers.build_frame(data), name="x").details["empty samples"] == "GSM3"

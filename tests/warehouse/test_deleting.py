import os
import resource
import subprocess
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import pytest

import microsql
from microsql.errors import SettingError, WarehouseError
from microsql.warehouse import compaction
from microsql.warehouse.own_process import list_open_handles
from tests.processes import hash_tables
from tests.support import CLI, run_cli, simulate_dataset, store

SMALL = {"methods": "knn", "settings": {"replicates": 2, "fractions": 0.5}}
AWKWARD = "o'x\"; drop table _store.runs; -- [bold]数据 %s {a}"


def test_deleting_a_run_removes_its_rows_only_and_its_id_is_never_used_again(warehouse):
    store(warehouse, "data", simulate_dataset())
    warehouse.run("roc", **SMALL)
    before = hash_tables(warehouse.path)
    warehouse.run("roc", **SMALL, seed=1)
    warehouse.delete("run", 2)
    assert hash_tables(warehouse.path) == before
    assert warehouse.run("roc", **SMALL, seed=1).run_id == 3


def test_delete_is_atomic_when_a_name_is_unknown(warehouse):
    store(warehouse, "data", simulate_dataset())
    for kind, names in [("dataset", ["data", "dta"]), ("run", ["x"]), ("table", ["data"])]:
        with pytest.raises(SettingError, match="Unknown"):
            warehouse.delete(kind, *names)
    assert len(warehouse.sql("from datasets")) == 1


def test_delete_reclaims_space_and_keeps_other_rows(warehouse):
    store(warehouse, "large", simulate_dataset(n_features=40_000))
    store(warehouse, "small", simulate_dataset())
    warehouse.sql("create table notes as select 1 as a; create view mine as from notes")
    warehouse.path.chmod(0o640)
    comments = "select count(comment) from duckdb_columns()"
    size, described = warehouse.path.stat().st_size, warehouse.sql(comments).item()
    assert warehouse.delete("dataset", "large") > 8e6
    assert warehouse.path.stat().st_size < size - 8e6
    assert warehouse.path.stat().st_mode & 0o777 == 0o640
    assert warehouse.sql("select dataset, a from datasets, mine").rows() == [("small", 1)]
    assert warehouse.sql(comments).item() == described > 0
    assert list(warehouse.path.parent.iterdir()) == [warehouse.path]


@pytest.fixture
def shrinkable(warehouse):
    store(warehouse, "small", simulate_dataset())
    store(warehouse, "large", simulate_dataset(n_features=10_000))
    warehouse.delete("dataset", "large", compact=False)
    return warehouse


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_compacting_keeps_the_owner_and_group_or_is_not_done(shrinkable, monkeypatch):
    os.chown(shrinkable.path, 1234, 5678)
    with monkeypatch.context() as as_a_colleague:
        as_a_colleague.setattr(os, "chown", Mock(side_effect=PermissionError))
        with pytest.raises(WarehouseError, match="its owner has to"):
            shrinkable.compact()
    assert list(shrinkable.path.parent.iterdir()) == [shrinkable.path]
    assert shrinkable.compact() > 0
    assert (shrinkable.path.stat().st_uid, shrinkable.path.stat().st_gid) == (1234, 5678)


def test_compacting_works_where_open_files_cannot_be_replaced(shrinkable, monkeypatch):
    def as_on_windows(action):
        def run_with_handle_check(*paths):
            assert not any(map(list_open_handles, paths))
            return action(*paths)

        return run_with_handle_check

    monkeypatch.setattr(compaction, "CAN_REPLACE_OPEN_FILES", False)
    monkeypatch.setattr(Path, "replace", as_on_windows(Path.replace))
    monkeypatch.setattr(Path, "unlink", as_on_windows(Path.unlink))
    assert shrinkable.compact() > 0
    assert shrinkable.datasets()["dataset"].to_list() == ["small"]


def test_compaction_on_full_disk_leaves_warehouse_unchanged(warehouse):
    store(warehouse, "data", simulate_dataset())
    before = hash_tables(warehouse.path)
    result = subprocess.run(
        [*CLI, "compact", "--db", warehouse.path],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000)),
        capture_output=True,
        text=True,
    )
    assert "The disk is full" in result.stderr
    assert hash_tables(warehouse.path) == before
    assert list(warehouse.path.parent.iterdir()) == [warehouse.path]


def test_special_characters_are_escaped_in_paths_sql_and_terminal(tmp_path):
    warehouse = microsql.open(tmp_path / AWKWARD / f"{AWKWARD}?*.duckdb")
    plain = simulate_dataset()
    labels = tuple(label + AWKWARD for label in plain.labels)
    store(warehouse, AWKWARD, replace(plain, labels=labels))
    warehouse.run("roc", datasets=AWKWARD, **SMALL)
    assert run_cli(warehouse, "delete", "dataset", AWKWARD).stderr.startswith(
        f"Deleted dataset {AWKWARD}. Freed"
    )
    assert warehouse.sql("from datasets").is_empty()
    assert warehouse.sql("select distinct dataset from roc_cells").item() == AWKWARD
    assert set(warehouse.sql("from run_samples")["class"]) == set(labels)

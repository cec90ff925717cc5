import pickle
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import duckdb
import polars as pl
import pytest

import microsql
from microsql.errors import WarehouseError
from microsql.warehouse.connections import WarehouseBusyError
from microsql.warehouse.file import WarehouseFile
from tests.processes import open_in_other_process, send_command
from tests.support import simulate_dataset, store


@pytest.fixture
def warehouse(unwritten):
    return unwritten


def read_files(directory):
    return {path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in directory.iterdir()}


def write_duckdb_file(path, statement):
    with duckdb.connect(path) as connection:
        connection.execute(statement).fetchall()


def write_sqlite_file(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("create table t (a)")


def write_newer_warehouse(path):
    microsql.open(path).sql("update _store.format set version = 99")


def cut_warehouse(path):
    store(microsql.open(path), "data", simulate_dataset())
    path.write_bytes(path.read_bytes()[:20_000])


def write_corrupt_warehouse(path):
    store(microsql.open(path), "data", simulate_dataset())
    whole = path.read_bytes()
    path.write_bytes(whole[:12_288] + whole[12_288:][::-1])


@pytest.mark.parametrize(
    ("name", "make", "message"),
    [
        ("a.csv", lambda path: path.write_text("a,b\n1,2\n"), "not a microsql warehouse"),
        ("a.parquet", pl.DataFrame({"a": [1]}).write_parquet, "not a microsql warehouse"),
        ("a.db", write_sqlite_file, "not a microsql warehouse"),
        (
            "table.db",
            lambda path: write_duckdb_file(path, "create table t (a int)"),
            "not a microsql",
        ),
        (
            "view.db",
            lambda path: write_duckdb_file(path, "create view v as select 1"),
            "not a microsql",
        ),
        ("newer.duckdb", write_newer_warehouse, "format 99.*Upgrade"),
        ("cut.duckdb", cut_warehouse, "damaged"),
        ("scrambled.duckdb", write_corrupt_warehouse, "damaged"),
    ],
)
def test_foreign_or_newer_file_is_rejected_unmodified(tmp_path, name, make, message):
    make(tmp_path / name)
    before = read_files(tmp_path)
    for query in ("from runs", "create table mine (a int)"):
        with pytest.raises(WarehouseError, match=message):
            microsql.open(tmp_path / name).sql(query)
    assert read_files(tmp_path) == before


def test_wal_of_foreign_database_is_not_replayed(tmp_path):
    write_duckdb_file(tmp_path / "a.db", "create table t (a int)")
    with open_in_other_process(tmp_path / "a.db") as holder:
        send_command(holder, "insert into t values (1)")
    before = read_files(tmp_path)
    assert "a.db.wal" in before
    with pytest.raises(WarehouseError, match="not a microsql"):
        store(microsql.open(tmp_path / "a.db"), "data", simulate_dataset())
    assert read_files(tmp_path) == before


def test_stale_wal_is_ignored_after_database_is_deleted(warehouse):
    store(warehouse, "old", simulate_dataset())
    with open_in_other_process(warehouse.path) as holder:
        send_command(holder, "delete from _store.samples")
    warehouse.path.unlink()
    warehouse.sql("create table mine (a int)")
    store(warehouse, "new", simulate_dataset())
    assert warehouse.sql("select dataset, n_samples from datasets").rows() == [("new", 30)]


def test_neither_reading_nor_a_failed_first_write_leaves_a_file(warehouse, tmp_path):
    assert warehouse.runs().is_empty()
    with pytest.raises(WarehouseError, match="nowhere"):
        warehouse.sql("create table mine as from nowhere")
    assert not read_files(tmp_path)


def test_failed_write_changes_nothing(warehouse):
    store(warehouse, "data", simulate_dataset())
    with pytest.raises(WarehouseError, match="nowhere"):
        warehouse.sql("delete from _store.datasets; from nowhere")
    assert len(warehouse.sql("from datasets")) == 1


@pytest.mark.parametrize(
    "make", [lambda path: path.touch(), lambda path: write_duckdb_file(path, "select 1")]
)
def test_empty_file_or_database_becomes_a_warehouse(warehouse, make):
    make(warehouse.path)
    assert warehouse.runs().is_empty()
    store(warehouse, "data", simulate_dataset())
    assert len(warehouse.sql("from datasets")) == 1


def test_lock_holder_is_named_and_awaited(warehouse):
    store(warehouse, "data", simulate_dataset())
    with open_in_other_process(warehouse.path) as holder:
        with (
            pytest.raises(WarehouseError, match=rf"locked by .*\(PID {holder.pid}\)"),
            WarehouseFile(warehouse.path).open_for_reading(timeout_seconds=0),
        ):
            pass
        threading.Timer(0.3, holder.kill).start()
        assert len(warehouse.sql("from datasets")) == 1


def test_idle_warehouse_object_holds_no_lock(warehouse):
    store(warehouse, "data", simulate_dataset())
    with WarehouseFile(warehouse.path).open_for_writing():
        pass
    warehouse.sql("from datasets")
    with open_in_other_process(warehouse.path) as holder:
        assert send_command(holder, "select dataset from datasets") == "[('data',)]"


def test_queries_that_only_read_share_the_file_with_a_reader(warehouse, tmp_path):
    store(warehouse, "data", simulate_dataset())
    with open_in_other_process(warehouse.path, read_only=True):
        warehouse.sql(f"copy (from samples) to '{tmp_path}/samples.csv'")
        pivoted = warehouse.sql("pivot samples on class using count(*) group by dataset")
    assert len(pl.read_csv(tmp_path / "samples.csv")) == 30
    assert pivoted.rows() == [("data", 15, 15)]


@pytest.mark.parametrize("read_only", [True, False])
def test_connection_of_the_same_process_is_named_and_keeps_its_lock(warehouse, read_only):
    store(warehouse, "data", simulate_dataset())
    file = WarehouseFile(warehouse.path)
    with duckdb.connect(warehouse.path, read_only=read_only):
        for use in (
            [file.open_for_writing] if read_only else [file.open_for_writing, file.open_for_reading]
        ):
            with pytest.raises(WarehouseError, match="of this process"), use(timeout_seconds=0):
                pass
        if read_only:
            assert len(warehouse.datasets()) == 1
        assert not can_lock_from_other_process(warehouse.path)
    assert can_lock_from_other_process(warehouse.path)
    warehouse.sql("create table mine (a int)")


def can_lock_from_other_process(path):
    program = (
        "import fcntl, sys; fcntl.lockf(open(sys.argv[1], 'r+'), fcntl.LOCK_EX | fcntl.LOCK_NB)"
    )
    return not subprocess.run([sys.executable, "-c", program, path], capture_output=True).returncode


def test_stale_wal_beside_restored_copy_gives_recovery_steps(warehouse):
    store(warehouse, "data", simulate_dataset())
    backup = warehouse.path.read_bytes()
    warehouse.sql("create table mine (a int)")
    with open_in_other_process(warehouse.path) as holder:
        send_command(holder, "insert into mine values (1)")
    warehouse.path.write_bytes(backup)
    with pytest.raises(WarehouseError, match=r"Move the \.wal file elsewhere"):
        warehouse.datasets()
    WarehouseFile(warehouse.path).get_sibling_path("wal").unlink()
    assert len(warehouse.datasets()) == 1


def test_busy_error_is_picklable(tmp_path):
    error = WarehouseBusyError(tmp_path, "a shell")
    assert str(pickle.loads(pickle.dumps(error))) == str(error)


def test_directory_path_is_rejected(tmp_path):
    with pytest.raises(WarehouseError, match="not a microsql warehouse"):
        microsql.open(tmp_path).sql("create table mine (a int)")

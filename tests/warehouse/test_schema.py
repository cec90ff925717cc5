"""The migration machinery, tried on a made-up next release."""

import shutil

import pytest

from microsql.errors import WarehouseError
from microsql.warehouse import schema, sql_files
from tests.processes import hash_tables, open_in_other_process
from tests.support import simulate_dataset, store

VIEW = "-- A view.\n-- a: A number.\ncreate or replace view {name} as select {value} as a;"


@pytest.fixture
def warehouse(unwritten):
    return unwritten


@pytest.fixture
def release(warehouse, tmp_path, monkeypatch):
    """Called with SQL files to add, or to remove with None, it makes them the running release."""
    store(warehouse, "data", simulate_dataset())
    root = shutil.copytree(sql_files.SQL_ROOT, tmp_path / "sql")
    monkeypatch.setattr(sql_files, "SQL_ROOT", root)

    def replace_sql_files(files, format_step=0):
        for name, text in files.items():
            (root / name).parent.mkdir(exist_ok=True)
            (root / name).write_text(text) if text else (root / name).unlink()
        monkeypatch.setattr(schema, "FORMAT_VERSION", schema.FORMAT_VERSION + format_step)
        sql_files.read_directory.cache_clear()

    yield replace_sql_files
    sql_files.read_directory.cache_clear()


def get_next_migration_path(name):
    return f"migrations/{schema.FORMAT_VERSION + 1:03}/{name}.sql"


def test_older_format_is_migrated_with_its_rows(warehouse, release):
    add = "alter table _store.samples add column weight double default 1"
    release({get_next_migration_path("weights"): add}, format_step=1)
    assert warehouse.sql("select sum(weight) from _store.samples").item() == 30
    assert warehouse.sql("select version from _store.format").item() == schema.FORMAT_VERSION
    assert warehouse.sql("select n_samples from datasets").item() == 30


def test_migration_that_fails_changes_nothing(warehouse, release):
    before = hash_tables(warehouse.path)
    steps = {
        get_next_migration_path("a"): "delete from _store.samples",
        get_next_migration_path("b"): "from nowhere",
    }
    release(steps, format_step=1)
    with pytest.raises(WarehouseError, match="nowhere"):
        warehouse.runs()
    assert hash_tables(warehouse.path) == before


def test_views_and_macros_follow_the_release_and_the_users_own_survive(warehouse, release):
    warehouse.sql(
        "create table notes as select 1 as a; create view mine as from samples;"
        "create macro twice(x) as 2 * x"
    )
    macro = "create or replace macro retired_macro(x) as x;"
    view = VIEW.format(name="retired", value=1)
    release({"views/retired.sql": view, "macros/retired_macro.sql": macro})
    assert warehouse.sql("select retired_macro(a) from retired").item() == 1
    release({"views/retired.sql": VIEW.format(name="retired", value=2)})
    assert warehouse.sql("from retired").item() == 2
    release({"views/retired.sql": None, "macros/retired_macro.sql": None})
    for query in ("from retired", "select retired_macro(1)"):
        with pytest.raises(WarehouseError, match="does not exist"):
            warehouse.sql(query)
    assert warehouse.sql("select twice(count(*)) from mine, notes").item() == 60


@pytest.mark.parametrize("kind", ["table", "view"])
def test_users_relation_is_renamed_when_a_release_takes_its_name(warehouse, release, kind, caplog):
    warehouse.sql(f"create {kind} Wanted as select 1 as a; create table wanted_1 (a int)")
    release({"views/wanted.sql": VIEW.format(name="wanted", value=2)})
    assert warehouse.sql("select wanted.a, wanted_2.a as own from wanted, wanted_2").rows() == [
        (2, 1)
    ]
    assert f"your {kind} is now named wanted_2" in caplog.text


def test_users_macro_is_printed_when_a_release_takes_its_name(warehouse, release, caplog):
    warehouse.sql("create macro wanted(x) as x + 41")
    release({"macros/wanted.sql": "create or replace macro wanted(x) as x;"})
    assert warehouse.sql("select wanted(1)").item() == 1
    assert "x + 41" in caplog.text


def test_dropped_view_is_recreated(warehouse):
    store(warehouse, "data", simulate_dataset())
    warehouse.sql("drop view samples")
    assert len(warehouse.sql("from samples")) == 30


def test_file_that_cannot_be_written_is_read_with_the_new_views(warehouse, release):
    release({"views/added.sql": VIEW.format(name="added", value=5)})
    before = hash_tables(warehouse.path)
    with open_in_other_process(warehouse.path, read_only=True):
        assert warehouse.sql("select a, n_samples from added, datasets").rows() == [(5, 30)]
    assert hash_tables(warehouse.path) == before

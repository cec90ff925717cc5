import subprocess
import sys

import pandas as pd
import polars as pl
import pytest

import microsql
from microsql.errors import SettingError, WarehouseError
from tests.support import ROOT, build_empty_warehouse, simulate_dataset, store


def test_statements_that_write_are_kept(warehouse, tmp_path):
    (tmp_path / "rows.csv").write_text("a\n2\n")
    warehouse.sql("create table mine as select ? as a", [1])
    warehouse.sql(f"copy mine from '{tmp_path}/rows.csv'")
    warehouse.sql("begin; insert into mine values (3); commit")
    warehouse.sql("begin; insert into mine values (4); rollback")
    warehouse.sql("checkpoint")
    assert warehouse.sql("from mine order by a")["a"].to_list() == [1, 2, 3]


def test_repeated_names_and_types_that_polars_lacks_still_give_a_frame(warehouse):
    frame = warehouse.sql('select 1 as a, 2 as a, interval 90 second as "b""", union_value(u := 3)')
    assert frame.rows() == [(1, 2, "00:01:30", "3")]
    assert frame.columns[:3] == ["a", "a_1", 'b"']


@pytest.mark.parametrize(
    ("query", "message"),
    [
        (" -- nothing", "The query is empty"),
        ("selec 1", "^Parser Error"),
        ("from query", "^Catalog Error"),
        ("from 'absent.csv'", "^IO Error"),
        ("select error('late') from range(3)", "^Invalid Input Error: late"),
    ],
)
def test_query_error_keeps_duckdb_message(warehouse, query, message):
    with pytest.raises(WarehouseError, match=message):
        warehouse.sql(query)


def test_query_that_outgrows_memory_spills_to_disk(warehouse):
    table = "create temp table numbers as select random() as x from range(6_000_000)"
    query = f"set memory_limit = '30MB'; set threads = 1; {table}; select count(x) from numbers"
    assert warehouse.sql(query).item() == 6_000_000


JUPYTER_WITHOUT_WIDGETS = """
import sys, types
sys.modules["IPython"] = ipython = types.ModuleType("IPython")
ipython.get_ipython = lambda: types.SimpleNamespace(config={"IPKernelApp": {}})
sys.modules["ipywidgets"] = None
"""


@pytest.mark.parametrize("setup", ["", JUPYTER_WITHOUT_WIDGETS], ids=["plain", "jupyter"])
def test_duckdb_draws_no_progress_bar_in_an_interactive_python(warehouse, setup):
    setting = "select current_setting('enable_progress_bar')"
    script = f"import microsql, sys; print(microsql.open(sys.argv[1]).sql({setting!r}).item())"
    command = [sys.executable, "-c", setup + script, warehouse.path]
    assert subprocess.check_output(command, cwd=ROOT, text=True) == "False\n"


def test_session_state_does_not_persist_between_queries(warehouse):
    threads = "select current_setting('threads')"
    before = warehouse.sql(threads).item()
    warehouse.sql(f"set threads = {before + 1}")
    assert warehouse.sql(threads).item() == before
    warehouse.sql("from enable_logging()")
    assert not warehouse.sql("select current_setting('enable_logging')").item()
    for _ in range(2):
        assert warehouse.sql("select score_auc([0.0, 1.0], [false, true])").item() == 1


@pytest.mark.parametrize("name", ["memory", "temp", 'it\'s "so"'])
def test_query_reads_the_file_whatever_its_name(tmp_path, name):
    path = tmp_path / f"{name}.duckdb"
    path.write_bytes(build_empty_warehouse())
    assert microsql.open(path).runs().is_empty()


def test_saved_views_and_macros_can_call_udfs(warehouse):
    store(warehouse, "data", simulate_dataset())
    warehouse.sql(
        "create macro area(x) as score_auc(x, [false, true]);"
        'create view "My areas" as select area([0.0, 1.0]) as a;'
        'create view outermost as from "My areas"'
    )
    assert warehouse.sql("from OUTERMOST").item() == 1


@pytest.mark.parametrize("kind", [pl.DataFrame, pd.DataFrame])
def test_query_joins_the_users_frame(warehouse, kind):
    store(warehouse, "data", simulate_dataset())
    ages = kind({"sample": ["s0", "s29"], "age": [40, 70]})
    query = "select class, age from samples join ages using (sample) where age > ?"
    assert warehouse.sql(query, [50], ages=ages).rows() == [("c1", 70)]
    warehouse.sql("create table kept as from ages", ages=ages)
    assert warehouse.sql("select sum(age) from kept").item() == 110
    with pytest.raises(SettingError, match="Rename the frame"):
        warehouse.sql("from samples", samples=ages)


def test_sql_batches_yields_every_row_and_rejects_interleaved_queries(warehouse):
    sizes = []
    for batch in warehouse.sql_batches("from range(70_000)"):
        sizes.append(len(batch))
        with pytest.raises(WarehouseError, match="Finish or close"):
            warehouse.runs()
    assert len(sizes) > 1
    assert sum(sizes) == 70_000
    assert warehouse.runs().is_empty()

"""A view filtered to one run must not slow down as other runs are stored."""

import json

from microsql.warehouse.file import WarehouseFile
from tests.support import build_empty_warehouse

BY_RUN = "select table_name from duckdb_columns() where column_name = 'run_id' and schema_name = ?"


def iter_unfiltered_scans(steps):
    for step in steps:
        details = step["extra_info"]
        if "Table" in details and "run_id" not in str(details.get("Filters")):
            yield details["Table"].rpartition(".")[2]
        yield from iter_unfiltered_scans(step["children"])


def test_filter_on_the_run_reaches_the_stored_rows(warehouse):
    warehouse.path.write_bytes(build_empty_warehouse())
    found = {}
    with WarehouseFile(warehouse.path).open_for_reading() as connection:
        # Else the scans of empty tables would be left out of the plans.
        connection.execute("set disabled_optimizers = 'statistics_propagation'").fetchall()
        for (view,) in connection.execute(BY_RUN, ["main"]).fetchall():
            explain = f"explain (format json) from {view} where run_id = 1"
            [(_, plan)] = connection.execute(explain).fetchall()
            if tables := set(iter_unfiltered_scans(json.loads(plan))) - {"runs", "tasks"}:
                found[view] = tables
    # That view looks for the other runs that match.
    assert found == {"selection_bias": {"run_datasets", "roc_cells"}}

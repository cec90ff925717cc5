import numpy as np
import polars as pl
import pytest

from microsql.errors import DataError


def table(**columns):
    genes = np.random.default_rng(0).normal(size=(12, 25))
    facts = {"sample": [f"s{i}" for i in range(12)], "class": ["a", "b"] * 6, **columns}
    return pl.DataFrame(facts).hstack(pl.DataFrame(genes, [f"G{j}" for j in range(25)]))


def batches(warehouse):
    return warehouse.sql("select batch from samples order by position")["batch"].to_list()


@pytest.mark.parametrize(("name", "taken"), [("Plate_ID", True), ("template", False)])
def test_a_column_that_is_called_the_batch_is_taken(warehouse, name, taken):
    receipt = warehouse.ingest(table(**{name: [1, 2, 3] * 4}), name="d")
    assert receipt.n_features == 25
    assert batches(warehouse) == (["1", "2", "3"] * 4 if taken else [None] * 12)


def test_the_batch_can_be_named_changed_and_removed(warehouse):
    site = ["x", "y", None] * 4
    warehouse.ingest(table(batch=[1, 2] * 6, site=site), name="d", batch="none")
    assert batches(warehouse) == [None] * 12
    assert warehouse.relabel("d", batch="site").outcome == "updated"
    assert batches(warehouse) == ["x", "y", "not given"] * 4
    warehouse.relabel("d", positive="a")
    assert batches(warehouse)[0] == "x"
    with pytest.raises(DataError, match="not batches"):
        warehouse.relabel("d", batch="sample")
    warehouse.relabel("d", batch="none")
    assert batches(warehouse) == [None] * 12

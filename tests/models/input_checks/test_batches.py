"""A stored model removes the effect of the batch that a sample is truly from."""

import numpy as np
import polars as pl
import pytest

import microsql
from tests.support import build_empty_warehouse, get_values, list_codes

GENES = [f"G{j}" for j in range(300)]
FROM_SQL = """
    select sample, unnest(predict('m', list(feature), list(value)))
    from expression where dataset = 'new' group by sample
"""


def cohort(seed, names, effect=0.7):
    """The batches also differ in the genes that tell the class."""
    rng, y, batches = np.random.default_rng(seed), np.arange(60) % 2, np.arange(60) // 30
    shift = np.random.default_rng(0).normal(0, effect, 300)
    shift[:8] = effect
    x = np.linspace(5, 11, 300) + rng.normal(0, 0.5, (60, 300)) + np.outer(batches - 0.5, shift)
    x[:, :8] += 0.8 * y[:, None]
    columns = {"class": np.array(["a", "b"])[y], "batch": np.array(names)[batches]}
    return pl.DataFrame(x, GENES).with_columns(**columns)


@pytest.fixture
def home(tmp_path):
    (tmp_path / "test.duckdb").write_bytes(build_empty_warehouse())
    return microsql.open(tmp_path / "test.duckdb")


def test_distinct_batches_are_assigned_by_their_values_whatever_their_names(home):
    home.ingest(cohort(1, ["1", "2"]), name="old")
    home.train("old", name="m")
    home.ingest(cohort(2, ["1", "2"]), name="new")
    result = home.predict("m", dataset="new")
    rows = result.samples
    assert (rows["predicted"] == rows["class"]).mean() > 0.9
    assert rows["batch"].to_list() == [1] * 30 + [2] * 30
    assert "unknown_batch" not in list_codes(result)
    from_sql = home.sql(FROM_SQL).sort("sample")
    assert from_sql["predicted", "batch"].equals(rows["predicted", "batch"])
    assert home.predict("m", cohort(2, ["2", "1"])).samples.equals(rows)

    reused = home.predict("m", cohort(2, ["1", "2"], effect=0))
    assert (reused.samples["predicted"] == reused.samples["class"]).mean() > 0.9
    assert reused.samples["batch"].null_count() == 60
    assert get_values(reused, "unknown_batch")["count"] == reused.samples["predicted"].count() > 54


@pytest.mark.parametrize("portable", [False, True])
def test_reused_batch_names_change_no_prediction(home, portable):
    home.ingest(cohort(1, ["1", "2"], effect=0.02), name="old")
    home.train("old", name="m", portable=portable)
    same, other = (
        home.predict("m", cohort(2, names, 0.02)).samples for names in (["1", "2"], ["x", "y"])
    )
    assert same.equals(other)


def test_export_says_that_a_batch_of_one_is_a_samples_values(home, tmp_path, caplog):
    batches = pl.Series(["lone"] + ["1"] * 29 + ["2"] * 30)
    home.ingest(cohort(1, ["1", "2"]).with_columns(batch=batches), name="old")
    home.train("old", name="m")
    home.export_model("m", tmp_path / "m.model")
    assert "a batch has one sample" in caplog.text
    assert home.import_model(tmp_path / "m.model").outcome == "unchanged"

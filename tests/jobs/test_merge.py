import duckdb
import numpy as np
import polars as pl
import pytest

from microsql.errors import DataError
from tests.processes import ROOT


def ingest_cohort(warehouse, name, seed, column="time", factor=1.0, **options):
    rng = np.random.default_rng(seed)
    genes = pl.DataFrame(rng.normal(8, 1, (20, 40)), [f"{j}_at" for j in range(40)], orient="row")
    ids = [f"{name}x{row}" for row in range(20)]
    sheet = {"sample": ids, column: factor * np.arange(6.0, 126, 6), "dead": np.arange(20) % 2}
    sheet |= {"source": ["blood"] * 20}
    values = genes.insert_column(0, pl.Series("sample", ids))
    warehouse.ingest(values, name=name, labels=pl.DataFrame(sheet), **options)


def load_merged(warehouse):
    from microsql.warehouse.datasets import load_dataset

    with warehouse._file.open_for_reading() as connection:
        return load_dataset(connection, "merged")


@pytest.mark.parametrize("horizon", [None, 60])
def test_follow_up_is_merged_in_the_first_unit(warehouse, horizon):
    follow_up = {"event": "dead", "time": "time"}
    ingest_cohort(warehouse, "a", 0, time_unit="months", horizon=horizon, **follow_up)
    years = horizon and horizon / 12
    ingest_cohort(warehouse, "b", 1, factor=1 / 12, time_unit="years", horizon=years, **follow_up)
    warehouse.merge("a", "b", name="merged")
    merged = load_merged(warehouse)
    time = merged.outcome.select_kind({"survival"}).time
    assert time[20:] == pytest.approx(time[:20])
    assert merged.labels[20:] == merged.labels[:20]
    assert merged.cohorts == ("a",) * 20 + ("b",) * 20
    assert set(merged.sample_annotations["original source"]) == {"blood"}


def test_different_horizons_are_never_merged(warehouse):
    ingest_cohort(warehouse, "a", 0, time="time", event="dead", horizon=60)
    ingest_cohort(warehouse, "b", 1, time="time", event="dead", horizon=24)
    pairs = ["event by 60=event by 24", "no event by 60=no event by 24"]
    with pytest.raises(DataError, match="horizons"):
        warehouse.merge("a", "b", name="merged", same_class=pairs)


def test_targets_are_merged_and_shared_patients_grouped(warehouse):
    ingest_cohort(warehouse, "a", 0, column="age", target="age")
    ingest_cohort(warehouse, "b", 0, column="years", target="years")
    warehouse.merge("a", "b", name="merged")
    merged = load_merged(warehouse)
    assert merged.outcome.values.tolist() == 2 * list(range(6, 126, 6))
    assert merged.groups == 2 * merged.samples[:20]


def test_gene_symbols_are_kept(warehouse):
    symbols = pl.DataFrame({"id": [f"{j}_at" for j in range(40)]}).with_columns(
        symbol="S" + pl.first()
    )
    for seed, name in enumerate("ab"):
        ingest_cohort(warehouse, name, seed, label="dead")
        warehouse.annotate(name, symbols)
    warehouse.merge("a", "b", name="merged")
    assert load_merged(warehouse).genes.symbols == symbols["symbol"].to_list()


def test_the_migration_gives_cohorts_to_merged_data_sets_only():
    connection = duckdb.connect()
    connection.execute("""
        create schema _store;
        create table _store.datasets as from (values ('a'), ('merged'), ('sites')) t(dataset);
        create table _store.samples as select *, null::varchar as cohort from (values
            ('merged', 0, 'a:part=1/plate1'), ('merged', 1, 'b'),
            ('sites', 0, 'Leeds'), ('sites', 1, 'York'), ('a', 0, null)
        ) t(dataset, position, batch);
        create table _store.annotations as select *, 'sample' as axis, 'source' as annotation
        from (values
            ('merged', 0, 'a:part=1'), ('merged', 1, 'b'),
            ('sites', 0, 'Leeds'), ('sites', 1, 'York'), ('a', 0, 'a')
        ) t(dataset, position, value)
    """)
    connection.execute((ROOT / "sql/migrations/003/outcomes_merged_cohorts.sql").read_text())
    cohorts = connection.sql("select cohort from _store.samples order by dataset, position")
    assert [cohort for (cohort,) in cohorts.fetchall()] == [None, "a:part=1", "b", None, None]

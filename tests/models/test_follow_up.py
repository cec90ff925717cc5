import polars as pl
import pytest
from numpy.testing import assert_allclose
from statsmodels.duration.survfunc import SurvfuncRight

from microsql.warehouse.datasets import load_dataset
from microsql.warehouse.file import WarehouseFile
from tests.clinical_support import FOLLOW_UP, simulate_patients


def test_cox_learns_from_the_censored_and_gives_the_risk_of_all_patients(warehouse, tmp_path):
    everyone = simulate_patients(300)
    # Every other patient is followed for half a year at most, which hides few events.
    is_cut = (pl.int_range(pl.len()) % 2 == 0) & (pl.col("months") > 6)
    frame = everyone.with_columns(
        months=pl.when(is_cut).then(6).otherwise("months"),
        status=pl.when(is_cut).then(pl.lit("0:LIVING")).otherwise("status"),
    )
    warehouse.ingest(frame, name="d", **FOLLOW_UP)
    receipt = warehouse.train("d", name="m", method="cox", sensitivity=0.9)
    assert receipt.details["trained on"].startswith("d, 300 samples, ")
    warehouse.export_model("m", tmp_path / "m.model", with_samples=True)
    warehouse.import_model(tmp_path / "m.model", name="copy")
    found = warehouse.predict("copy", dataset="d")
    assert len(found.seen) == 300
    calls = found.samples
    curve = SurvfuncRight(frame["months"], frame["status"] == "1:DECEASED")
    share = 1 - curve.surv_prob[curve.surv_times <= 24][-1]
    assert (calls["class"] == "event by 24").mean() > share + 0.1
    assert calls["p_event by 24"].mean() == pytest.approx(share, abs=0.05)
    assert (calls["risk_group"] == "high").mean() == pytest.approx(0.5, abs=0.1)
    events = calls.filter(pl.col("class") == "event by 24")
    assert (events["predicted"] == "event by 24").mean() == pytest.approx(0.9, abs=0.05)


def test_merged_cohorts_keep_their_follow_up_however_each_codes_it(warehouse):
    first, second = simulate_patients(30, 100), simulate_patients(30, 100, seed=2)
    recoded = second.with_columns(fate=pl.col("status").str.head(1).cast(int) + 1).drop("status")
    warehouse.ingest(first, name="a", **FOLLOW_UP)
    warehouse.ingest(recoded, name="b", **FOLLOW_UP | {"event": "fate=2"})
    warehouse.merge("a", "b", name="both")
    with WarehouseFile(warehouse.path).open_for_reading() as connection:
        samples = load_dataset(connection, "both").design
    everyone = pl.concat([first, second])
    assert_allclose(samples.outcome.survival.time, everyone["months"])
    assert_allclose(samples.outcome.survival.event, everyone["status"] == "1:DECEASED")

"""`train`, `predict` and `recalibrate` for survival and continuous outcomes."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import root_mean_squared_error
from statsmodels.duration.survfunc import SurvfuncRight

import microsql
from microsql.errors import DataError, SettingError
from tests.support import build_empty_warehouse

GENES = [f"G{j}" for j in range(60)]
SURVIVAL = {"time": "months", "event": "dead"}


def simulate(count, seed, offset=0.0):
    """`offset` is this lab's, in the response and in the log hazard."""
    rng = np.random.default_rng(seed)
    severity, x = rng.normal(size=count), np.linspace(5, 10, 60) + rng.normal(size=(count, 60))
    x[:, ::10] += 1.5 * severity[:, None] * np.resize([1, -1], 6)
    death, last_seen = rng.exponential(30 * np.exp(-severity - offset)), rng.uniform(10, 100, count)
    outcomes = {
        "sample": [f"s{seed}-{row}" for row in range(count)],
        "response": 20 + 4 * (severity + offset) + rng.normal(size=count),
        "months": np.minimum(death, last_seen),
        "dead": (death <= last_seen).astype(int),
    }
    return pl.DataFrame(outcomes).hstack(pl.DataFrame(x, GENES))


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    path = tmp_path_factory.mktemp("outcomes") / "test.duckdb"
    path.write_bytes(build_empty_warehouse())
    warehouse = microsql.open(path)
    for name, frame in {"old": simulate(150, 0), "new": simulate(400, 1)}.items():
        warehouse.ingest(frame.drop("months", "dead"), name=f"{name}_response", target="response")
        warehouse.ingest(frame.drop("response"), name=f"{name}_survival", **SURVIVAL)
    warehouse.train("old_response", name="response")
    warehouse.train("old_survival", name="survival", survival_time=24)
    return warehouse


def compute_coverage(rows):
    return rows["observed"].is_between(rows["predicted_low"], rows["predicted_high"]).mean()


def estimate_survival(frame, time):
    curve = SurvfuncRight(frame["months"], frame["dead"])
    return curve.surv_prob[curve.surv_times <= time][-1]


def test_a_continuous_model_covers_nine_in_ten_and_stores_its_r2(home):
    result = home.predict("response", dataset="new_response")
    rows = result.samples.filter(status="ok")
    assert compute_coverage(rows) == pytest.approx(0.9, abs=0.06)
    metrics = dict(result.metrics["measure", "estimate"].rows())
    assert metrics["RMSE"] == pytest.approx(
        root_mean_squared_error(rows["observed"], rows["predicted"])
    )
    stored = home.sql("select r2 from cohort_validation where run_id = ?", [result.run_id]).item()
    assert stored == pytest.approx(metrics["R2"])
    assert stored > 0.7


def test_a_survival_model_matches_kaplan_meier_and_stores_its_c_index(home):
    result = home.predict("survival", dataset="new_survival")
    rows = result.samples
    fitted = home.predict("survival", dataset="old_survival").samples["survival_probability"]
    assert fitted.mean() == pytest.approx(estimate_survival(simulate(150, 0), 24), abs=0.04)
    assert (rows["risk_group"] == "high").equals(rows["risk"] > 0, check_names=False)
    stored = home.sql(
        "select c_index from cohort_validation where run_id = ?", [result.run_id]
    ).item()
    assert stored == result.metrics.filter(measure="C-index")["estimate"].item() > 0.65


@pytest.mark.parametrize("model", ["response", "survival"])
def test_the_formulas_in_model_outputs_give_the_other_columns(home, model):
    rows = home.predict(model, simulate(5, 2)["sample", *GENES]).samples
    outputs = home.sql("select output, formula from model_outputs where model = ?", [model]).rows()
    assert outputs
    for output, formula in outputs:
        assert_allclose(rows.sql(f"select {formula} from self").to_series(), rows[output])


def test_recalibration_removes_a_labs_offset(home):
    local, later = simulate(60, 3, offset=1), simulate(400, 4, offset=1)
    receipt = home.recalibrate("response", local, target="response", name="local_response")
    assert {"intercept", "slope"} <= receipt.details.keys()
    before, after = (
        home.predict(name, later, target="response").samples
        for name in ("response", "local_response")
    )
    assert compute_coverage(before) < 0.5
    assert compute_coverage(after) == pytest.approx(0.9, abs=0.08)

    home.recalibrate("survival", local, name="local_survival", **SURVIVAL)
    errors = [
        abs(
            home.predict(name, later).samples["survival_probability"].mean()
            - estimate_survival(later, 24)
        )
        for name in ("survival", "local_survival")
    ]
    assert errors[1] < 0.1 < errors[0]


@pytest.mark.parametrize("factor", [1e-3, 1e3])
def test_recalibration_follows_a_target_in_another_unit(home, factor):
    local, later = (
        simulate(count, seed).with_columns(pl.col("response") * factor)
        for count, seed in ((40, 3), (200, 4))
    )
    home.recalibrate("response", local, target="response", name="scaled", replace=True)
    metrics = home.predict("scaled", later, target="response").metrics
    assert metrics.filter(measure="R2")["estimate"].item() > 0.7


@pytest.mark.parametrize(
    ("factor", "message"),
    [(30, "units of time may differ"), (1 / 12, r"followed to it without one \(found 0\)")],
)
def test_recalibration_refuses_follow_up_in_an_unstated_other_unit(home, factor, message):
    local = simulate(200, 3).with_columns(time=pl.col("months") * factor).drop("months")
    with pytest.raises(DataError, match=message):
        home.recalibrate("survival", local, name="never", time="time", event="dead")


def test_predict_gives_the_brier_score_at_the_models_survival_time(home):
    reference = pytest.importorskip("sksurv.metrics")
    result = home.predict("survival", dataset="new_survival")
    rows = simulate(400, 1).join(result.samples.filter(status="ok"), "sample")
    outcome = np.rec.fromarrays([rows["dead"] == 1, rows["months"]])
    expected = reference.brier_score(outcome, outcome, rows["survival_probability"], 24)[1].item()
    brier = result.metrics.filter(measure="Brier score").row(0, named=True)
    assert brier["estimate"] == pytest.approx(expected)
    assert brier["high"] < brier["baseline"]


@pytest.mark.parametrize(
    ("model", "count", "options"),
    [("survival", 20, SURVIVAL), ("response", 1, {"target": "response"})],
)
def test_samples_that_give_no_metric_are_still_predicted(home, model, count, options):
    result = home.predict(model, simulate(count, 6).with_columns(dead=0), **options)
    assert len(result.samples) == count
    assert result.metrics is None


def test_a_cox_model_of_a_horizon_is_recalibrated_on_follow_up(home):
    home.ingest(simulate(100, 0).drop("response"), name="horizon", horizon=24, **SURVIVAL)
    home.train("horizon", name="cox", method="cox")
    home.recalibrate("cox", simulate(80, 3, offset=1), name="local_cox", **SURVIVAL)
    later = simulate(400, 4, offset=1)
    predicted = (
        home.predict("local_cox", later["sample", *GENES]).samples["p_no event by 24"].mean()
    )
    assert predicted == pytest.approx(estimate_survival(later, 24), abs=0.1)


@pytest.mark.parametrize(("model", "column"), [("response", "predicted"), ("survival", "risk")])
def test_contributions_sum_to_the_prediction(home, model, column):
    result = home.predict(model, simulate(6, 5)["sample", *GENES], explain=3)
    sums = result.contributions.group_by("sample", maintain_order=True).agg(
        pl.col("contribution").sum(), pl.col("score").first()
    )
    assert_allclose(sums["contribution"], result.samples[column])
    assert_allclose(sums["score"], result.samples[column])
    assert result.contributions.filter(rank=1)["feature"].is_in(GENES[::10]).mean() > 0.6


@pytest.mark.parametrize(
    ("dataset", "options", "error", "message"),
    [
        ("old_response", {"sensitivity": 0.9}, SettingError, "needs two classes"),
        ("old_response", {"survival_time": 5}, SettingError, "continuous outcome"),
        ("old_response", {"method": "knn"}, SettingError, "needs a class outcome"),
        ("old_survival", {"survival_time": 1000}, SettingError, "after the last follow-up"),
        (["old_response", "new_survival"], {}, DataError, "different kinds of outcome"),
    ],
)
def test_options_that_do_not_suit_the_outcome_are_refused(home, dataset, options, error, message):
    with pytest.raises(error, match=message):
        home.train(dataset, name="never", **options)

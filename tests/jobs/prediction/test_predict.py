from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

import microsql
from microsql.errors import DataError, SettingError, WarehouseError
from microsql.models.prediction import screen_samples
from microsql.models.training import train_model
from microsql.outcomes.predictions import Status
from tests.support import SHARED, get_values, needs_shared, run_cli, simulate_dataset

GENES = [f"gene{j}" for j in range(600)]
LEVELS = np.random.default_rng(7).normal(8, 2, len(GENES))
NEW_SEED = 2
"""Of a cohort in which the out-of-distribution check raises no false alarm."""
UDF = """
    select sample, unnest(predict(?, list(feature), list(value)))
    from expression where dataset = ? group by sample order by sample
"""


def cohort(seed, scale="linear", size=15):
    dataset = simulate_dataset((size, size), len(GENES), shift=2, seed=seed)
    logged = LEVELS + dataset.values / 2
    depths = np.random.default_rng(seed).uniform(0.05, 0.2, (2 * size, 1))
    values = {"log": logged, "linear": 2**logged, "counts": np.floor(2**logged * depths)}[scale]
    ids = {"sample": [f"s{i:03}" for i in range(2 * size)], "class": dataset.labels}
    return pl.DataFrame(ids).hstack(pl.DataFrame(values, GENES))


def changed(frame, change):
    return frame.drop(GENES).hstack(pl.DataFrame(change(frame[GENES].to_numpy()), GENES))


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    warehouse = microsql.open(tmp_path_factory.mktemp("home") / "home.duckdb")
    for scale in ("log", "linear", "counts"):
        warehouse.ingest(cohort(0, scale), name=scale)
        warehouse.train(scale, name=scale, method="fisher(10)+standardize+lda")
    warehouse.ingest(cohort(NEW_SEED), name="new")
    return warehouse


def needed(warehouse, model):
    query = "select feature from model_features where model = ? and needed order by rank"
    return warehouse.sql(query, [model])["feature"].to_list()


@pytest.mark.parametrize("scale", ["log", "linear", "counts"])
def test_a_sample_alone_in_any_gene_order_gets_the_same_answer(home, scale, tmp_path, caplog):
    new = cohort(NEW_SEED, scale)
    together = home.predict(scale, new)
    assert together.metrics["estimate"][0] > 0.85
    new[20].select("sample", *GENES[::-1], extra=1.0).write_csv(tmp_path / "one.csv")
    alone = home.predict(scale, tmp_path / "one.csv")
    assert_frame_equal(alone.samples, together.samples[20].drop("class"), rel_tol=1e-9)
    assert alone.metrics is None
    assert not caplog.records, "The ids are those of the training set, but the samples are new."


def test_the_metrics_are_scikit_learns(home):
    new = cohort(NEW_SEED).with_columns(pl.col("class").shift(4, fill_value="c1"))
    result = home.predict("linear", new)
    truth, rows = new["class"], result.samples
    expected = [
        (rows["predicted"] == truth).mean(),
        balanced_accuracy_score(truth, rows["predicted"]),
        roc_auc_score(truth, rows["p_c1"]),
    ]
    np.testing.assert_allclose(result.metrics["estimate"][:3], expected)
    np.testing.assert_allclose(result.metrics["baseline"][:3], [0.5, 0.5, 0.5])


def test_only_genes_that_the_model_needs_must_be_there(home):
    panel = needed(home, "log")
    whole = home.predict("log", cohort(NEW_SEED, "log")).samples
    assert_frame_equal(
        home.predict("log", cohort(NEW_SEED, "log")["sample", "class", *panel]).samples, whole
    )
    with pytest.raises(DataError, match=f"lack 1 of the 10 genes .*: {panel[3]}. Add .*--genes-in"):
        home.predict("log", cohort(NEW_SEED, "log").drop(panel[3]))
    with pytest.raises(DataError, match="none of the model's genes"):
        home.predict(
            "log", cohort(NEW_SEED, "log").rename({gene: f"probe {gene}" for gene in GENES})
        )


def test_absent_genes_do_not_shift_a_samples_total(home):
    brightest = {GENES[j] for j in np.argsort(LEVELS)[-20:]} - set(needed(home, "linear"))
    whole = home.predict("linear", cohort(NEW_SEED)).samples
    cut = home.predict("linear", cohort(NEW_SEED).drop(brightest)).samples
    assert np.abs(cut["p_c1"] - whole["p_c1"]).max() < 0.03


def test_a_panel_needs_a_model_of_its_own_if_samples_are_normalised(home):
    panel = cohort(NEW_SEED)["sample", "class", *GENES[:30]]
    home.train("linear", name="few", method="fisher(3)+lda")
    with pytest.raises(DataError, match=r"total .* --genes-in"):
        home.predict("few", panel)
    home.train("linear", name="panel", genes_in=panel)
    assert home.predict("panel", panel).metrics["estimate"][0] > 0.85


@pytest.mark.parametrize(
    ("scale", "change"),
    [
        ("linear", np.log2),
        ("counts", np.log1p),
        ("counts", lambda x: x / np.random.default_rng(0).lognormal(3, 1, len(GENES))),
        ("log", np.exp2),
        ("log", lambda x: x * np.log10(2)),
        ("log", lambda x: (x - x.mean(axis=0)) / x.std(axis=0)),
    ],
)
def test_another_scale_is_refused_even_for_one_sample(home, scale, change):
    new = changed(cohort(NEW_SEED, scale), change)
    for samples in (new, new[0]):
        with pytest.raises(DataError, match=r"another scale.*Process the new samples"):
            home.predict(scale, samples)


def ratios(seed):
    """Arrays that differ fivefold in spread, within the range of their scanner."""
    dataset = simulate_dataset((20, 20), 3000, shift=0, seed=seed)
    spreads = np.geomspace(0.1, 0.5, 40)[:, None]
    values = np.random.default_rng(seed).standard_t(3, dataset.values.shape) * spreads
    return replace(dataset, values=values.clip(-2, 2))


@pytest.mark.parametrize(
    ("change", "least", "most"),
    [
        (lambda x: x, 0, 0),
        (lambda x: x * np.log2(10), 0.7, 1),
        (lambda x: x * np.log10(2), 0.7, 1),
        (np.exp2, 1, 1),
    ],
)
def test_single_arrays_of_ratios_are_refused_in_another_base_or_unlogged(change, least, most):
    model = train_model(ratios(0), "ratios", "auto")
    assert (
        least
        <= np.mean(screen_samples(model, change(ratios(1).values)) == Status.WRONG_SCALE)
        <= most
    )


def test_a_deeper_library_is_the_same_scale(home):
    new = cohort(NEW_SEED, "counts")
    deeper = changed(new, lambda x: 30 * x)
    assert_frame_equal(home.predict("counts", deeper).samples, home.predict("counts", new).samples)


def test_an_odd_sample_gets_no_answer_and_changes_no_other(home):
    def spoil(x):
        x = x.copy()
        x[0], x[1], x[2, ::7] = np.log2(x[0]), np.nan, np.nan
        return x

    result = home.predict("linear", changed(cohort(NEW_SEED), spoil))
    rows = result.samples
    assert rows["predicted"].is_null().arg_true().to_list() == [0, 1]
    assert_frame_equal(rows[3:], home.predict("linear", cohort(NEW_SEED)).samples[3:])
    assert rows["status"][:3].to_list() == ["wrong_scale", "too_few_values", "ok"]
    assert get_values(result, "wrong_scale")["scale"] == "log"
    assert get_values(result, "too_few_values")["samples"] == ["s001"]


def test_training_samples_are_known_by_their_values(home, caplog):
    copies = changed(cohort(0)[:2], lambda x: np.round(0.9 * x)).with_columns(
        sample=pl.Series(["again", "anew"])
    )
    result = home.predict("linear", pl.concat([cohort(NEW_SEED), copies]).drop(GENES[-50:]))
    assert result.seen == {"again": "s000", "anew": "s001"}
    assert result.title == "Validation on new samples (n = 30)"
    assert "trained on 2 of these 32 samples" in caplog.text
    assert "Optimistic fit" in repr(home.predict("linear", dataset="linear"))


def test_labels_that_the_model_does_not_know_are_left_out(home, caplog):
    new = cohort(NEW_SEED).with_columns(pl.col("class").replace("c0", "other"))
    metrics = home.predict("linear", new).metrics
    assert metrics["measure"].to_list() == ["accuracy", "sensitivity"]
    assert "labelled other are left out" in caplog.text


def test_labels_match_in_any_letter_case(home):
    shouted = cohort(NEW_SEED).with_columns(pl.col("class").replace("c0", "C0"))
    assert_frame_equal(
        *(home.predict("linear", new).metrics for new in (shouted, cohort(NEW_SEED)))
    )


def test_a_shifted_training_sample_is_still_known(home):
    assert len(home.predict("log", changed(cohort(0, "log"), lambda x: x + 0.5)).seen) == 30


def test_empty_columns_of_the_best_genes_are_refused(home):
    home.train("log", name="wide", seed=np.int64(1))
    emptied = {gene: pl.lit(None, float) for gene in needed(home, "wide")[:10]}
    with pytest.raises(DataError, match="needs most"):
        home.predict("wide", cohort(NEW_SEED, "log").with_columns(**emptied))


def test_genes_can_be_limited_by_a_plain_list(home, tmp_path):
    (tmp_path / "panel.txt").write_text("\r\n".join(GENES[:30]))
    for name, genes in {"file": tmp_path / "panel.txt", "series": pl.Series(GENES[:30])}.items():
        home.train("log", name=name, genes_in=genes)
        assert set(needed(home, name)) == set(GENES[:30])


def test_an_array_of_another_width_is_refused(home):
    with pytest.raises(DataError, match="600 genes in their order, but has 601"):
        home.predict("log", np.ones((2, 601)))


def test_the_function_answers_no_sample_of_a_cohort_that_the_command_refuses(home):
    home.ingest(changed(cohort(NEW_SEED, "log"), lambda x: x + 1.5), name="shifted")
    with pytest.raises(DataError, match="another scale"):
        home.predict("log", dataset="shifted")
    assert home.sql(UDF, ["log", "shifted"])["predicted"].null_count() == 30


def test_the_samples_come_from_one_place(home):
    with pytest.raises(SettingError, match="either a file or --dataset"):
        home.predict("linear")
    with pytest.raises(SettingError, match="new is a data set, not a file"):
        home.predict("linear", "new")
    with pytest.raises(SettingError, match="Did you mean 'linear'"):
        home.predict("linaer", dataset="new")


@pytest.mark.parametrize("method", ["fisher(10)+blend", "plog", "qda", "fisher(37)+lda"])
def test_probabilities_on_noise_are_near_the_prior(method):
    new = simulate_dataset(n_features=300, shift=0, seed=99).values
    noises = [simulate_dataset((20, 20), 300, shift=0, seed=seed) for seed in range(25)]
    answers = [
        train_model(noise, "noise", method).predict_unchecked(new).probabilities for noise in noises
    ]
    assert np.mean((np.array(answers) - 0.5) ** 2) < 0.02


def test_the_udf_agrees_with_predict(home):
    rows = home.sql(UDF, ["linear", "new"])
    expected = home.predict("linear", dataset="new").samples
    assert rows["predicted"].equals(expected["predicted"])
    np.testing.assert_allclose([row["c1"] for row in rows["probabilities"]], expected["p_c1"])


def test_the_udf_gives_null_for_a_sample_on_another_scale_and_says_why_once(home, caplog):
    query = """
        select dataset, predict('log', list(feature), list(value)).predicted as predicted
        from expression where dataset in ('log', 'new') group by dataset, sample
    """
    assert home.sql(query).drop_nulls()["dataset"].to_list() == ["log"] * 30
    assert caplog.text.count("predict('log', ...): the values look like unlogged") == 1


def test_the_udfs_answers_can_be_stored(home):
    home.sql(f"create table calls as {UDF}", ["linear", "new"])
    assert home.sql("select count(predicted) from calls").item() == 30
    assert run_cli(home, "sql", "drop table calls").returncode == 0, (
        "The file must have been let go."
    )


def test_the_udf_takes_a_model_for_each_row(home):
    query = """
        select sample, dataset, predict(dataset, list(feature), list(value)).predicted as predicted
        from expression where dataset in ('log', 'counts') group by 1, 2 order by 1
    """
    rows = home.sql(query)
    for scale in ("log", "counts"):
        expected = home.predict(scale, dataset=scale).samples["predicted"]
        assert rows.filter(dataset=scale)["predicted"].equals(expected)
    assert home.sql("select predict(null, ['gene1'], [1.0])").item() is None


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("select predict('log', ['gene1'], [1.0])", "genes that the model needs"),
        ("select predict('log', [], [])", "none of the model's genes"),
        ("select predict('log', ['gene1', 'gene1'], [1.0, 2.0])", "twice"),
        ("select predict('log', ['gene1'], [1.0, 2.0])", "one value for each"),
        ("select predict('none', ['gene1'], [1.0])", "Unknown model"),
    ],
)
def test_the_udf_refuses_what_predict_does(home, query, message):
    with pytest.raises(WarehouseError, match=message):
        home.sql(query)


@needs_shared
def test_golubs_training_set_predicts_its_test_set(warehouse):
    warehouse.ingest(SHARED / "datasets/golub.csv.gz")
    warehouse.train("golub:part=train", name="leukaemia")
    result = warehouse.predict("leukaemia", dataset="golub:part=test")
    assert result.metrics["estimate"][0] > 0.9
    assert not result.seen


@needs_shared
def test_a_res_file_predicts_a_gct_file(warehouse):
    train, test = SHARED / "formats/res/all_aml_train", SHARED / "formats/gct_cls/all_aml_test"
    warehouse.ingest(train.with_suffix(".res"), labels=train.with_suffix(".cls"), name="res")
    warehouse.train("res", name="m")
    result = warehouse.predict("m", test.with_suffix(".gct"), labels=test.with_suffix(".cls"))
    assert result.metrics["estimate"][0] > 0.75
    assert result.seen == {"ALL 19769 TA+ Norel": "ALL_19769_B-cell"}

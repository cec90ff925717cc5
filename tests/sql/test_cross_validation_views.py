"""The views over scores, on made-up rows with ties, uneven folds and a class that folds lack."""

import shutil

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import balanced_accuracy_score, roc_auc_score, roc_curve

import microsql
from microsql.warehouse.file import WarehouseFile
from microsql.warehouse.frames import append_frame
from tests.support import build_empty_warehouse

CLASSES = ["B", "a", "é"]
TRUTH = np.repeat([2, 0, 1], [14, 9, 2])
RUNS = {"per fold": 1, "pooled": 2, "none": 3}
FOLDS = np.arange(len(TRUTH)) % 4
SCORES = np.random.default_rng(0).integers(-2, 3, (2, len(TRUTH), 3)) + np.eye(3)[TRUTH]
"""By repeat, sample and class."""


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    warehouse = microsql.open(tmp_path_factory.mktemp("scores") / "test.duckdb")
    warehouse.path.write_bytes(build_empty_warehouse())
    with WarehouseFile(warehouse.path).open_for_writing() as connection:
        for averaging, run_id in RUNS.items():
            connection.execute(
                "insert into _store.runs values "
                "(?, 'ensemble', '', 'done', 0, {'auc': ?}, false, 1, '', '', '', now(), now())",
                [run_id, averaging],
            ).fetchall()
            samples = pl.DataFrame({"sample": [f"s{i}" for i in range(len(TRUTH))]})
            samples = samples.with_columns(run_id=run_id, dataset=pl.lit("a"))
            labels = pl.Series("class", np.take(CLASSES, TRUTH))
            append_frame(connection, "run_samples", samples.with_columns(labels))
            for repeat, scores in enumerate(SCORES):
                tested = samples.with_columns(
                    method=pl.lit("fi"),
                    repeat=repeat,
                    fold=FOLDS,
                    predicted=np.take(CLASSES, scores.argmax(axis=1)),
                    scores=pl.Series(scores.tolist()),
                )
                append_frame(connection, "fold_scores", tested)
    return warehouse


@pytest.mark.parametrize("averaging", ["per fold", "pooled"])
def test_classs_auc_is_the_mean_over_the_pools_that_hold_it(stored, averaging):
    pools = [fold == FOLDS for fold in range(4)] if averaging == "per fold" else [FOLDS >= 0]
    expected = [
        np.mean(
            [
                roc_auc_score(TRUTH[pool] == k, scores[pool, k])
                for scores in SCORES
                for pool in pools
                if k in TRUTH[pool]
            ]
        )
        for k in range(3)
    ]
    where = "where run_id = ?", [RUNS[averaging]]
    assert_allclose(
        stored.sql(f"from class_auc {where[0]} order by class", where[1])["auc"], expected
    )
    board = stored.sql(f"from leaderboard {where[0]}", where[1]).row(0, named=True)
    truth, predicted = np.tile(TRUTH, 2), SCORES.argmax(axis=2).ravel()
    assert_allclose(
        [board["accuracy"], board["balanced_accuracy"], board["auc"]],
        [np.mean(truth == predicted), balanced_accuracy_score(truth, predicted), np.mean(expected)],
    )


@pytest.mark.parametrize("k", range(3))
def test_roc_curve_has_a_point_for_each_distinct_score(stored, k):
    ours = stored.sql(
        "select false_positive_rate, true_positive_rate, threshold from score_roc "
        "where run_id = 1 and class = ? order by threshold desc",
        [CLASSES[k]],
    )
    theirs = roc_curve(np.tile(TRUTH, 2) == k, SCORES[..., k].ravel(), drop_intermediate=False)
    assert_allclose(ours.to_numpy(), np.transpose(theirs)[1:])


def test_leave_one_out_has_accuracy_but_no_auc_and_no_curve(stored):
    board = stored.sql("from leaderboard order by run_id")
    assert board["auc"].is_null().to_list() == [False, False, True]
    assert board["accuracy"].n_unique() == 1
    assert stored.sql("from score_roc where run_id = 3").is_empty()
    assert stored.sql(
        "select dataset, metric, value is null from ensemble_results where run_id = 3 order by all"
    ).rows() == [
        ("(mean)", "accuracy", False),
        ("(mean)", "auc", True),
        ("a", "accuracy", False),
    ]


def test_failed_fit_is_wrong_and_leaves_no_auc(stored, warehouse):
    shutil.copy(stored.path, warehouse.path)
    warehouse.sql("update _store.fold_scores set predicted = null, scores = null where fold = 0")
    classes = warehouse.sql("from class_results where run_id = 1 order by class")
    is_right = (SCORES.argmax(axis=2) == TRUTH) & (FOLDS != 0)
    assert classes["n_right"].to_list() == [is_right[:, k == TRUTH].sum() for k in range(3)]
    assert classes["n_tested"].to_list() == [18, 4, 28]
    assert classes["auc"].count() == 0


def test_validation_sets_count_in_the_mean_only_if_the_run_has_no_other(stored, warehouse):
    shutil.copy(stored.path, warehouse.path)
    for table in ("run_samples", "fold_scores"):
        warehouse.sql(
            f"insert into _store.{table} select * replace ('beer' as dataset) from _store.{table};"
            f"update _store.{table} set dataset = 'wang' where run_id = 2 and dataset = 'a'"
        )
    means = warehouse.sql("from ensemble_means where run_id < 3 order by run_id")
    assert means["n_datasets"].to_list() == [1, 2]

import csv
import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy import stats

import microsql
from microsql.errors import SettingError
from microsql.outcomes.auc import compute_one_versus_rest_auc
from microsql.resampling.rows import compute_fold_rows
from microsql.studies.ensemble import EnsembleStudy
from microsql.studies.ensemble_choices import list_weights_by_evenness, run_floating_search
from tests.support import SHARED, needs_shared, simulate_dataset, store

FEW_MEMBERS = {"lbp.layouts": 1, "lpq.layouts": 1, "lqp.layouts": 1, "random_subspace.members": 2}
NAMES = ["ovarian", "cns", "colon", "duke", "golub", "dlbcl", "wang"]
METHODS = ["fi", "fi_150", "npe_20", "npe", "tw", "minmax+fisher(3)+knn"]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A run on stand-ins for the paper's data sets, the two that are not at hand included."""
    warehouse = microsql.open(tmp_path_factory.mktemp("ensemble") / "test.duckdb")
    for seed, name in enumerate(NAMES):
        dataset = simulate_dataset((8, 8), 160, shift=0.9 + 3 * (seed == 1), seed=seed)
        dataset.values[0, seed] = np.nan
        store(warehouse, name, dataset)
    return warehouse, warehouse.run("ensemble", methods=METHODS, settings={"folds": 3}, workers=1)


def read_figures(warehouse, metric):
    board = warehouse.sql("from leaderboard order by dataset")
    return {method: board.filter(method=method)[metric].to_numpy() for method in METHODS}


def test_papers_tables_average_the_main_data_sets(finished):
    warehouse, run = finished
    auc = read_figures(warehouse, "auc")
    [selector] = warehouse.sql("from selectors_by_gene_count").to_dicts()
    [transform] = warehouse.sql("from transforms_by_dimension").to_dicts()
    wide = warehouse.sql("from methods_by_dataset where metric = 'auc' order by dataset")
    assert selector["auc_150"] == pytest.approx(auc["fi_150"][:-1].mean())
    assert selector["auc_300"] is None
    assert transform["auc_45"] == pytest.approx(auc["npe"][:-1].mean())
    assert wide["tw"].to_list() == pytest.approx([auc["tw"][:-1].mean(), *auc["tw"]])
    assert warehouse.sql(
        "select ours, published from ensemble_vs_published where dataset = 'wang' and method = 'tw'"
    ).rows() == [(auc["tw"][-1], 0.7297)]
    assert all(len(table) for table in run.tables.values())
    assert any("160 for fi," in note for note in run.notes)


@pytest.mark.parametrize("metric", ["accuracy", "auc"])
def test_comparisons_agree_with_scipy(finished, metric):
    warehouse, _ = finished
    values = read_figures(warehouse, metric)
    ranks = stats.rankdata(-np.round(list(values.values()), 12), axis=0).mean(axis=1)
    rows = warehouse.sql("from method_comparisons where metric = ?", [metric]).to_dicts()
    stored_ranks = dict(
        warehouse.sql(
            "select method, mean_rank from method_ranks where metric = ?", [metric]
        ).rows()
    )
    assert len(rows) == 30
    for row in rows:
        differences = np.round(values[row["method"]] - values[row["other_method"]], 12)
        assert (row["wins"], row["losses"]) == (sum(differences > 0), sum(differences < 0))
        assert (
            row["mean_rank"]
            == stored_ranks[row["method"]]
            == pytest.approx(ranks[METHODS.index(row["method"])])
        )
        if row["method"] in ("fi", "tw"):
            test = stats.wilcoxon(differences, zero_method="zsplit")
            assert (row["statistic"], row["p_value"]) == pytest.approx(tuple(test))


def test_comparisons_of_the_published_aucs_give_the_known_p_values(warehouse):
    assert warehouse.sql(
        """create or replace view method_results as
        select 1 as run_id, dataset, method, metric, value, 1 as rank from published_ensemble
        where paper_table = 8 and dataset != '(mean)';
        select p_value, significant from method_comparisons
        where method = 'wf' and other_method in ('fi', 'npe', 'tw') order by other_method"""
    ).rows() == [(0.0625, True), (0.5, False), (0.875, False)]


def test_yules_q_follows_from_the_odds_ratio(finished):
    warehouse, _ = finished
    rows = warehouse.sql("select *, predicted = class as is_right from predictions order by sample")
    pairs = warehouse.sql("from yule_q where method = 'fi'").to_dicts()
    for pair in pairs:
        a, b = (
            rows.filter(dataset=pair["dataset"], method=name)["is_right"].to_numpy()
            for name in ("fi", pair["other_method"])
        )
        table = np.bincount(2 * a + b, minlength=4).reshape(2, 2)
        odds = stats.contingency.odds_ratio(table, kind="sample").statistic
        assert pair["only_method_right"] == table[1, 0]
        assert pair["q"] == (None if np.isnan(odds) else pytest.approx(1 - 2 / (odds + 1)))
    assert len({pair["q"] for pair in pairs} - {None, 1}) > 3


@needs_shared
def test_published_figures_are_those_printed(warehouse):
    stored = warehouse.sql("from published_ensemble")
    for table in (2, 3, 4, 6, 7, 8):
        with (SHARED / "published" / f"nanni2012_table{table}.csv").open() as file:
            for row in csv.DictReader(file):
                size = row["parameter"][2:]
                suffix = {"": "", "450": "", "45": "", "3": "3", "5": "5"}.get(size, f"_{size}")
                found = stored.filter(
                    pl.col("dataset").str.contains(row["dataset"]),
                    method=row["method"].lower() + suffix,
                    metric=row["metric"],
                )
                assert 100 * found["value"].item() == pytest.approx(float(row["value"]))


@needs_shared
def test_published_baselines_and_yules_q_match_the_paper(warehouse):
    stored = warehouse.sql("from published_ensemble")
    for table, methods in [(5, None), (10, None), (9, ["OC"]), (11, ["FV"])]:
        printed = pl.read_csv(SHARED / "published" / f"nanni2012_table{table}.csv")
        for dataset, name, _, metric, value in printed.rows():
            if (table, dataset) == (11, "mean") or name not in (methods or [name]):
                continue
            method = "fv" if methods else ("quoted_" * (len(name) == 2) + name.lower())
            found = stored.filter(
                pl.col("dataset").str.contains(dataset), method=method, metric=metric
            )
            assert found["value"].item() * (1 if table == 10 else 100) == pytest.approx(value)


def compute_first_fold_scores(study, dataset, split_like=None):
    fold = study.folds(split_like or dataset)[0, 0]
    return compute_fold_rows(study.build_pipelines(dataset), dataset, {(0, 0): fold})["fold_scores"]


def test_no_score_depends_on_the_labels_of_its_test_fold():
    study, dataset = EnsembleStudy(changes=FEW_MEMBERS), simulate_dataset((10, 10), 200)
    test = study.folds(dataset)[0, 0].test
    labels = np.array(dataset.labels)
    labels[test] = labels[test][::-1]
    swapped = replace(dataset, labels=tuple(labels.tolist()))
    assert swapped.labels != dataset.labels
    scores = compute_first_fold_scores(study, dataset)
    assert set(scores["method"]) == set(study.default_methods)
    assert scores.equals(compute_first_fold_scores(study, swapped, dataset))


def test_method_scores_do_not_depend_on_other_methods():
    dataset = simulate_dataset((10, 10), 600)

    def compute_scores(methods):
        study = EnsembleStudy(methods)
        rows = compute_first_fold_scores(study, dataset)
        return rows.filter(pl.col("method").is_in(["fus", "fi"])).sort("method")

    assert compute_scores(["fus", "fi"]).equals(
        compute_scores(["oldtw", "fi", "tw", "npe_20", "fus"])
    )


def test_every_method_is_at_chance_on_noise():
    methods = [name for name in EnsembleStudy.default_methods if name[-1] != "0"]
    study, areas = EnsembleStudy(methods, FEW_MEMBERS | {"folds": 2}), {}
    for seed in range(3):
        dataset = simulate_dataset((30, 30), 1200, shift=0, seed=seed)
        rows = compute_fold_rows(study.build_pipelines(dataset), dataset, study.folds(dataset))[
            "fold_scores"
        ]
        for (method,), part in rows.group_by("method"):
            y = dataset.codes[[dataset.samples.index(sample) for sample in part["sample"]]]
            areas.setdefault(method, []).append(
                compute_one_versus_rest_auc(y, np.stack(part["scores"]))
            )
    assert len(areas) == len(methods)
    assert {name: a for name, a in areas.items() if abs(np.mean(a) - 0.5) > 0.17} == {}


def test_floating_search_backs_out_of_a_greedy_start_and_prefers_fewer():
    def score_sets(sets):
        return np.array(
            [10 * ({1, 2} <= s) + ({1, 2} != s) * (0 in s) * (len(s) < 3) for s in sets]
        )

    assert run_floating_search(range(6), score_sets, 4) == [1, 2]


def test_weights_are_tried_from_the_most_even():
    grid = list_weights_by_evenness()
    assert (len(grid), grid[0].tolist(), np.count_nonzero(grid[-1])) == (624, [1, 1, 1, 1], 1)


def test_choices_for_a_data_set_do_not_depend_on_it(warehouse, tmp_path):
    for seed, name in enumerate("abc"):
        store(warehouse, name, simulate_dataset((4, 4), 30, shift=0.3, seed=seed))
    first = warehouse.derive_ensemble(datasets=["a", "b"], out=tmp_path / "choices.json")
    second = warehouse.derive_ensemble(datasets=["b", "c"])
    assert first.row(0)[1:] == second.row(1)[1:]
    assert first.row(1)[1:] != first.row(0)[1:]
    written = json.loads((tmp_path / "choices.json").read_text())
    assert [entry["derived_from"] for entry in written] == [["b"], ["a"], ["a", "b"]]
    with pytest.raises(SettingError, match="at least two"):
        warehouse.derive_ensemble(datasets="a")

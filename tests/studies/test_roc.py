from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from microsql import MicrosqlError
from microsql.methods.classifiers.network import NeuralNetwork
from microsql.methods.classifiers.prototypes.knn import NearestNeighbours
from microsql.studies.roc import PaperRocStudy, RocStudy
from microsql.studies.roc.grid import RocSettings
from microsql.studies.roc.replicates import make_replicate_splits
from tests.support import simulate_dataset, store

SMALL = {"fractions": [0.3, 0.6], "gene_counts": [2, 6], "replicates": 6}
PAPER_SHAPES = [
    (21, 39),
    (52, 50),
    (7, 8),
    (40, 22),
    (34, 44),
    (16, 16),
    (27, 11),
    (20, 17, 20),
    (23, 8, 12, 20),
]


def read_rows(warehouse, view, run):
    return warehouse.sql(
        f"select * exclude (run_id) from {view} where run_id = ? order by all", [run.run_id]
    )


def test_papers_data_sets_make_the_papers_grid():
    study = PaperRocStudy()
    tasks = [task for sizes in PAPER_SHAPES for task in study.plan("x", simulate_dataset(sizes))]
    fits = sum(2 * len(task.replicates) * len(task.gene_counts) for task in tasks)
    assert fits * 4 * len(study.methods) == 2_123_520


def test_many_classes_still_get_three_gene_counts():
    assert RocSettings().get_gene_counts(5) == [10, 20, 30]
    assert RocSettings().get_gene_counts(10) == [45, 90, 135]


def test_rows_do_not_depend_on_workers_or_on_the_rest_of_the_run(warehouse):
    store(warehouse, "a", simulate_dataset((8, 9, 7)))
    store(warehouse, "b", simulate_dataset(seed=1))
    both = warehouse.run("roc", settings=SMALL, workers=3)
    alone = warehouse.run("roc", datasets="a", settings=SMALL, workers=1)
    part = warehouse.run("roc", datasets="a", methods="ann", settings=SMALL | {"replicates": 3})
    for view in ("roc_replicates", "roc_cells"):
        expected = read_rows(warehouse, view, both).filter(dataset="a")
        assert_frame_equal(read_rows(warehouse, view, alone), expected, check_exact=True)
    expected = read_rows(warehouse, "roc_replicates", alone).filter(
        pl.col("replicate") < 3, method="ann"
    )
    assert_frame_equal(read_rows(warehouse, "roc_replicates", part), expected, check_exact=True)
    assert len(read_rows(warehouse, "roc_replicates", alone)) == 14 * 2 * 2 * 4 * 12


@pytest.mark.parametrize("study", [RocStudy, PaperRocStudy])
def test_cells_that_share_a_fit_equal_their_separate_fits(monkeypatch, study):
    dataset = simulate_dataset((9, 8, 10), shift=0.5)
    dataset.values[:] *= np.geomspace(0.01, 100, dataset.values.shape[1])
    study = study(["ann", "log", "plog", "knn", "fisher(1)+plog"], SMALL)
    task = study.plan("a", dataset)[0]
    fit, fit_counts = NeuralNetwork.fit_batch, []

    def count_fits(self, batch):
        fit_counts[-1] += len(batch.y)
        return fit(self, batch)

    def compute_rows():
        fit_counts.append(0)
        return study.compute(task, dataset)["roc_replicates"]

    monkeypatch.setattr(NeuralNetwork, "fit_batch", count_fits)
    shared = compute_rows()
    monkeypatch.setattr("microsql.studies.roc.study.simplify_recoding", lambda steps, _: steps)
    assert_frame_equal(shared, compute_rows(), check_exact=True)
    assert 3 * fit_counts[0] == 2 * fit_counts[1] > 0


def test_noise_scores_chance_by_default_and_shows_the_papers_bias(warehouse):
    for seed in range(4):
        store(warehouse, f"noise{seed}", simulate_dataset((30, 30), 2000, shift=0, seed=seed))
    names = [f"noise{seed}" for seed in range(4)]
    settings = {"fractions": 0.4, "gene_counts": 20, "replicates": 20}
    for preset in ("roc", "roc-paper"):
        run = warehouse.run(preset, datasets=names, methods=["knn", "pso"], settings=settings)
    assert "OPTIMISTIC" in run.tables["How to read this run"]["sentence"][0]
    bias = warehouse.sql("from selection_bias")
    assert len(bias) == 4 * 2 * 4
    assert bias["leak_free_accuracy"].mean() == pytest.approx(0.5, abs=0.03)
    assert bias["leak_free_auc"].mean() == pytest.approx(0.5, abs=0.1)
    assert bias["optimistic_accuracy"].mean() > 0.8
    assert bias["auc_bias"].mean() > 0.3
    assert (bias["method_differs"] == (bias["method"] == "pso")).all()


@pytest.mark.parametrize(("study", "leaks"), [(RocStudy, False), (PaperRocStudy, True)])
def test_test_samples_change_nothing_that_is_fitted(monkeypatch, study, leaks):
    dataset, study = simulate_dataset(), study(["knn"], {"fractions": 0.5, "gene_counts": 10})
    dataset.values[::4, :10] = np.nan
    test = make_replicate_splits(dataset.design, study.settings, 0, 0.5, 0)[0].test
    values = dataset.values.copy()
    values[test] = 5 * values[test[::-1]]
    task, fit, seen = (
        replace(study.plan("a", dataset)[0], replicates=range(1)),
        NearestNeighbours.fit_batch,
        [],
    )
    monkeypatch.setattr(
        NearestNeighbours, "fit_batch", lambda self, batch: seen.append(batch.x) or fit(self, batch)
    )
    for data in (dataset, replace(dataset, values=values)):
        study.compute(task, data)
    assert [np.array_equal(a, b) for a, b in zip(seen[:3], seen[3:], strict=True)] == [
        not leaks
    ] * 3


def test_null_fit_ranks_genes_on_its_permuted_labels():
    dataset, study = (
        simulate_dataset(shift=5),
        RocStudy(["knn"], {"fractions": 0.5, "gene_counts": 5}),
    )
    observed, null = make_replicate_splits(dataset.design, study.settings, 0, 0.5, 0)
    assert sorted(null.labels) == sorted(dataset.codes[observed.train])
    assert np.array_equal(null.test, observed.test)
    frame = study.compute(study.plan("a", dataset)[0], dataset)["roc_replicates"]
    means = dict(frame.group_by("permuted").agg(pl.mean("significance")).rows())
    assert means[True] < means[False] / 2


def test_presets_share_their_splits():
    a, b = (
        make_replicate_splits(simulate_dataset().design, study().settings, 3, 0.4, 7)[0]
        for study in (RocStudy, PaperRocStudy)
    )
    assert np.array_equal(a.train, b.train)


def test_groups_give_a_mean_training_size(warehouse):
    groups = tuple(f"p{int(i**0.8)}" for i in range(30))
    store(warehouse, "a", simulate_dataset(groups=groups))
    run = warehouse.run("roc", methods="knn", settings=SMALL)
    sizes = read_rows(warehouse, "roc_replicates", run).filter(train_fraction=0.3)["n_train"]
    assert sizes.n_unique() > 1
    cells = read_rows(warehouse, "roc_cells", run).filter(train_fraction=0.3)
    assert cells["n_train"].to_list() == pytest.approx([sizes.mean()] * len(cells))


def test_gene_counts_stop_at_the_genes_that_have_values(warehouse):
    dataset = simulate_dataset(n_features=5)
    dataset.values[:, 0] = np.nan
    store(warehouse, "a", dataset)
    run = warehouse.run("roc", methods="standardize+knn", settings=SMALL)
    assert read_rows(warehouse, "roc_cells", run)["n_genes"].unique().sort().to_list() == [2, 4]
    assert run.notes == ["a: Gene counts stop at 4, as there are no more genes."]


@pytest.mark.parametrize("raises", [True, False])
def test_failed_fit_is_counted_and_never_averaged(warehouse, monkeypatch, raises):
    score = NearestNeighbours.score_batch

    def score_with_failures(self, model, x):
        fails = model["y"][:, 0] == 1
        if raises and fails.any():
            raise np.linalg.LinAlgError
        return np.where(fails[:, None, None], np.nan, score(self, model, x))

    monkeypatch.setattr(NearestNeighbours, "score_batch", score_with_failures)
    store(warehouse, "a", simulate_dataset(shift=9))
    run = warehouse.run("roc", methods="knn", settings=SMALL | {"replicates": 20})
    failed = read_rows(warehouse, "roc_replicates", run)["accuracy"].null_count()
    cells = read_rows(warehouse, "roc_cells", run)
    assert 100 < failed == cells["failed_fits"].sum() < 500
    assert cells["accuracy"].min() > 0.95
    assert f"{failed} fits of knn failed" in run.notes[0]


def test_study_file_holds_the_same_settings(warehouse, tmp_path):
    store(warehouse, "a", simulate_dataset())
    file = tmp_path / "study.toml"
    file.write_text('study = "roc"\nmethods = ["knn"]\nseed = 4\nreplicates = 3\nknn.k = 1\n')
    typed = warehouse.run("roc", methods="knn", seed=4, settings={"replicates": "3", "knn.k": "1"})
    assert warehouse.run(file).run_id == typed.run_id


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"datasets": "nope"}, "Unknown data set 'nope'"),
        ({"datasets": "good", "methods": "nope"}, "Unknown method 'nope'"),
        ({"datasets": "good", "settings": {"nope": 1}}, "Unknown setting of roc 'nope'"),
        ({"datasets": "good", "settings": {"ann.nope": 1}}, "Unknown setting of ann 'nope'"),
        ({"datasets": "good", "settings": {"fractions": "0.5,2"}}, "fractions of roc cannot be"),
        ({"datasets": "good:class=c0"}, "only the class 'c0'"),
        ({"datasets": ["good", "small"]}, r"'c1' \(2\)"),
        ({"datasets": "good", "seed": -1}, "seed"),
    ],
)
def test_invalid_setting_is_rejected_before_computation(warehouse, arguments, message):
    store(warehouse, "good", simulate_dataset())
    store(warehouse, "small", simulate_dataset((9, 2)))
    before = warehouse.path.read_bytes()
    with pytest.raises(MicrosqlError, match=message):
        warehouse.run("roc", **arguments)
    assert warehouse.path.read_bytes() == before

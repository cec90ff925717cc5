"""Data sets, by default the paper's, and cells drawn from the ROC study's grid."""

import argparse
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

import microsql
from microsql.api import Warehouse
from microsql.arrays import Floats, Ints
from microsql.methods.core.batch_steps import BatchClassifier
from microsql.methods.core.subsets import Batch, Source, Training
from microsql.methods.preparation.fuzzify import Fuzzify
from microsql.studies.roc import PaperRocStudy
from microsql.studies.roc.replicates import (
    RankedGenes,
    Recoding,
    build_recodings,
    make_replicate_splits,
)
from microsql.studies.roc.study import Block
from microsql.warehouse.datasets import load_dataset
from microsql.warehouse.file import WarehouseFile


class Cell(NamedTuple):
    batch: Batch
    test: Floats
    truth: Ints

    def predict_classes(self, classifier: BatchClassifier) -> Ints:
        return classifier.score_batch(classifier.fit_batch(self.batch), self.test).argmax(axis=2)

    def take_fits(self, fits: int) -> "Cell":
        return Cell(self.batch.take(slice(fits)), self.test[:fits], self.truth[:fits])


def build_paper_classifier(notation: str) -> BatchClassifier:
    """With the parameters that `roc-paper` gives it."""
    [method] = PaperRocStudy([notation]).methods.values()
    assert isinstance(method.predictor, BatchClassifier)
    return method.predictor


def build_cell_parser(description: str | None, cells: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--db", help="a warehouse with the data sets, as from `fetch`")
    parser.add_argument("--data", type=Path, default="../shared/datasets", help="or their CSVs")
    parser.add_argument("--datasets", nargs="+", default=PaperRocStudy.paper_datasets)
    parser.add_argument("--cells", type=int, default=cells)
    parser.add_argument("--seed", type=int, default=0)
    return parser


@contextmanager
def open_paper_warehouse(options: argparse.Namespace) -> Iterator[Warehouse]:
    with tempfile.TemporaryDirectory() as scratch:
        warehouse = microsql.open(options.db or Path(scratch, "benchmark.duckdb"))
        for spec in () if options.db else options.datasets:
            warehouse.ingest(options.data / f"{spec.partition(':')[0]}.csv.gz")
        yield warehouse


def sample_cells(
    warehouse: Warehouse, specs: Sequence[str], count: int, seed: int
) -> Iterator[Cell]:
    """Batches as the study makes them: one at random from each band of the grid by size."""
    study = PaperRocStudy()
    with WarehouseFile(warehouse.path).open_for_reading() as connection:
        datasets = {spec: load_dataset(connection, spec) for spec in specs}
    # A batch has splits of one size, which groups would vary.
    datasets = {spec: replace(dataset, groups=None) for spec, dataset in datasets.items()}

    def estimate_size(cell: tuple[Block, int, Recoding]) -> float:
        task, genes, recoding = cell
        width = genes * (3 if Fuzzify() in recoding else 1)
        return len(datasets[task.dataset].samples) * task.fraction * width

    tasks = [task for spec, dataset in datasets.items() for task in study.plan(spec, dataset)]
    grid = [
        (task, genes, recoding)
        for task in tasks
        if task.replicates[0] == 0
        for genes in task.gene_counts
        for recoding in dict.fromkeys(build_recodings(study.settings).values())
    ]
    grid.sort(key=estimate_size)
    positions = (np.arange(count) + np.random.default_rng(seed).random(count)) * len(grid) / count
    for task, genes, recoding in (grid[int(position)] for position in positions):
        samples = datasets[task.dataset].design
        everyone = Training(Source(datasets[task.dataset].values), samples)
        for step in (RankedGenes(genes), *recoding):
            everyone = step.transform_training(everyone)
        splits = [
            split
            for replicate in task.replicates
            for split in make_replicate_splits(
                samples, study.settings, seed, task.fraction, replicate
            )
        ]
        train, test = np.array([s.train for s in splits]), np.array([s.test for s in splits])
        y = np.array([samples.y[s.train] if s.labels is None else s.labels for s in splits])
        batch = Batch(everyone.x[train], y, samples.n_classes, np.array([s.seed for s in splits]))
        yield Cell(batch, everyone.x[test], samples.y[test])


def simulate_cell(n: int, p: int, n_classes: int, fits: int = 4) -> Cell:
    """Half of the fits have classes that differ, and half are null."""
    rng = np.random.default_rng(0)
    y = np.tile(np.arange(n) % n_classes, (fits, 1))
    shifts = rng.normal(size=(n_classes, p))[y] * (np.arange(fits) % 2 == 0)[:, None, None]
    x, test = rng.normal(size=(2, fits, n, p)) + shifts / 2
    return Cell(Batch(x, y, n_classes, np.arange(fits)), test, y)

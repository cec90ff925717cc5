"""Planning and computing the grid."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import ceil

import numpy as np
import polars as pl

from microsql.analyses.task import Rows, Task
from microsql.arrays import Floats
from microsql.data.dataset import Dataset
from microsql.errors import DataError
from microsql.findings import Finding
from microsql.kernels.classifiers.decision import FAILED
from microsql.messages import tabulate_findings
from microsql.methods.builder import PipelineOptions, build_pipeline
from microsql.methods.classifiers.published import AS_PUBLISHED
from microsql.methods.core.subsets import Source, Training
from microsql.methods.resolve import resolve
from microsql.resampling.engine import fit_splits, get_full_training
from microsql.resampling.held_out import HeldOut
from microsql.resampling.splitters.folds import check_batches
from microsql.resampling.splitters.split import Split
from microsql.studies.base import Stored, Study
from microsql.studies.counts import check_depth, equalize_depth
from microsql.studies.roc.cells import CELL, summarise_cells
from microsql.studies.roc.cost import estimate_replicate_seconds
from microsql.studies.roc.grid import RocSettings
from microsql.studies.roc.replicates import (
    Cell,
    FirstColumns,
    RankedGenes,
    build_recodings,
    find_observed_genes,
    make_replicate_splits,
    simplify_recoding,
)

CLASSIFIERS = (
    *("knn", "nbc", "lda", "qda", "lvq1", "log", "plog"),
    *("ann", "pso", "cpso", "rbf", "rbfn", "svmgd", "svmls"),
)
TASK_SECONDS = 1.5
OPTIONS = PipelineOptions("minimal", postprocessing="none")
AS_WRITTEN = PipelineOptions("none", postprocessing="none")


@dataclass(frozen=True)
class Block(Task):
    fraction: float
    replicates: range
    gene_counts: tuple[int, ...]


class RocStudy(Study):
    name = "roc"
    summary = "roc"
    default_settings = RocSettings()
    default_methods = CLASSIFIERS
    step_defaults = AS_PUBLISHED
    settings: RocSettings

    @property
    def optimistic(self) -> bool:
        return self.settings.fit_on == "all"

    def plan(self, name: str, dataset: Dataset) -> list[Block]:
        dataset.require_classes(name, self.settings.min_per_class + 1)
        gene_counts = self._limit_gene_counts(dataset)
        if not gene_counts[0]:
            raise DataError(f"Data set {name!r} has no value that is not missing.")
        replicates, tasks = range(self.settings.replicates), []
        for fraction in self.settings.fractions:
            try:
                # Only groups can make a split impossible, and better now than hours into the run.
                for replicate in replicates if dataset.groups else [0]:
                    train = self._make_splits(dataset, fraction, [replicate])[0].train
            except DataError as error:
                raise DataError(f"Data set {name!r}: {error}") from None
            seconds = estimate_replicate_seconds(
                self.methods, self.settings, dataset, len(train), gene_counts
            )
            size = ceil(len(replicates) / ceil(len(replicates) * seconds / TASK_SECONDS))
            for first in replicates[::size]:
                block = replicates[first : first + size]
                key = f"{fraction}/{first}"
                tasks.append(Block(name, key, seconds * len(block), fraction, block, gene_counts))
        return tasks

    def compute(self, task: Block, dataset: Dataset) -> Rows:
        dataset = equalize_depth(dataset)
        splits = self._make_splits(dataset, task.fraction, task.replicates)
        cells = self._list_fitted_cells(task.gene_counts)
        fit = self._fit_leaking if self.optimistic else self._fit_within_training
        # Overflow shows as scores that are not finite, and is recorded as a failed fit.
        with np.errstate(all="ignore"):
            results, weights = fit(
                dataset, splits, list(dict.fromkeys(cells)), task.gene_counts[-1]
            )
        held_out = [results[cell] for cell in cells]
        return {"roc_replicates": self._build_rows(task, dataset, splits, held_out, weights)}

    def finish(self, name: str, dataset: Dataset, stored: Stored) -> Rows:
        cells = pl.concat(map(summarise_cells, stored.iter_parts("roc_replicates", CELL)))
        failures = (
            cells.group_by("method").agg(pl.sum("failed_fits")).filter(pl.col("failed_fits") > 0)
        )
        findings = [
            Finding("roc_fits_failed", {"count": count}, method)
            for method, count in failures.sort("method").iter_rows()
        ]
        counts = self._limit_gene_counts(dataset)
        if counts[-1] < self.settings.get_gene_counts(len(dataset.classes))[-1]:
            findings.append(Finding("gene_counts_limited", {"limit": counts[-1]}))
        findings += check_batches(dataset) + check_depth(dataset)
        return {"roc_cells": cells, "findings": tabulate_findings(findings)}

    def _limit_gene_counts(self, dataset: Dataset) -> tuple[int, ...]:
        available = int(find_observed_genes(dataset).sum())
        requested = self.settings.get_gene_counts(len(dataset.classes))
        return tuple(sorted({min(count, available) for count in requested}))

    def _make_splits(
        self, dataset: Dataset, fraction: float, replicates: Iterable[int]
    ) -> list[Split]:
        return [
            split
            for replicate in replicates
            for split in make_replicate_splits(
                dataset.design, self.settings, self.seed, fraction, replicate
            )
        ]

    def _list_fitted_cells(self, gene_counts: Sequence[int]) -> list[Cell]:
        """The cell to fit for each recoding, gene count and method. Equivalent cells are equal."""
        grid = product(build_recodings(self.settings).values(), gene_counts, self.methods.items())
        return [
            Cell(simplify_recoding(recoding, method), count, name)
            for recoding, count, (name, method) in grid
        ]

    def _fit_within_training(
        self, dataset: Dataset, splits: Sequence[Split], cells: Sequence[Cell], max_gene_count: int
    ) -> tuple[dict[Cell, HeldOut], Floats]:
        """Each cell's results, and the weights (splits, genes) of the ranked genes."""
        methods = {
            cell: self.methods[cell.method].with_prefix(RankedGenes(cell.n_genes), *cell.recoding)
            for cell in cells
        }
        # This method only tells how the genes were ranked, whatever becomes of the others' fits.
        ranking = Cell((), max_gene_count, "")
        methods[ranking] = resolve("nsc").with_prefix(RankedGenes(max_gene_count))
        pipelines = {
            cell: build_pipeline(method, get_full_training(dataset), OPTIONS)
            for cell, method in methods.items()
        }
        results = fit_splits(pipelines, get_full_training(dataset), splits, describe=[ranking])
        fits = results[ranking].fits
        return results, np.array([fits[number].weights for number in range(len(splits))])

    def _fit_leaking(
        self, dataset: Dataset, splits: Sequence[Split], cells: Sequence[Cell], max_gene_count: int
    ) -> tuple[dict[Cell, HeldOut], Floats]:
        """As the paper did: genes are ranked and recoded on all samples, test labels included."""
        all_samples = Training(Source(dataset.values), dataset.design)
        method = resolve("nsc").with_prefix(ranker := RankedGenes(max_gene_count))
        pipeline = build_pipeline(method, get_full_training(dataset), OPTIONS)
        for preparation in pipeline.transformers[:-1]:
            all_samples = preparation.transform_training(all_samples)
        results = dict[Cell, HeldOut]()
        for recoding in dict.fromkeys(cell.recoding for cell in cells):
            leaked = ranker.transform_training(all_samples)
            for step in recoding:
                leaked = step.transform_training(leaked)
            per_gene = leaked.n_genes // max_gene_count
            methods = {
                cell: self.methods[cell.method].with_prefix(FirstColumns(cell.n_genes * per_gene))
                for cell in cells
                if cell.recoding == recoding
            }
            pipelines = {
                cell: build_pipeline(method, leaked, AS_WRITTEN) for cell, method in methods.items()
            }
            results |= fit_splits(pipelines, leaked, splits)
        return results, np.array([ranker.fit_cached(all_samples).weights] * len(splits))

    def _build_rows(
        self,
        task: Block,
        dataset: Dataset,
        splits: Sequence[Split],
        results: Sequence[HeldOut],
        weights: Floats,
    ) -> pl.DataFrame:
        """A row for each cell and split. `results` are in the order of `_list_fitted_cells`."""
        recoded, counts = build_recodings(self.settings), task.gene_counts
        predicted = np.array([result.predicted for result in results])
        starts = results[0].starts
        truth = dataset.codes[np.concatenate([split.test for split in splits])]
        accuracy = np.add.reduceat(predicted == truth, starts[:-1], 1, int) / np.diff(starts)
        accuracy[np.logical_or.reduceat(predicted == FAILED, starts[:-1], 1)] = np.nan
        shape = len(recoded), len(counts), len(self.methods), len(splits)
        recoding, count, method, split = np.indices(shape).reshape(4, -1)
        n_genes = np.array(counts, dtype=np.int32)[count]
        standardized, fuzzy = np.array(list(recoded))[recoding].T
        return pl.DataFrame(
            {
                "method": pl.Series(list(self.methods)).gather(method),
                "train_fraction": task.fraction,
                "n_genes": n_genes,
                "standardized": standardized,
                "fuzzy": fuzzy,
                "replicate": np.array(task.replicates, dtype=np.int32)[split // 2],
                "permuted": split % 2 == 1,
                "n_train": np.array([len(fold.train) for fold in splits], dtype=np.int32)[split],
                "significance": weights.cumsum(axis=1)[split, n_genes - 1],
                "accuracy": pl.Series(accuracy.ravel(), nan_to_null=True),
            }
        )


class PaperRocStudy(RocStudy):
    """The paper's protocol, which leaks test labels. It exists to reproduce and measure that."""

    name = "roc-paper"
    default_settings = RocSettings(fit_on="all", min_per_class=1)
    step_defaults = AS_PUBLISHED | {
        name: AS_PUBLISHED[name] | {"velocity_units": "feature"} for name in ("pso", "cpso")
    }
    paper_datasets = (
        *("cns", "prostate", "brca", "colon"),
        *(f"{name}:part=train" for name in ("breast", "lung", "golub", "mll", "srbct")),
    )

    def take_inputs(self, datasets: Mapping[str, Dataset]) -> dict[str, Dataset]:
        """The paper split samples, so only the groups that the user named are kept whole."""
        return {
            name: replace(dataset, groups=None) if dataset.grouping == "found" else dataset
            for name, dataset in super().take_inputs(datasets).items()
        }

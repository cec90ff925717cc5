"""A replicate's two splits, and the steps that give each of its cells its features."""

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from microsql.arrays import Bools, Floats, Ints
from microsql.data.dataset import Dataset
from microsql.data.missing import fill_missing
from microsql.data.samples import Samples
from microsql.kernels.statistics.quantiles import compute_observed_medians
from microsql.methods.core.fit import Fit
from microsql.methods.core.pipeline import Pipeline
from microsql.methods.core.steps import Selector, Transformer
from microsql.methods.core.subsets import Subset, Training
from microsql.methods.preparation.fuzzify import Fuzzify
from microsql.methods.preparation.standardize import Standardize
from microsql.methods.selectors.welch import rank_by_welch
from microsql.resampling.splitters.hold_out import split_hold_out
from microsql.resampling.splitters.permutations import permute_outcome
from microsql.resampling.splitters.split import Split
from microsql.seeds import derive_seed
from microsql.studies.roc.grid import RocSettings

Recoding = tuple[Transformer, ...]


class Cell(NamedTuple):
    recoding: Recoding
    n_genes: int
    method: str


def make_replicate_splits(
    samples: Samples, settings: RocSettings, seed: int, fraction: float, replicate: int
) -> tuple[Split, Split]:
    """The same samples with their true training labels, and with those permuted."""

    def derive_replicate_seed(purpose: str, *more: bool) -> int:
        return derive_seed(seed, purpose, fraction, replicate, *more)

    train, test, *_ = split_hold_out(
        samples, fraction, settings.min_per_class, derive_replicate_seed("split")
    )
    null = permute_outcome(samples.take(train), derive_replicate_seed("null")).y
    return (
        Split(train, test, derive_replicate_seed("fit", False), is_shuffled=True),
        Split(train, test, derive_replicate_seed("fit", True), null, is_shuffled=True),
    )


def find_observed_genes(dataset: Dataset) -> Bools:
    """Boolean (genes,): whether a gene has any value that is not missing."""
    return np.asarray(~np.isnan(dataset.values).all(axis=0))


def build_recodings(settings: RocSettings) -> dict[tuple[bool, bool], Recoding]:
    """By whether the genes are standardised, and fuzzy. Standardising changes no membership."""
    return {
        (standardized, fuzzy): (Fuzzify(),) if fuzzy else (Standardize(),) * standardized
        for standardized, fuzzy in product(settings.standardized, settings.fuzzy)
    }


def simplify_recoding(recoding: Recoding, method: Pipeline) -> Recoding:
    """`recoding`, or none if it only standardises and `method` starts by standardising again."""
    is_redundant = not method.transformers and method.predictor.standardizes_input
    return () if is_redundant and recoding == (Standardize(),) else recoding


@dataclass(frozen=True)
class RankedGenes(Selector):
    """`impute+welch`, with medians found only where they are needed. A gene's weight is -ln p."""

    name = "ranked_genes"
    imputes = True
    is_nested = True

    def select(self, training: Training) -> Ints:
        return self.fit(training)["columns"]

    def fit(self, training: Training) -> Fit:
        x = training.x
        incomplete = np.flatnonzero(np.isnan(x.sum(axis=0)))
        medians = np.zeros(x.shape[1])
        if len(incomplete):
            medians[incomplete] = compute_observed_medians(x[:, incomplete])
            x = fill_missing(x, medians)
        unknown = np.flatnonzero(np.isnan(medians))
        genes, weights = rank_by_welch(x, training.y, training.n_classes, self.genes, last=unknown)
        fill = compute_observed_medians(training.x.take(genes, axis=1))
        return self.build_selection_fit(genes, weights).with_arrays({"median": fill})

    def apply(self, fit: Fit, x: Floats) -> Floats:
        return self.apply_to(fit, Subset.from_unlabelled(x))

    def apply_to(self, fit: Fit, subset: Subset) -> Floats:
        return fill_missing(subset.columns(fit["columns"]), fit["median"])


@dataclass(frozen=True)
class FirstColumns(Selector):
    """For genes that were ranked beforehand."""

    name = "first_columns"
    is_nested = True

    def select(self, training: Training) -> Ints:
        return np.arange(self.genes)

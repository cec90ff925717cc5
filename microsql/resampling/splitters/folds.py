"""Cross-validation folds that are stratified by the outcome.

A partition is an array that gives each sample the number of the fold in which it is tested.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from msgspec import Meta

from microsql.arrays import Ints
from microsql.data.dataset import Dataset
from microsql.data.samples import Samples
from microsql.errors import DataError
from microsql.findings import Finding
from microsql.kernels.statistics.group_folds import assign_groups
from microsql.resampling.splitters.split import GROUP_ORDERS_TRIED, Split
from microsql.seeds import derive_seed

NEVER_TESTED = -1
MIN_UNIT_COUNT = 6
"""Of a survival or continuous outcome, so that every training set can be split again."""

Folds = dict[tuple[int, int], Split]
"""Splits by repeat and fold."""


@dataclass(frozen=True)
class FoldSettings:
    folds: Annotated[int, Meta(ge=2, le=10_000)] = 10
    repeats: Annotated[int, Meta(ge=1, le=1_000)] = 1
    leave_one_out: bool = False
    """Make each sample, or each group, a fold. `folds` and `repeats` are then unused."""

    def create_folds(self, samples: Samples, seed: int) -> Folds:
        """They depend on neither the methods nor the names."""
        if self.leave_one_out:
            return split_leave_one_out(samples, seed)
        return split_k_fold(samples, self.folds, self.repeats, seed)

    def check_folds(self, dataset: Dataset) -> list[Finding]:
        """Where the cross-validation departs from what was asked, or removes batch effects."""
        findings = check_batches(dataset)
        if self.leave_one_out:
            return findings + [Finding("leave_one_out")] * bool(dataset.classes)
        if (allowed := count_max_folds(dataset.design)) < self.folds:
            values = {"used": allowed, "requested": self.folds}
            words = {"unit": "groups" if dataset.groups else "samples"}
            words["stratum"] = "class" if dataset.classes else "stratum of the outcome"
            findings.append(Finding("folds_reduced", {**values, **words}))
        return findings


def check_batches(dataset: Dataset) -> list[Finding]:
    finding = Finding("batch_correction", {"n_batches": len(dataset.batch_names)})
    return [finding] * dataset.design.has_batches


def require_two_folds(name: str, dataset: Dataset) -> None:
    """Refuse a data set whose outcome cannot be both learnt and tested."""
    outcome, units = dataset.outcome, dataset.design.units
    if outcome.kind != "class":
        n_units = int(outcome.get_metrics()[0].count_units(outcome, units))
        if n_units < MIN_UNIT_COUNT or not outcome.levels.any():
            needed = "with an event" if outcome.kind == "survival" else "whose target varies"
            raise DataError(
                f"A {outcome.kind} outcome needs at least {MIN_UNIT_COUNT} patients {needed}, but "
                f"{name!r} has {n_units if outcome.levels.any() else 0}."
            )
        return
    dataset.require_classes(name, 2)
    for code, label in enumerate(dataset.classes):
        if len(set(units[dataset.codes == code])) < 2:
            raise DataError(
                f"In {name!r} all samples of the class {label!r} are in one group. A group is "
                "never split, so the class cannot be both learnt and tested."
            )


def split_k_fold(samples: Samples, max_fold_count: int, repeats: int, seed: int) -> Folds:
    seeds = [derive_seed(seed, "folds", repeat) for repeat in range(repeats)]
    return _index_splits(
        [make_stratified_folds(samples, max_fold_count, own) for own in seeds], seed
    )


def split_leave_one_out(samples: Samples, seed: int) -> Folds:
    """Each sample, or each group, is a fold."""
    return _index_splits([np.unique(samples.units, return_inverse=True)[1]], seed)


def make_inner_splits(samples: Samples, outer: Split, max_fold_count: int) -> list[Split]:
    """Folds within the training samples of `outer`."""
    folds = make_inner_folds(samples.take(outer.train), max_fold_count, outer.seed, "pick")
    seed = derive_seed(outer.seed, "pick")
    return [
        Split(outer.train[s.train], outer.train[s.test], seed) for s in make_splits(folds, seed)
    ]


def make_inner_folds(
    samples: Samples, max_fold_count: int, seed: int, purpose: str = "inner folds"
) -> Ints:
    """A partition of a training set. A class that has one unit is NEVER_TESTED, and so is every
    sample if the rest cannot be split."""
    is_rare = np.count_nonzero(samples.count_by_unit(), axis=0)[samples.y] < 2
    tested = np.flatnonzero(~np.isin(samples.units, samples.units[is_rare]))
    folds = np.full(len(samples), NEVER_TESTED)
    if len(set(samples.y[tested].tolist())) >= 2:
        with suppress(DataError):
            rest = samples.take(tested)
            folds[tested] = make_stratified_folds(rest, max_fold_count, derive_seed(seed, purpose))
    return folds


def count_max_folds(samples: Samples) -> int:
    """The samples, or the groups, of the class that has fewest. Absent classes do not count."""
    sizes = np.count_nonzero(samples.count_by_unit(), axis=0)
    return int(sizes[sizes > 0].min())


def make_stratified_folds(samples: Samples, max_fold_count: int, seed: int) -> Ints:
    """A partition into min(`wanted`, `count_max_folds`) folds, which must be 2 or more."""
    n_folds, y, rng = (
        min(max_fold_count, count_max_folds(samples)),
        samples.y,
        np.random.default_rng(seed),
    )
    if samples.groups is not None:
        groups = np.unique(samples.groups, return_inverse=True)[1]
        return _group_folds(replace(samples, groups=groups), n_folds, rng)
    order = rng.permutation(len(y))
    folds = np.empty(len(y), dtype=np.int64)
    folds[order[np.argsort(y[order], kind="stable")]] = np.arange(len(y)) % n_folds
    return folds


def make_splits(folds: Ints, seed: int) -> list[Split]:
    """A split for each fold of a partition."""
    return [
        Split(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold), seed)
        for fold in range(folds.max() + 1)
    ]


def _index_splits(partitions: list[Ints], seed: int) -> Folds:
    return {
        (repeat, fold): split._replace(seed=derive_seed(seed, "fit", repeat, fold))
        for repeat, folds in enumerate(partitions)
        for fold, split in enumerate(make_splits(folds, seed))
    }


def _group_folds(samples: Samples, n_folds: int, rng: np.random.Generator) -> Ints:
    counts = samples.count_by_unit()
    for _ in range(GROUP_ORDERS_TRIED):
        # Large groups go first, so that small ones even the folds out; the jitter varies repeats.
        order = np.argsort(-counts.sum(axis=1) * rng.uniform(1, 3, len(counts)))
        folds = assign_groups(counts, order, n_folds)[samples.units]
        if count_max_folds(replace(samples, groups=folds)) >= 2:
            return folds
    raise DataError(
        "The groups cannot be put in folds so that every training set has every class. "
        "Each class needs more groups."
    )

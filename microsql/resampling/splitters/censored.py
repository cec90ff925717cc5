"""Folds for samples that have follow-up, of which some have no class."""

import numpy as np

from microsql.data.samples import Samples
from microsql.resampling.splitters.folds import Folds
from microsql.seeds import derive_seed


def with_censored(folds: Folds, samples: Samples, seed: int) -> Folds:
    """`folds` divide the samples that have a class, which come first, and stay as they are.

    Each of the others joins its group's fold, or else they are dealt round at random.
    """
    units, extended = samples.units, {}
    for repeat in sorted({repeat for repeat, _ in folds}):
        own = {fold: split for (number, fold), split in folds.items() if number == repeat}
        fold_of_unit = np.full(units.max() + 1, -1)
        for fold, split in own.items():
            fold_of_unit[units[split.test]] = fold
        rng = np.random.default_rng(derive_seed(seed, "censored", repeat))
        free = rng.permutation(np.flatnonzero(fold_of_unit < 0))
        fold_of_unit[free] = np.arange(len(free)) % len(own)
        for fold, split in own.items():
            is_tested = fold_of_unit[units] == fold
            train, test = np.flatnonzero(~is_tested), np.flatnonzero(is_tested)
            extended[repeat, fold] = split._replace(train=train, test=test)
    return extended

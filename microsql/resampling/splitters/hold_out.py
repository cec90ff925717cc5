"""Stratified hold-out splits."""

import math

import numpy as np

from microsql.arrays import Bools, Ints
from microsql.data.samples import Samples
from microsql.errors import DataError
from microsql.resampling.splitters.split import GROUP_ORDERS_TRIED, Split


def compute_training_sizes(class_sizes: Ints, fraction: float, minimum: int) -> Ints:
    """Each class's share, rounded half up, at least `minimum`, and leaving one for testing."""
    # Rounding first makes 0.3 x 15 a half, which in binary it is not.
    shares = [math.floor(round(fraction * size, 9) + 0.5) for size in class_sizes]
    return np.clip(shares, minimum, class_sizes - 1)


def split_hold_out(samples: Samples, fraction: float, minimum: int, seed: int) -> Split:
    """Train on `fraction` of each class, and on at least `minimum` of it. Rows are shuffled."""
    y, groups, rng = samples.y, samples.groups, np.random.default_rng(seed)
    target_sizes = compute_training_sizes(np.bincount(y), fraction, minimum)
    if groups is None:
        order = rng.permutation(len(y))
        in_training = np.zeros(len(y), dtype=bool)
        for k, size in enumerate(target_sizes):
            in_training[order[y[order] == k][:size]] = True
    else:
        in_training = _select_training_groups(samples.count_by_unit(), target_sizes, minimum, rng)[
            groups
        ]
    # A fresh shuffle: the order that chose the rows has the smaller classes early.
    return Split(rng.permutation(np.flatnonzero(in_training)), np.flatnonzero(~in_training), seed)


def _select_training_groups(
    counts: Ints, target_sizes: Ints, minimum: int, rng: np.random.Generator
) -> Bools:
    """Take groups in random order while they bring the class sizes nearer to those wanted."""
    totals = counts.sum(axis=0)
    for _ in range(GROUP_ORDERS_TRIED):
        chosen = np.zeros(len(counts), dtype=bool)
        sizes = np.zeros_like(target_sizes)
        for group in rng.permutation(len(counts)):
            grown = sizes + counts[group]
            needed = counts[group][sizes < minimum].any()
            nearer = np.abs(grown - target_sizes).sum() <= np.abs(sizes - target_sizes).sum()
            if (needed or nearer) and (grown < totals).all():
                chosen[group], sizes = True, grown
        if (sizes >= minimum).all():
            return chosen
    raise DataError(
        f"The groups cannot be split so that every class has {minimum} training samples and a "
        "test sample. Each class needs more groups."
    )

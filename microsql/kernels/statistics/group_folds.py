"""Assigning whole groups to folds so that each class is spread evenly."""

import numpy as np

from microsql.arrays import Ints
from microsql.kernels.jit import kernel
from microsql.kernels.random import create_stream, draw_permutation


@kernel
def assign_groups(counts: Ints, order: Ints, n_folds: int) -> Ints:
    """Give each group, a row of class counts, to the fold that has least of its classes."""
    n_groups, n_classes = counts.shape
    fold_counts = np.zeros((n_folds, n_classes))
    totals = np.zeros(n_classes)
    folds = np.empty(n_groups, np.int64)
    for group in order:
        best, min_overlap, min_size = 0, np.inf, np.inf
        for fold in range(n_folds):
            overlap, size = 0.0, 0.0
            for k in range(n_classes):
                overlap += counts[group, k] * fold_counts[fold, k] / (1 + totals[k]) ** 2
                size += fold_counts[fold, k]
            if overlap < min_overlap or (overlap == min_overlap and size < min_size):
                best, min_overlap, min_size = fold, overlap, size
        folds[group] = best
        for k in range(n_classes):
            fold_counts[best, k] += counts[group, k]
            totals[k] += counts[group, k]
    return folds


@kernel
def assign_folds(y: Ints, groups: Ints, n_classes: int, n_folds: int, seed: int) -> Ints:
    """Inner folds: the groups of each class are assigned round-robin, in random order.

    A rare class does not lower the number of folds, because these fits can do without a class.
    """
    rows = np.flatnonzero(y >= 0)
    order = np.empty(len(rows), np.int64)
    draw_permutation(create_stream(seed), order)
    folds, group_folds = np.zeros_like(y), np.full(groups.max() + 1, -1)
    assigned_count = 0
    for k in range(n_classes):
        for position in order:
            i = rows[position]
            if y[i] == k:
                if group_folds[groups[i]] < 0:
                    group_folds[groups[i]] = assigned_count % n_folds
                    assigned_count += 1
                folds[i] = group_folds[groups[i]]
    return folds

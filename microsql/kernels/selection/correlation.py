"""Each gene's squared correlation with a target, in a training set and its inner folds.

Sums are taken once for each inner fold, in one pass over the matrix, and then combined.
"""

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.kernels.jit import kernel
from microsql.kernels.linalg.gene_matrix import MIN_VARIATION, fill_missing_lanes
from microsql.kernels.simd.lanes import as_lanes, load, repeat, where
from microsql.kernels.simd.prefetch import prefetch

VALUES, SQUARES, PRODUCTS = range(3)


@kernel
def compute_squared_correlations(
    tiles: np.ndarray, fill: np.ndarray, y: Ints, target: Floats, folds: Ints
) -> np.ndarray:
    """The counterpart of `separations` for a numeric `target`, over the rows where `y` >= 0.

    There is a row without each inner fold (none if `folds` is all zero), a row for the whole
    training set, and last its sums of squares.
    """
    n_folds, width = folds.max() + 1, tiles.shape[2]
    n_sets = n_folds + 1 if n_folds > 1 else 1
    members, sizes = np.empty((n_folds, len(y)), np.uint64), np.zeros(n_folds, np.int64)
    member_targets = np.empty((n_folds, len(y)), tiles.dtype)
    for i in range(len(y)):
        if y[i] >= 0:
            members[folds[i], sizes[folds[i]]] = i
            member_targets[folds[i], sizes[folds[i]]] = target[i]
            sizes[folds[i]] += 1
    # The extra fold is empty: leaving it out leaves the whole training set.
    moments = np.empty((n_folds + 1, 3), tiles.dtype)
    for left_out in range(n_folds + 1):
        count, target_sum, target_squares = 1e-30, 0.0, 0.0
        for i in range(len(y)):
            if y[i] >= 0 and folds[i] != left_out:
                count, target_sum = count + 1, target_sum + target[i]
                target_squares += target[i] ** 2
        variation = target_squares - target_sum**2 / count
        moments[left_out, 0], moments[left_out, 1] = 1 / count, target_sum / count
        moments[left_out, 2] = 1 / variation if variation > 1e-9 else 0.0

    out = np.empty((n_sets + 1, len(tiles), width), tiles.dtype)
    values, scores = as_lanes(tiles), as_lanes(out)
    sums = as_lanes(np.zeros((n_folds, 3, width), tiles.dtype))
    zero = repeat(0.0, sums[0, 0])
    for tile in range(len(tiles)):
        missing = load(fill, tile * width)
        for i in range(len(y)):
            prefetch(tiles, ((tile + 1) * len(y) + i) * width)
        for fold in range(n_folds):
            total = squares = products = zero
            for member in range(sizes[fold]):
                value = fill_missing_lanes(values[tile, members[fold, member]], missing)
                total, squares = total + value, squares + value * value
                products += member_targets[fold, member] * value
            sums[fold, VALUES], sums[fold, SQUARES], sums[fold, PRODUCTS] = total, squares, products
        for row in range(n_sets):
            left_out = row + n_folds + 1 - n_sets
            total = squares = products = zero
            for fold in range(n_folds):
                if fold != left_out:
                    total, squares = total + sums[fold, VALUES], squares + sums[fold, SQUARES]
                    products += sums[fold, PRODUCTS]
            spread = squares - total * total * moments[left_out, 0]
            products -= total * moments[left_out, 1]
            varies = spread > MIN_VARIATION * squares + 1e-30
            explained = products * products * moments[left_out, 2]
            scores[row, tile] = where(varies, explained / spread, 0.0)
            scores[n_sets, tile] = where(varies, spread, 0.0)
    return out.reshape(n_sets + 1, -1)

"""How well each gene separates the classes, in a training set and its inner folds, in one pass.

Sums are taken once for each class within each inner fold, and then put together.
"""

import numpy as np

from microsql.arrays import Ints
from microsql.kernels.jit import kernel
from microsql.kernels.linalg.gene_matrix import MIN_VARIATION, fill_missing_lanes
from microsql.kernels.simd.lanes import as_lanes, load, repeat, where
from microsql.kernels.simd.prefetch import prefetch

MIN_SCORE = np.float32(2.0**-24)
# The upper half of a positive float32 rises with its value, in 128 steps for each doubling.
LOWEST_BIN = int(MIN_SCORE.view(np.int32)) >> 16
N_BINS = 128 * 28


@kernel
def compute_separations(
    tiles: np.ndarray, fill: np.ndarray, y: Ints, n_classes: int, folds: Ints
) -> np.ndarray:
    """Each gene's proportion of variance between the classes, which ranks as Fisher's score.

    There is a row without each inner fold (none if `folds` is all zero), a row for the whole
    training set, and last its sums of squares.
    """
    n_folds, width = folds.max() + 1, tiles.shape[2]
    n_sets = n_folds + 1 if n_folds > 1 else 1
    members = np.empty((n_folds + 1, n_classes, len(y)), np.uint64)
    sizes = np.zeros((n_folds + 1, n_classes), np.int64)
    for i in range(len(y)):
        if y[i] >= 0:
            members[folds[i], y[i], sizes[folds[i], y[i]]] = i
            sizes[folds[i], y[i]] += 1
    inverse_sizes = np.zeros((n_folds + 1, n_classes + 1), tiles.dtype)
    for left_out in range(n_folds + 1):
        n = 0
        for k in range(n_classes):
            size = -sizes[left_out, k]
            for fold in range(n_folds):
                size += sizes[fold, k]
            inverse_sizes[left_out, k] = 1 / size if size else 0.0
            n += size
        inverse_sizes[left_out, n_classes] = 1 / max(n, 1)

    out = np.empty((n_sets + 1, len(tiles), width), tiles.dtype)
    values, scores = as_lanes(tiles), as_lanes(out)
    # The extra fold is empty: leaving it out leaves the whole training set.
    sums = as_lanes(np.zeros((n_folds + 1, n_classes, width), tiles.dtype))
    squares = as_lanes(np.zeros((n_folds + 1, width), tiles.dtype))
    class_sums = as_lanes(np.zeros((n_classes, width), tiles.dtype))
    zero = repeat(0.0, squares[0])
    for tile in range(len(tiles)):
        missing = load(fill, tile * width)
        for i in range(len(y)):
            prefetch(tiles, ((tile + 1) * len(y) + i) * width)
        for k in range(n_classes):
            class_sums[k] = zero
        for fold in range(n_folds):
            fold_squares = zero
            for k in range(n_classes):
                cell = zero
                for member in range(sizes[fold, k]):
                    value = fill_missing_lanes(values[tile, members[fold, k, member]], missing)
                    cell += value
                    fold_squares += value * value
                sums[fold, k] = cell
                class_sums[k] += cell
            squares[fold] = fold_squares
        for row in range(n_sets):
            left_out = row + n_folds + 1 - n_sets
            kept_squares = grand_sum = explained = zero
            for fold in range(n_folds):
                if fold != left_out:
                    kept_squares += squares[fold]
            for k in range(n_classes):
                kept = class_sums[k] - sums[left_out, k]
                grand_sum += kept
                explained += kept * kept * inverse_sizes[left_out, k]
            level = grand_sum * grand_sum * inverse_sizes[left_out, n_classes]
            spread = kept_squares - level
            varies = spread > MIN_VARIATION * kept_squares + 1e-30
            scores[row, tile] = where(varies, (explained - level) / spread, 0.0)
            scores[n_sets, tile] = where(varies, spread, 0.0)
    return out.reshape(n_sets + 1, -1)


@kernel
def select_best_genes(separation: np.ndarray, emphasis: np.ndarray, count: int) -> Ints:
    """The genes with the highest separation x emphasis squared, in order; ties go to the first.

    A counting sort on the leading bits leaves an insertion sort almost nothing to do.
    """
    scores, out = np.empty(len(emphasis), np.float32), np.empty(count, np.int64)
    for j in range(len(scores)):
        scores[j] = max(separation[j] * emphasis[j] * emphasis[j], MIN_SCORE)
    bits = scores.view(np.uint32)
    starts = np.zeros(N_BINS, np.uint32)
    for j in range(len(bits)):
        starts[np.uint64(min((bits[j] >> 16) - LOWEST_BIN, N_BINS - 1))] += 1
    taken, lowest = 0, N_BINS
    while taken < len(out):
        lowest -= 1
        starts[lowest], taken = taken, taken + starts[lowest]
    candidates = np.empty(taken + 1, np.uint64)
    found = 0
    for j in range(len(bits)):
        candidates[np.uint64(found)] = j
        found += bits[j] >> 16 >= lowest + LOWEST_BIN
    # A key holds the score above the complement of the position, so one comparison orders both.
    keys = np.empty(taken, np.int64)
    for position in range(taken):
        gene = candidates[position]
        level = np.uint64(min((bits[gene] >> 16) - LOWEST_BIN, N_BINS - 1))
        keys[starts[level]] = (np.int64(bits[gene]) << 32) + (0xFFFFFFFF - np.int64(gene))
        starts[level] += 1
    for position in range(1, taken):
        key, index = keys[position], min(position, len(out))
        while index > 0 and keys[np.uint64(index - 1)] < key:
            keys[np.uint64(index)] = keys[np.uint64(index - 1)]
            index -= 1
        keys[index] = key
    for rank in range(len(out)):
        out[rank] = 0xFFFFFFFF - (keys[rank] & 0xFFFFFFFF)
    return out

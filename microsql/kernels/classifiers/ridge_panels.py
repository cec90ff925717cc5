"""Weighted ridge regressions of some targets on nested panels of genes, in dual form.

Each panel's Gram matrix is that of the smaller one plus the new genes. It covers every sample,
so the scores of those outside the training set cost nothing more.
"""

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.kernels.jit import helper
from microsql.kernels.linalg.gene_matrix import build_training_mask, standardize_genes
from microsql.kernels.simd.lanes import SINGLES, as_lanes, load, maximum, minimum, repeat, total
from microsql.kernels.simd.prefetch import prefetch
from microsql.kernels.simd.products import (
    ROWS,
    add_multiple,
    compute_four_products,
    count_blocks,
    dot,
)

GENES_PER_PASS = 64
TOLERANCE = 1e-3
MAX_STEP_COUNT = 500
DUAL, SCORE, RESIDUAL, DIRECTION, PRODUCT, CURVED = range(6)


@helper
def fit_ridge_panels(
    genes: np.ndarray,
    fill: np.ndarray,
    ranking: Ints,
    sds: np.ndarray,
    y: Ints,
    targets: Floats,
    weights: Floats,
    sizes: Ints,
    ridges: Floats,
    limit: float,
) -> tuple[Floats, Floats, bool]:
    """Duals and scores, both (members, n, outputs), and whether every system converged.

    The members are each of `sizes` with each ridge in turn, fitted on the rows where `y` >= 0.
    A ridge is in units of the mean variance that `sds` gives a panel's genes. Each gene is
    clipped at `limit` standard deviations from its mean.
    """
    (n, n_outputs), n_blocks = targets.shape, genes.shape[1]
    gram = np.zeros((n_blocks, n_blocks * SINGLES, SINGLES), np.float32)
    scaled = np.empty((GENES_PER_PASS, n_blocks, SINGLES), np.float32)
    shape = len(sizes) * len(ridges), n, n_outputs
    duals, scores = np.zeros(shape), np.zeros(shape)
    rows = np.flatnonzero(y >= 0)
    packed = np.empty((n_blocks, len(rows), SINGLES), np.float32)
    # Several outputs are class indicators, which sum to one: the last follows from the others.
    n_targets, is_converged = max(n_outputs - 1, 1), True
    n_systems, done, variance = len(ridges) * n_targets, 0, 0.0
    penalties = np.empty(len(ridges))
    for panel in range(len(sizes)):
        while done < sizes[panel]:
            chosen = ranking[done : min(done + GENES_PER_PASS, sizes[panel])]
            standardize_genes(genes, fill, chosen, sds, y, scaled)
            if limit < np.inf:
                _clip_genes(scaled, chosen, sds, y, limit)
            done += len(chosen)
            for gene in chosen:
                variance += sds[gene] ** 2
            _add_products(gram, scaled, len(chosen), n, genes, ranking[done : done + len(scaled)])
        for ridge in range(len(ridges)):
            penalties[ridge] = ridges[ridge] * variance / done
        _pack(gram, rows, packed)
        for first in range(0, n_systems, ROWS):
            systems = np.arange(first, min(first + ROWS, n_systems))
            dual, score, is_solved = _solve(packed, rows, targets, weights, systems, penalties)
            is_converged &= is_solved
            for s, system in enumerate(systems):
                choice, k = divmod(system, n_targets)
                member = panel * len(penalties) + choice
                for i in range(n):
                    duals[member, i, k], scores[member, i, k] = dual[s, i], score[s, i]
                    if n_outputs > 1:
                        duals[member, i, -1] -= dual[s, i]
                        scores[member, i, -1] -= score[s, i]
    return duals, scores, is_converged


@helper
def _clip_genes(scaled: np.ndarray, chosen: Ints, sds: np.ndarray, y: Ints, limit: float) -> None:
    """Clip standardised genes in place, and centre them again on the rows where `y` >= 0."""
    values, mask, count = as_lanes(scaled), as_lanes(build_training_mask(y)), 0.0
    for block in range(len(mask)):
        count += total(mask[block])
    for rank in range(len(chosen)):
        bound, sums = limit * sds[chosen[rank]], repeat(0.0, mask[0])
        for block in range(len(mask)):
            values[rank, block] = minimum(maximum(values[rank, block], -bound), bound)
            sums += mask[block] * values[rank, block]
        mean = total(sums) / count
        for block in range(len(mask)):
            values[rank, block] -= mean


@helper
def _add_products(
    gram: np.ndarray, scaled: np.ndarray, count: int, n: int, genes: np.ndarray, upcoming: Ints
) -> None:
    """Add the first `count` genes to the blocks of `gram` on and below its diagonal.

    Meanwhile the genes that are `upcoming` are fetched, one with each block.
    """
    fetched, n_blocks = 0, len(gram)
    by_sample, vectors, sums = scaled.reshape(len(scaled), -1).T, as_lanes(scaled).T, as_lanes(gram)
    for block in range(n_blocks):
        for row in range(block * SINGLES, count_blocks(n, ROWS) * ROWS, ROWS):
            for line in range(n_blocks + 1 if fetched < len(upcoming) else 0):
                prefetch(genes, (upcoming[fetched] * n_blocks + line) * SINGLES)
            fetched += 1
            a, b, c, d = compute_four_products(by_sample, row, vectors, block, count)
            sums[block, row] += a
            sums[block, row + 1] += b
            sums[block, row + 2] += c
            sums[block, row + 3] += d


@helper
def _pack(gram: np.ndarray, rows: Ints, packed: np.ndarray) -> None:
    """Copy `rows` of the symmetric matrix whose lower blocks are in `gram`."""
    whole, lower = as_lanes(packed), as_lanes(gram)
    for block in range(len(gram)):
        for position, i in enumerate(rows):
            if i >= block * SINGLES:
                whole[block, position] = lower[block, i]
            else:
                mirrored, lane = gram[i // SINGLES, block * SINGLES :], np.uint64(i % SINGLES)
                for j in range(SINGLES):
                    packed[block, position, j] = mirrored[j, lane]


@helper
def _solve(
    gram: np.ndarray, rows: Ints, targets: Floats, weights: Floats, systems: Ints, penalties: Floats
) -> tuple[np.ndarray, np.ndarray, bool]:
    """Conjugate gradients on (R gram R + penalty) dual / R = centred target / R, R = sqrt(weights).

    A system is a penalty and an output. Up to ROWS of them share each pass over `gram`.
    """
    work = np.zeros((6, ROWS, len(gram), SINGLES), np.float32)
    flat, n_targets = work.reshape(6, ROWS, -1), max(targets.shape[1] - 1, 1)
    roots, weight_sum = np.zeros(len(gram) * SINGLES, np.float32), 0.0
    for i in rows:
        roots[i], weight_sum = np.sqrt(weights[i]), weight_sum + weights[i]
    vectors, kernel = as_lanes(work), as_lanes(gram)
    dual, score, residual = vectors[DUAL], vectors[SCORE], vectors[RESIDUAL]
    direction, product, curved = vectors[DIRECTION], vectors[PRODUCT], vectors[CURVED]
    factors = np.zeros((ROWS, len(rows)), np.float32)
    squares, thresholds = np.zeros(ROWS), np.zeros(ROWS)
    for s, system in enumerate(systems):
        k, target_sum = system % n_targets, 0.0
        for i in rows:
            target_sum += targets[i, k]
        for i in rows:
            centred = targets[i, k] - weights[i] * target_sum / weight_sum
            flat[RESIDUAL, s, i] = flat[DIRECTION, s, i] = centred / roots[i]
        squares[s] = dot(residual, s, residual, s)
        thresholds[s] = squares[s] * TOLERANCE**2
    unsolved = 0
    for _ in range(MAX_STEP_COUNT):
        unsolved = 0
        for s in range(len(systems)):
            unsolved += squares[s] > thresholds[s]
            for position, i in enumerate(rows):
                factors[s, position] = flat[DIRECTION, s, np.uint64(i)] * roots[np.uint64(i)]
        if not unsolved:
            break
        for block in range(len(gram)):
            a, b, c, d = compute_four_products(factors, 0, kernel, block, len(rows))
            product[0, block], product[1, block], product[2, block], product[3, block] = a, b, c, d
        for s, system in enumerate(systems):
            if squares[s] <= thresholds[s]:
                continue
            penalty = penalties[system // n_targets]
            for block in range(len(gram)):
                weighted = load(roots, block * SINGLES) * product[s, block]
                curved[s, block] = penalty * direction[s, block] + weighted
            length = squares[s] / dot(direction, s, curved, s)
            add_multiple(dual, s, length, direction, s)
            add_multiple(score, s, length, product, s)
            add_multiple(residual, s, -length, curved, s)
            before, squares[s] = squares[s], dot(residual, s, residual, s)
            for block in range(len(gram)):
                direction[s, block] = residual[s, block] + squares[s] / before * direction[s, block]
    for s in range(len(systems)):
        for i in rows:
            flat[DUAL, s, i] *= roots[i]
    return flat[DUAL], flat[SCORE], unsolved == 0

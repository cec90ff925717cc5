"""MDL discretisation (Fayyad and Irani 1993) and mRMR selection (Ding and Peng 2005), in bits."""

import math

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.kernels.jit import helper, kernel

REDUNDANCY_OFFSET = 0.01
EQUAL_BITS = 1e-10


@kernel
def compute_mdl_levels(genes: Floats, orders: Ints, y: Ints, n_classes: int) -> tuple[Ints, Floats]:
    """Each value's level, from 0, and each gene's mutual information with the class.

    `genes` is (p, n), and `orders` sorts each of its rows.
    """
    p, n = genes.shape
    levels, relevance = np.empty((p, n), np.int64), np.zeros(p)
    x_log_x = _tabulate_x_log_x(n)
    # below[i, k]: the samples of class k among the i lowest.
    below = np.zeros((n + 1, n_classes), np.int64)
    stops = np.empty(n + 1, np.int64)
    for j in range(p):
        for i in range(n):
            for k in range(n_classes):
                below[i + 1, k] = below[i, k] + (y[orders[j, i]] == k)
        start, level, depth, stops[0] = 0, 0, 0, n
        while depth >= 0:
            cut, gain = _find_accepted_cut(genes[j], orders[j], below, start, stops[depth], x_log_x)
            if cut:
                relevance[j] += gain / n
                depth += 1
                stops[depth] = cut
            else:
                for i in range(start, stops[depth]):
                    levels[j, orders[j, i]] = level
                start, level, depth = stops[depth], level + 1, depth - 1
    return levels, relevance


@helper
def _find_accepted_cut(
    gene: Floats, order: Ints, below: Ints, start: int, stop: int, x_log_x: Floats
) -> tuple[int, float]:
    """The best cut of a range, and the bits that it saves in all; 0 if MDL rejects it."""
    best, min_bits = 0, np.inf
    for cut in range(start + 1, stop):
        bits = x_log_x[cut - start] + x_log_x[stop - cut]
        for k in range(below.shape[1]):
            bits -= x_log_x[below[cut, k] - below[start, k]]
            bits -= x_log_x[below[stop, k] - below[cut, k]]
        if bits < min_bits - EQUAL_BITS and gene[order[cut - 1]] < gene[order[cut]]:
            best, min_bits = cut, bits
    if not best:
        return 0, 0.0
    classes, entropy = _compute_entropy(below, start, stop, x_log_x)
    left_classes, left_entropy = _compute_entropy(below, start, best, x_log_x)
    right_classes, right_entropy = _compute_entropy(below, best, stop, x_log_x)
    cost = math.log2((stop - start - 1) * (3.0**classes - 2)) - classes * entropy
    cost += left_classes * left_entropy + right_classes * right_entropy
    gain = entropy * (stop - start) - min_bits
    return best if gain > cost + EQUAL_BITS else 0, gain


@helper
def _compute_entropy(below: Ints, start: int, stop: int, x_log_x: Floats) -> tuple[int, float]:
    """The number of classes in a range, and their entropy."""
    classes, bits = 0, x_log_x[stop - start]
    for k in range(below.shape[1]):
        classes += below[stop, k] > below[start, k]
        bits -= x_log_x[below[stop, k] - below[start, k]]
    return classes, bits / (stop - start)


@kernel
def rank_by_mrmr(levels: Ints, relevance: Floats, count: int, quotient: bool) -> Ints:
    """The rows of `levels` in the order of their selection. Ties go to the first."""
    p, n = levels.shape
    x_log_x = _tabulate_x_log_x(n)
    widths, entropies = np.empty(p, np.int64), np.empty(p)
    cells = np.zeros((levels.max() + 1) ** 2, np.int64)
    for j in range(p):
        widths[j] = levels[j].max() + 1
        entropies[j] = _compute_joint_entropy(
            levels[j], levels[j], widths[j], widths[j], cells, x_log_x
        )
    redundancy, is_chosen, order = np.zeros(p), np.zeros(p), np.empty(count, np.int64)
    for size in range(count):
        best, highest = 0, -np.inf
        for j in range(p):
            mean = redundancy[j] / max(size, 1)
            score = relevance[j] / (mean + REDUNDANCY_OFFSET) if quotient else relevance[j] - mean
            if score > highest + EQUAL_BITS and not is_chosen[j]:
                best, highest = j, score
        order[size], is_chosen[best] = best, 1
        for j in range(p):
            if widths[best] > 1 and widths[j] > 1 and not is_chosen[j]:
                joint = _compute_joint_entropy(
                    levels[best], levels[j], widths[best], widths[j], cells, x_log_x
                )
                redundancy[j] += entropies[best] + entropies[j] - joint
    return order


@helper
def _compute_joint_entropy(
    a: Ints, b: Ints, a_width: int, b_width: int, cells: Ints, x_log_x: Floats
) -> float:
    """`cells` is all zero, before and after."""
    for i in range(len(a)):
        cells[a[i] * b_width + b[i]] += 1
    bits = x_log_x[len(a)]
    for cell in range(a_width * b_width):
        bits -= x_log_x[cells[cell]]
        cells[cell] = 0
    return bits / len(a)


@helper
def _tabulate_x_log_x(n: int) -> Floats:
    table = np.zeros(n + 1)
    for i in range(1, n + 1):
        table[i] = i * math.log2(i)
    return table

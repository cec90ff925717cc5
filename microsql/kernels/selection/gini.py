"""The lowest Gini impurity that one threshold on a gene can reach."""

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.kernels.jit import kernel


@kernel
def compute_min_impurities(genes: Floats, orders: Ints, y: Ints, sizes: Ints) -> Floats:
    """`genes` is (p, n), `orders` sorts each of its rows, and `sizes` counts each class."""
    p, n = genes.shape
    impurities, left = np.empty(p), np.empty(len(sizes), np.int64)
    all_squares = 0
    for size in sizes:
        all_squares += size * size
    for j in range(p):
        for k in range(len(sizes)):
            left[k] = 0
        left_squares, right_squares, max_purity = 0, all_squares, all_squares / n
        for cut in range(1, n):
            k = y[orders[j, cut - 1]]
            left_squares += 2 * left[k] + 1
            right_squares -= 2 * (sizes[k] - left[k]) - 1
            left[k] += 1
            if genes[j, orders[j, cut - 1]] < genes[j, orders[j, cut]]:
                max_purity = max(max_purity, left_squares / cut + right_squares / (n - cut))
        impurities[j] = 1 - max_purity / n
    return impurities

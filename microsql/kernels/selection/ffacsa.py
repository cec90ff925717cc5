"""Growing a committee of single-gene voters under the loss sum(max(0, 1/2 - margin)^2)."""

import numpy as np

from microsql.arrays import Bools, Ints
from microsql.kernels.jit import kernel


@kernel
def select_committee(is_right: Bools, count: int) -> Ints:
    """`is_right` (n, p) tells where each gene votes for the true class. Ties go to the first.

    With t voters, 2t times a shortfall is an integer, so losses are compared exactly.
    """
    n, p = is_right.shape
    margins, order = np.zeros(n, np.int64), np.empty(count, np.int64)
    loss_reductions, is_free = np.empty(p, np.int64), np.ones(p, np.int64)
    for size in range(count):
        for j in range(p):
            loss_reductions[j] = 1
        for i in range(n):
            shortfall = size + 1 - 2 * margins[i]
            reduction = max(0, shortfall + 2) ** 2 - max(0, shortfall - 2) ** 2
            if reduction:
                for j in range(p):
                    loss_reductions[j] += reduction if is_right[i, j] else 0
        best, highest = 0, 0
        for j in range(p):
            if loss_reductions[j] > highest and is_free[j]:
                best, highest = j, loss_reductions[j]
        order[size], is_free[best] = best, 0
        for i in range(n):
            margins[i] += 1 if is_right[i, best] else -1
    return order

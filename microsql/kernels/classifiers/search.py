"""Choosing among the settings of a grid."""

import numpy as np

from microsql.arrays import Ints
from microsql.kernels.jit import kernel


@kernel
def find_median_of_best(correct: np.ndarray) -> Ints:
    """Map counts (fits, a, b, c) to (fits, 3): each axis's lower median among the best settings."""
    n_fits, n_a, n_b, n_c = correct.shape
    chosen = np.zeros((n_fits, 3), np.int64)
    ties = np.zeros((n_fits, 3, max(n_a, n_b, n_c)), np.int64)
    for fit in range(n_fits):
        best, n_tied = -1.0, 0
        for count in correct[fit].flat:
            best = max(best, count)
        for a in range(n_a):
            for b in range(n_b):
                for c in range(n_c):
                    tied = correct[fit, a, b, c] == best
                    ties[fit, 0, a] += tied
                    ties[fit, 1, b] += tied
                    ties[fit, 2, c] += tied
                    n_tied += tied
        for axis in range(3):
            seen = ties[fit, axis, 0]
            while 2 * seen < n_tied:
                chosen[fit, axis] += 1
                seen += ties[fit, axis, chosen[fit, axis]]
    return chosen

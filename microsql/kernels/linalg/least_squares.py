"""Minimum-norm least squares for many small problems."""

import numpy as np

from microsql.arrays import Floats
from microsql.kernels.jit import kernel
from microsql.kernels.linalg.pseudo_inverse import compute_pseudo_inverse_factors
from microsql.kernels.simd.lanes import DOUBLES, as_lanes
from microsql.kernels.simd.products import add_multiple, count_blocks


@kernel
def solve_minimum_norm(designs: Floats, targets: Floats) -> Floats:
    """Map (problems, columns, n) and (problems, n) to padded rows of weights, one a problem.

    A sample whose target is zero takes no part.
    """
    n_problems, n_columns, n = designs.shape
    n_vectors = count_blocks(n_columns, DOUBLES)
    weights = np.zeros((n_problems, n_vectors, DOUBLES))
    solutions = as_lanes(weights)
    left = as_lanes(np.zeros((n_columns, n_vectors, DOUBLES)))
    rows = np.zeros((n, n_vectors, DOUBLES))
    active_targets = np.empty(n)
    for problem in range(n_problems):
        size = 0
        for i in range(n):
            if targets[problem, i] != 0:
                for j in range(n_columns):
                    rows[size, j // DOUBLES, j % DOUBLES] = designs[problem, j, i]
                active_targets[size] = targets[problem, i]
                size += 1
        rank, right = compute_pseudo_inverse_factors(as_lanes(rows), size, left)
        for r in range(rank):
            coordinate = 0.0
            for i in range(size):
                coordinate += right[r, i // DOUBLES, i % DOUBLES] * active_targets[i]
            add_multiple(solutions, problem, coordinate, left, r)
    return weights

"""Kohonen's LVQ1: samples pull their nearest prototype if it has their class, and else push it."""

import numpy as np

from microsql.arrays import Bools, Floats, Ints
from microsql.kernels.jit import kernel
from microsql.kernels.simd.lanes import as_lanes, repeat, total


@kernel
def move_prototypes(
    x: Floats, y: Ints, prototypes: Floats, exists: Bools, passes: int, rate: float
) -> None:
    """`x` and `prototypes` are padded rows; `exists` is (fits, classes, per class)."""
    samples, moving = as_lanes(x), as_lanes(prototypes)
    n_fits, n, n_vectors = samples.shape
    per_class, in_use = exists.shape[2], exists.reshape((n_fits, -1))
    for fit in range(n_fits):
        for epoch in range(passes):
            step = rate * (1 - epoch / passes)
            for i in range(n):
                nearest, shortest = 0, np.inf
                for q in range(moving.shape[1]):
                    squares = repeat(0.0, samples[0, 0, 0])
                    for block in range(n_vectors):
                        difference = samples[fit, i, block] - moving[fit, q, block]
                        squares += difference * difference
                    distance = total(squares) if in_use[fit, q] else np.inf
                    nearest = q if distance < shortest else nearest
                    shortest = min(distance, shortest)
                is_own = np.uint64(nearest - y[fit, i] * per_class) < np.uint64(per_class)
                signed_rate = step * (2 * is_own - 1)
                for block in range(n_vectors):
                    current = moving[fit, nearest, block]
                    moving[fit, nearest, block] = current + signed_rate * (
                        samples[fit, i, block] - current
                    )

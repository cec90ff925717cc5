"""From scores to classes. Ties follow an order drawn at fit time, so no class is favoured."""

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.kernels.jit import kernel
from microsql.kernels.random import create_stream, draw_permutation

FAILED = -1


@kernel
def draw_class_orders(seeds: Ints, n_classes: int) -> Ints:
    orders = np.empty((len(seeds), n_classes), np.int64)
    state = create_stream(seeds[0])
    for fit in range(len(seeds)):
        # The complement keeps these draws apart from those of the fit itself.
        state[0] = ~seeds[fit]
        draw_permutation(state, orders[fit])
    return orders


@kernel
def select_top_classes(scores: Floats, orders: Ints) -> Ints:
    """Map (fits, m, classes) to (fits, m), with FAILED where a score is not finite."""
    n_fits, n_samples, n_classes = scores.shape
    classes = np.empty((n_fits, n_samples), np.int64)
    for fit in range(n_fits):
        for i in range(n_samples):
            best, highest, finite = 0, -np.inf, True
            for rank in range(n_classes):
                k = orders[fit, rank]
                score = scores[fit, i, k]
                finite &= abs(score) < np.inf
                best = k if score > highest else best
                highest = max(highest, score)
            classes[fit, i] = best if finite else FAILED
    return classes

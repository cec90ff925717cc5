"""One model per pair of classes: which samples each sees, and how their votes become scores."""

from functools import cache

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.kernels.jit import inline, kernel
from microsql.kernels.simd.lanes import Lanes


@cache
def pair_signs(n_classes: int) -> Floats:
    """(pairs, classes): +1 for a pair's first class, -1 for its second, else 0."""
    first, second = np.triu_indices(n_classes, 1)
    return np.eye(n_classes)[first] - np.eye(n_classes)[second]


def pair_targets(y: Ints, n_classes: int) -> Floats:
    """Map labels (fits, n) to each pair's signs (fits, pairs, n)."""
    return np.ascontiguousarray(pair_signs(n_classes)[:, y].swapaxes(0, 1))


@inline
def vote_score(net_wins: Lanes, margin: Lanes, size: Lanes) -> Lanes:
    """Wins less losses, plus the summed decision values (`size` is their absolute value)
    squashed to less than half a win."""
    return net_wins + margin / (2 * (size + 1))


@kernel
def vote_scores(decisions: Floats, n_classes: int) -> Floats:
    """Map decision values (fits, pairs, m), positive for a pair's first class, to scores."""
    n_fits, _, m = decisions.shape
    scores = np.empty((n_fits, m, n_classes))
    for fit in range(n_fits):
        for i in range(m):
            for k in range(n_classes):
                net_wins = margin = 0.0
                for other in range(n_classes):
                    if other != k:
                        a, b = min(k, other), max(k, other)
                        pair = a * (2 * n_classes - a - 3) // 2 + b - 1
                        decision = decisions[fit, pair, i] * (1 if k == a else -1)
                        net_wins += (decision > 0) - (decision < 0)
                        margin += decision
                scores[fit, i, k] = vote_score(net_wins, margin, abs(margin))
    return scores

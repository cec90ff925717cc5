"""Three fuzzy memberships per gene: low, medium and high."""

import numpy as np

from microsql.arrays import Floats
from microsql.kernels.jit import inline, kernel
from microsql.kernels.statistics.quantiles import compute_feature_quantiles


def compute_cut_points(x: Floats) -> Floats:
    """Each feature's minimum, 33rd and 66th percentiles and maximum, as (fits, 4, p)."""
    return compute_feature_quantiles(x, (0.0, 0.33, 0.66, 1.0))


@inline
def _compute_rising_edge(value: float, foot: float, peak: float) -> float:
    """An edge of no width is a step that includes its peak."""
    if value >= peak:
        return 1.0
    return 0.0 if value <= foot else (value - foot) / (peak - foot)


@kernel
def compute_memberships(x: Floats, cuts: Floats) -> Floats:
    """Map (fits, m, p) to (fits, m, 3p), with each gene's three side by side."""
    n_fits, m, p = x.shape
    out = np.empty((n_fits, m, 3 * p))
    for fit in range(n_fits):
        for i in range(m):
            for j in range(p):
                value, q1, q2 = x[fit, i, j], cuts[fit, 1, j], cuts[fit, 2, j]
                a1, a2, a3 = (cuts[fit, 0, j] + q1) / 2, (q1 + q2) / 2, (q2 + cuts[fit, 3, j]) / 2
                out[fit, i, 3 * j] = _compute_rising_edge(-value, -q2, -a1)
                out[fit, i, 3 * j + 1] = min(
                    _compute_rising_edge(value, q1, a2), _compute_rising_edge(-value, -q2, -a2)
                )
                out[fit, i, 3 * j + 2] = _compute_rising_edge(value, q1, a3)
    return out

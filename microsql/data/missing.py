"""Matrices (samples, genes) in which NaN marks a missing value."""

import numpy as np

from microsql.arrays import Floats, as_kernel_array


def compute_observed_means(x: Floats) -> Floats:
    """Each gene's mean over its values that are not missing; NaN where there is none."""
    missing = np.isnan(x)
    if not missing.any():
        return x.mean(axis=0)
    with np.errstate(invalid="ignore"):
        return np.where(missing, 0, x).sum(axis=0) / (len(x) - missing.sum(axis=0))


def fill_missing(x: Floats, fill: Floats) -> Floats:
    """Each NaN replaced by its gene's `fill`. A gene whose fill is NaN becomes 0."""
    missing, unknown = np.isnan(x), np.isnan(fill)
    if not (missing.any() or unknown.any()):
        return as_kernel_array(x)
    result = np.ascontiguousarray(np.where(missing, fill, x))
    result[:, unknown] = 0.0
    return result

"""Principal components, from the samples' Gram matrix."""

import numpy as np

from microsql.arrays import Floats


def compute_principal_components(gram: Floats, count: int) -> tuple[Floats, Floats]:
    """The samples' coordinates (n, count) and each component's share of the variance."""
    values, vectors = np.linalg.eigh(gram)
    values, vectors = np.maximum(values[::-1], 0), vectors[:, ::-1][:, :count]
    signs = np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(count)])
    return vectors * signs * np.sqrt(values[:count]), values[:count] / (values.sum() or 1.0)

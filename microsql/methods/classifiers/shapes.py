"""Array helpers for the batch classifiers."""

import numpy as np

from microsql.arrays import Bools, Floats
from microsql.methods.core.fit import Arrays, Fit
from microsql.methods.core.subsets import Batch


def encode_class_count(batch: Batch) -> Arrays:
    """The array `n_classes` (fits,), which `get_class_count` reads back from a fit."""
    return {"n_classes": np.full(len(batch.y), batch.n_classes)}


def get_class_count(fit: Fit) -> int:
    return int(fit["n_classes"][0])


def build_class_masks(batch: Batch) -> Bools:
    """Boolean (fits, classes, n): whether each sample is in each class."""
    return batch.y[:, None, :] == np.arange(batch.n_classes)[:, None]


def gather_class_rows(batch: Batch, by_class: Floats) -> Floats:
    """Map (fits, classes, p) to (fits, n, p): each sample's class's row."""
    return by_class[np.arange(len(batch.y))[:, None], batch.y]


def with_bias(x: Floats) -> Floats:
    """(fits, n, p) with a last column of ones."""
    return np.concatenate([x, np.ones((*x.shape[:2], 1))], axis=2)


def convert_distances_to_scores(squared_distances: Floats) -> Floats:
    """Scores (fits, m, classes) from squared distances (fits, classes, m).

    A class scores its distance's shortfall from the mean over classes. Plain distances would rank
    samples by how far they are from every class, which spoils a score AUC.
    """
    distances = np.sqrt(squared_distances)
    return np.ascontiguousarray((distances.mean(axis=1, keepdims=True) - distances).mT)

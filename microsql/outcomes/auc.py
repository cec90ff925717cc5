"""How well classes were predicted. `y` is (n,), and leading axes of the rest are a batch."""

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.kernels.statistics.rank_auc import compute_rank_aucs


def compute_balanced_accuracy(y: Ints, predicted: Ints) -> Floats:
    """The mean, over the classes in `y`, of the share of the class that was recognised."""
    sizes = np.bincount(y)
    return (predicted == y) @ (1 / sizes[y]) / np.count_nonzero(sizes)


def compute_class_aucs(y: Ints, scores: Floats) -> Floats:
    """Map scores (..., n, classes) to the AUC of each class against the rest; ties count half.

    It is NaN where `y` lacks the class or the rest, or a score is NaN.
    """
    by_class = np.moveaxis(scores, -1, -2)
    members = np.broadcast_to(y == np.arange(scores.shape[-1])[:, None], by_class.shape)
    own, rest = (
        (by_class[side], np.append(0, side.sum(-1).cumsum())) for side in (members, ~members)
    )
    areas = compute_rank_aucs(*own, *rest).reshape(by_class.shape[:-1])
    return np.where(np.isnan(by_class).any(axis=-1), np.nan, areas)


def compute_one_versus_rest_auc(y: Ints, scores: Floats) -> Floats:
    """The mean of `compute_class_aucs` over the classes in `y`."""
    return compute_class_aucs(y, scores)[..., np.unique(y)].mean(axis=-1)

"""Ranking by Welch's t."""

from dataclasses import dataclass

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.kernels.selection.welch import rank_genes
from microsql.kernels.statistics.moments import compute_class_moments
from microsql.methods.core.registry import register
from microsql.methods.core.steps import Selector
from microsql.methods.core.subsets import Training
from microsql.settings import Count


@register("welch")
@dataclass(frozen=True)
class Welch(Selector):
    """Each pair of classes in turn adds its gene with the largest Welch |t|."""

    genes: Count = 20

    is_nested = True

    def select(self, training: Training) -> Ints:
        return rank_by_welch(training.x, training.y, training.n_classes, self.genes)[0]


def rank_by_welch(
    x: Floats, y: Ints, n_classes: int, count: int, last: Ints | None = None
) -> tuple[Ints, Floats]:
    """The first `count` genes, with each one's -ln p. Genes in `last` follow even the constant."""
    sizes, means, variances = compute_class_moments(
        np.ascontiguousarray(x)[None], y[None], n_classes
    )
    deferred = np.empty(0, np.int64) if last is None else last
    return rank_genes(sizes[0], means[0], variances[0], min(count, x.shape[1]), deferred)

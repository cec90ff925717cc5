"""Selection by Gini impurity."""

from dataclasses import dataclass

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.kernels.selection.gini import compute_min_impurities
from microsql.methods.core.registry import register
from microsql.methods.core.steps import Selector
from microsql.methods.core.subsets import Training
from microsql.methods.selectors.base import select_highest, sort_genes


@register("gini")
@dataclass(frozen=True)
class Gini(Selector):
    """The genes on which one threshold leaves the least Gini impurity."""

    is_nested = True

    def select(self, training: Training) -> Ints:
        return select_highest(
            -training.shared("impurities", lambda: compute_impurities(training)), self.genes
        )


def compute_impurities(training: Training) -> Floats:
    """(genes,): the lowest Gini impurity that one threshold on each gene reaches."""
    y, sizes = training.y, np.bincount(training.y)
    lowest = [
        compute_min_impurities(*sort_genes(x), y, sizes) for _, x in training.iter_gene_blocks()
    ]
    # Rounding keeps equal fractions tied.
    return np.concatenate(lowest).round(12)

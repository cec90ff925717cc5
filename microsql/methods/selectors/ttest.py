"""Selection by the size of a t statistic."""

from dataclasses import dataclass

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.kernels.statistics.moments import compute_class_moments
from microsql.methods.core.registry import register
from microsql.methods.core.steps import Selector
from microsql.methods.core.subsets import Training
from microsql.methods.selectors.base import select_highest


@register("ttest")
@dataclass(frozen=True)
class TTest(Selector):
    """The genes with the largest |t| of any class against the rest, on population variances."""

    is_nested = True

    def select(self, training: Training) -> Ints:
        return select_highest(
            training.shared("largest t", lambda: compute_max_t(training)), self.genes
        )


def compute_max_t(training: Training) -> Floats:
    """(genes,): the largest |t| of any class against the rest."""
    x, y = np.ascontiguousarray(training.x)[None], training.y[None]
    (counts,), (means,), (variances,) = compute_class_moments(x, y, training.n_classes)
    sizes, means, variances = counts[counts > 0], means[counts > 0], variances[counts > 0]
    squares = variances * (sizes[:, None] - 1)
    largest = np.zeros(x.shape[2])
    # With two classes, the second's t is the first's.
    for k in range(len(sizes) if len(sizes) > 2 else len(sizes) - 1):
        others = np.where(np.arange(len(sizes)) == k, 0.0, sizes)
        # Offsets from one of the other classes keep a gene that is constant in them exact.
        offsets = means - means[k - 1]
        centre = others @ offsets / others.sum()
        rest_squares = (others > 0) @ squares + others @ (offsets - centre) ** 2
        error = np.sqrt(squares[k] / sizes[k] ** 2 + rest_squares / others.sum() ** 2)
        with np.errstate(divide="ignore", invalid="ignore"):
            largest = np.fmax(largest, np.abs(offsets[k] - centre) / error)
    return largest

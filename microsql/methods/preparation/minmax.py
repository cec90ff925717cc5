"""Scaling each gene by its training range."""

from dataclasses import dataclass

import numpy as np

from microsql.arrays import Floats, as_kernel_array
from microsql.kernels.statistics.moments import compute_ranges
from microsql.methods.core.arrays import AffineMap, ArraySpec
from microsql.methods.core.fit import Fit
from microsql.methods.core.registry import register
from microsql.methods.core.steps import Transformer
from microsql.methods.core.subsets import Subset, Training


@register("minmax")
@dataclass(frozen=True)
class MinMax(Transformer):
    """Map each gene's training range to [0, 1], and a constant gene to 0."""

    keeps_features = True

    def fit(self, training: Training) -> Fit:
        low, high = np.hstack(
            [compute_ranges(as_kernel_array(x)) for _, x in training.iter_gene_blocks()]
        )
        span = high - low
        return Fit({"low": low, "span": np.where(span > 0, span, np.inf)})

    def apply(self, fit: Fit, x: Floats) -> Floats:
        scaled = np.subtract(x, fit["low"], order="C")
        scaled /= fit["span"]
        return scaled

    def apply_to(self, fit: Fit, subset: Subset) -> Floats:
        return subset.map_gene_blocks(lambda genes, x: self.apply(fit.select_genes(genes), x))

    def get_array_schema(self) -> dict[str, ArraySpec]:
        return {"low": ArraySpec("p"), "span": ArraySpec("p", values="any")}

    def get_affine_map(self, fit: Fit) -> AffineMap:
        return AffineMap(None, 1 / fit["span"], -fit["low"] / fit["span"])

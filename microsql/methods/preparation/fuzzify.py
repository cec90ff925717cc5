"""Fuzzy features."""

from dataclasses import dataclass

import numpy as np

from microsql.arrays import Floats
from microsql.kernels.features.fuzzy import compute_cut_points, compute_memberships
from microsql.methods.core.arrays import ArraySpec
from microsql.methods.core.batch_steps import BatchTransformer
from microsql.methods.core.fit import Fit
from microsql.methods.core.registry import register
from microsql.methods.core.subsets import Batch


@register("fuzzify")
@dataclass(frozen=True)
class Fuzzify(BatchTransformer):
    """Replace each gene by its memberships of the fuzzy sets low, medium and high."""

    def fit_batch(self, batch: Batch) -> Fit:
        self.require_finite(batch.x)
        return Fit({"cuts": np.ascontiguousarray(compute_cut_points(batch.x))})

    def apply_batch(self, fit: Fit, x: Floats) -> Floats:
        self.require_finite(x)
        return compute_memberships(x, fit["cuts"])

    def get_array_schema(self) -> dict[str, ArraySpec]:
        return {"cuts": ArraySpec("14p")}

"""Locally linear embedding (Roweis and Saul 2000)."""

from dataclasses import dataclass

import numpy as np

from microsql.arrays import Floats
from microsql.methods.core.arrays import ArraySpec
from microsql.methods.core.fit import Fit, record_reduction
from microsql.methods.core.registry import register
from microsql.methods.core.steps import Transformer
from microsql.methods.core.subsets import Training
from microsql.methods.transforms.components import compute_components
from microsql.methods.transforms.neighbourhoods import (
    Neighbours,
    compute_neighbour_weights,
    compute_reconstruction_cost,
)
from microsql.settings import Count


@register("lle_map")
@dataclass(frozen=True)
class Lle(Transformer):
    """Locally linear embedding. A new sample takes its neighbours' weighted coordinates."""

    dimensions: Count = 45
    neighbours: Neighbours = 10

    def fit(self, training: Training) -> Fit:
        from scipy.linalg import eigh

        self.require_finite(training.x)
        principal = compute_components(training)
        count = min(self.dimensions, len(principal.s))
        cost = compute_reconstruction_cost(training, self.neighbours)
        # The constant vector costs nothing; this sends it, and only it, to the far end.
        shifted = cost + (np.trace(cost) / len(cost) + 1)
        _, embedding = eigh(shifted.T, subset_by_index=(0, count - 1), overwrite_a=True)
        arrays = {
            "mean": principal.mean,
            "axes": principal.axes,
            "known": principal.scores,
            "embedding": embedding,
        }
        if principal.rotation is not None:
            arrays["rotation"] = principal.rotation
        return Fit(arrays, reduced=record_reduction("dimensions", self.dimensions, count))

    def apply(self, fit: Fit, x: Floats) -> Floats:
        z = (x - fit["mean"]) @ fit["axes"]
        z = z @ fit["rotation"] if "rotation" in fit.arrays else z
        return compute_neighbour_weights(z, fit["known"], self.neighbours) @ fit["embedding"]

    def get_array_schema(self) -> dict[str, ArraySpec]:
        return {
            "axes": ArraySpec("pa"),
            "known": ArraySpec("nd", holds_samples=True),
            "embedding": ArraySpec("ne"),
        }

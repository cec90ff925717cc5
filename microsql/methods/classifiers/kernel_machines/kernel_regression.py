"""Pairwise least squares of +-1 on a kernel between samples and k-means centres."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from microsql.arrays import Floats
from microsql.kernels.classifiers.kmeans import compute_cluster_proportions
from microsql.kernels.classifiers.pairwise import pair_targets, vote_scores
from microsql.kernels.linalg.distances import compute_squared_distances
from microsql.kernels.linalg.least_squares import solve_minimum_norm
from microsql.kernels.simd.products import strip_row_padding
from microsql.methods.classifiers.shapes import encode_class_count, get_class_count
from microsql.methods.core.arrays import ArraySpec
from microsql.methods.core.batch_steps import BatchClassifier
from microsql.methods.core.fit import Fit
from microsql.methods.core.registry import register
from microsql.methods.core.subsets import Batch
from microsql.settings import Count

Kernel = Literal["linear", "exponential", "distance"]


@register("rbf")
@dataclass(frozen=True)
class KernelRegression(BatchClassifier):
    """Pairwise regression on the products of samples with k-means centres."""

    kernel: Kernel = "linear"
    samples_per_centre: Count = 3
    intercept: bool = True

    def fit_batch(self, batch: Batch) -> Fit:
        n_fits, n, _ = batch.x.shape
        targets = pair_targets(batch.y, batch.n_classes)
        members = targets != 0
        centre_counts = np.maximum(2, members.sum(axis=2) // self.samples_per_centre)
        memberships = compute_cluster_proportions(
            compute_squared_distances(batch.x, batch.x), members, centre_counts, batch.seeds
        )
        centres = memberships.reshape(n_fits, -1, n) @ batch.x
        if self.intercept and self.kernel == "linear":
            # Far from zero, the products with all centres would differ only by rounding.
            centres -= batch.x.mean(axis=1, keepdims=True)
        designs = self._compute_kernel(centres, batch.x).reshape(memberships.shape)
        designs *= memberships.any(axis=3, keepdims=True)
        if self.intercept:
            # The boundary passes midway between the two classes' means, whatever their sizes.
            sides = np.array([targets > 0, targets < 0])
            balanced_weights = (sides / np.maximum(sides.sum(axis=3, keepdims=True), 1)).mean(
                axis=0
            )
            levels = designs @ balanced_weights[..., None]
            designs -= levels
        padded = solve_minimum_norm(
            designs.reshape(-1, *memberships.shape[2:]), targets.reshape(-1, n)
        )
        weights = strip_row_padding(padded, memberships.shape[2]).reshape(memberships.shape[:3])
        arrays = {"centres": centres, "weights": weights} | encode_class_count(batch)
        if self.intercept:
            arrays["intercepts"] = -np.vecdot(weights, levels[..., 0])
        return Fit(arrays)

    def score_batch(self, fit: Fit, x: Floats) -> Floats:
        weights = fit["weights"]
        designs = self._compute_kernel(fit["centres"], x).reshape(*weights.shape, -1)
        margins = (weights[:, :, None] @ designs)[:, :, 0]
        if "intercepts" in fit.arrays:
            margins += fit["intercepts"][..., None]
        return vote_scores(margins, get_class_count(fit))

    def _compute_kernel(self, centres: Floats, x: Floats) -> Floats:
        if self.kernel == "linear":
            return centres @ x.mT
        distances = np.sqrt(compute_squared_distances(centres, x))
        return distances if self.kernel == "distance" else np.exp(-distances)

    def get_array_schema(self) -> dict[str, ArraySpec]:
        return {
            **super().get_array_schema(),
            "centres": ArraySpec("1cp", holds_samples=True),
            "weights": ArraySpec("1qd"),
        }


@register("rbfn")
@dataclass(frozen=True)
class DistanceRegression(KernelRegression):
    """Pairwise regression on the distances of samples from k-means centres."""

    kernel: Kernel = "distance"
    intercept: bool = False

"""Learning vector quantisation."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta

from microsql.arrays import Floats
from microsql.kernels.classifiers.kmeans import compute_cluster_proportions
from microsql.kernels.classifiers.lvq import move_prototypes
from microsql.kernels.linalg.distances import compute_squared_distances
from microsql.kernels.simd.products import pad_rows, strip_row_padding
from microsql.methods.classifiers.shapes import build_class_masks, convert_distances_to_scores
from microsql.methods.core.arrays import ArraySpec
from microsql.methods.core.batch_steps import BatchClassifier
from microsql.methods.core.fit import Fit
from microsql.methods.core.registry import register
from microsql.methods.core.subsets import Batch
from microsql.settings import CountOrZero, Fraction


@register("lvq1")
@dataclass(frozen=True)
class LearningVectorQuantizer(BatchClassifier):
    """The nearest of a few prototypes per class, started by k-means and moved by LVQ1."""

    prototypes: Annotated[int, Meta(ge=1, le=1000)] = 2
    passes: CountOrZero = 50
    rate: Fraction = 0.1

    def fit_batch(self, batch: Batch) -> Fit:
        n_fits, n, p = batch.x.shape
        prototype_counts = np.full((n_fits, batch.n_classes), self.prototypes)
        distances = compute_squared_distances(batch.x, batch.x)
        memberships = compute_cluster_proportions(
            distances, build_class_masks(batch), prototype_counts, batch.seeds
        )
        exists = memberships.any(axis=3)
        moved = pad_rows(memberships.reshape(n_fits, -1, n) @ batch.x)
        move_prototypes(pad_rows(batch.x), batch.y, moved, exists, self.passes, self.rate)
        return Fit({"prototypes": strip_row_padding(moved, p), "exists": exists})

    def score_batch(self, fit: Fit, x: Floats) -> Floats:
        exists = fit["exists"][..., None]
        squares = compute_squared_distances(fit["prototypes"], x).reshape(*exists.shape[:3], -1)
        return convert_distances_to_scores(np.where(exists, squares, np.inf).min(axis=2))

    def get_array_schema(self) -> dict[str, ArraySpec]:
        return {"prototypes": ArraySpec("1cp", holds_samples=True), "exists": ArraySpec("1kd")}

"""Nearest neighbours."""

from dataclasses import dataclass

from microsql.arrays import Floats
from microsql.kernels.classifiers.knn import count_neighbour_votes
from microsql.kernels.linalg.distances import compute_squared_distances
from microsql.methods.classifiers.shapes import encode_class_count, get_class_count
from microsql.methods.core.arrays import ArraySpec
from microsql.methods.core.batch_steps import BatchClassifier
from microsql.methods.core.fit import Fit
from microsql.methods.core.registry import register
from microsql.methods.core.subsets import Batch
from microsql.settings import Count


@register("knn")
@dataclass(frozen=True)
class NearestNeighbours(BatchClassifier):
    """The majority of the k nearest samples; a tied vote goes to the nearest member."""

    k: Count = 4

    def fit_batch(self, batch: Batch) -> Fit:
        return Fit({"x": batch.x, "y": batch.y} | encode_class_count(batch))

    def score_batch(self, fit: Fit, x: Floats) -> Floats:
        distances = compute_squared_distances(fit["x"], x)
        return count_neighbour_votes(distances, fit["y"], get_class_count(fit), self.k)

    def get_array_schema(self) -> dict[str, ArraySpec]:
        return {
            **super().get_array_schema(),
            "x": ArraySpec("1np", holds_samples=True),
            "y": ArraySpec("1n", values="class"),
        }

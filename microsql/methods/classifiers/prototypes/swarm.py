"""Nearest-centroid classifiers whose centroids a particle swarm finds."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from microsql.arrays import Floats
from microsql.kernels.classifiers.swarm import Schedule, optimize_swarm_offsets
from microsql.kernels.linalg.distances import compute_squared_distances
from microsql.kernels.statistics.moments import compute_class_moments
from microsql.methods.classifiers.shapes import (
    build_class_masks,
    convert_distances_to_scores,
    gather_class_rows,
)
from microsql.methods.core.arrays import ArraySpec
from microsql.methods.core.batch_steps import BatchClassifier
from microsql.methods.core.fit import Fit
from microsql.methods.core.registry import register
from microsql.methods.core.subsets import Batch
from microsql.settings import Count, NonNegative, Positive

Particles = Annotated[int, Meta(ge=1, le=10_000)]
ConstrictedPull = Annotated[float, Meta(ge=2, le=100)]


@dataclass(frozen=True)
class Swarm(BatchClassifier):
    """`velocity_limit` is in units of each feature's training `range`, or of the `feature`.

    Among hundreds of genes a swarm ends far from the best centroid. With `tries_means`, the class
    means are kept if they lie closer to their samples.
    """

    particles: Particles = 50
    steps: Count = 300
    velocity_limit: Positive = 0.05
    velocity_units: Literal["range", "feature"] = "range"

    # Each swarm makes it its last parameter.
    tries_means = True

    @abstractmethod
    def schedule(self) -> Schedule: ...

    def fit_batch(self, batch: Batch) -> Fit:
        _, means, _ = compute_class_moments(batch.x, batch.y, batch.n_classes)
        extremes = np.array([batch.x.min(axis=1), batch.x.max(axis=1)])
        ranges = extremes[1] - extremes[0]
        units = ranges if self.velocity_units == "range" else np.ones_like(ranges)
        # float32 has digits enough once each class is centred and the widest range is 1.
        widest = ranges.max(axis=1)[:, None, None]
        widest[widest == 0] = 1.0
        offsets = optimize_swarm_offsets(
            (batch.x - gather_class_rows(batch, means)) / widest,
            batch.y,
            (extremes[:, :, None] - means) / widest,
            self.velocity_limit * units / widest[:, 0],
            self.schedule(),
            batch.seeds,
        )
        centroids = means + offsets * widest
        if self.tries_means:
            is_worse = _sum_distances(batch, centroids) > _sum_distances(batch, means)
            centroids[is_worse] = means[is_worse]
        return Fit({"centroids": centroids})

    def score_batch(self, fit: Fit, x: Floats) -> Floats:
        return convert_distances_to_scores(compute_squared_distances(fit["centroids"], x))

    def get_array_schema(self) -> dict[str, ArraySpec]:
        return {**super().get_array_schema(), "centroids": ArraySpec("1kp")}


def _sum_distances(batch: Batch, centroids: Floats) -> Floats:
    """(fits, classes): of each class's samples from its centroid."""
    distances = np.linalg.norm(batch.x - gather_class_rows(batch, centroids), axis=2)
    return np.vecdot(build_class_masks(batch), distances[:, None])


@register("pso")
@dataclass(frozen=True)
class ParticleSwarm(Swarm):
    """The nearest class centroid, found by a swarm whose inertia falls as it flies."""

    own_pull: NonNegative = 2.0
    swarm_pull: NonNegative = 2.0
    first_inertia: NonNegative = 0.9
    last_inertia: NonNegative = 0.4
    tries_means: bool = True

    def schedule(self) -> Schedule:
        inertia = np.linspace(self.first_inertia, self.last_inertia, self.steps)
        return Schedule(self.particles, inertia, self.own_pull, self.swarm_pull)


@register("cpso")
@dataclass(frozen=True)
class ConstrictedSwarm(Swarm):
    """The nearest class centroid, found by a swarm with Clerc's constriction factor."""

    particles: Particles = 30
    steps: Count = 150
    own_pull: ConstrictedPull = 2.05
    swarm_pull: ConstrictedPull = 2.05
    tries_means: bool = True

    def schedule(self) -> Schedule:
        phi = self.own_pull + self.swarm_pull
        kappa = 2 / abs(2 - phi - (phi**2 - 4 * phi) ** 0.5)
        inertia = np.full(self.steps, kappa)
        return Schedule(self.particles, inertia, kappa * self.own_pull, kappa * self.swarm_pull)

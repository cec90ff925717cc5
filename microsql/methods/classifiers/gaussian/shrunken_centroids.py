"""Nearest shrunken centroids (Tibshirani, Hastie, Narasimhan and Chu 2002)."""

from dataclasses import dataclass

import numpy as np

from microsql.arrays import Floats
from microsql.kernels.statistics.moments import compute_class_moments
from microsql.methods.core.arrays import AffineMap
from microsql.methods.core.batch_steps import BatchClassifier
from microsql.methods.core.fit import Fit
from microsql.methods.core.registry import register
from microsql.methods.core.subsets import Batch
from microsql.settings import NonNegative

ABSENT_CLASS = -1e9


@register("nsc")
@dataclass(frozen=True)
class ShrunkenCentroids(BatchClassifier):
    """Class centroids moved toward the overall one by `threshold` standard errors."""

    threshold: NonNegative = 1.0

    depends_on_order = False

    def fit_batch(self, batch: Batch) -> Fit:
        n = batch.x.shape[1]
        counts, means, variances = compute_class_moments(batch.x, batch.y, batch.n_classes)
        sizes = counts[:, :, None]
        centre = (sizes * means).sum(axis=1, keepdims=True) / n
        within = (np.maximum(sizes - 1, 0) * variances).sum(axis=1, keepdims=True)
        sd = np.sqrt(within / max(n - batch.n_classes, 1))
        sd += np.median(sd, axis=2, keepdims=True)
        # With no spread within the classes, any unit serves.
        sd[sd == 0] = 1.0
        deviations = np.where(sizes > 0, (means - centre) / sd, 0.0)
        shrinkage = self.threshold * np.sqrt(1 / np.maximum(sizes, 1) - 1 / n)
        shrunk = np.sign(deviations) * np.maximum(np.abs(deviations) - shrinkage, 0.0)
        # Priors are equal: shrunken deviations are so small that class sizes would outweigh them.
        offsets = np.where(counts > 0, -(shrunk**2).sum(axis=2) / 2, ABSENT_CLASS)
        return Fit({"centre": centre, "weights": shrunk / sd, "offsets": offsets})

    def score_batch(self, fit: Fit, x: Floats) -> Floats:
        logits = (x - fit["centre"]) @ fit["weights"].mT + fit["offsets"][:, None]
        # Log probabilities: the probabilities themselves would tie at 0 and 1.
        return logits - np.logaddexp.reduce(logits, axis=2, keepdims=True)

    def get_affine_map(self, fit: Fit) -> AffineMap:
        return AffineMap.from_batch_fit(fit["weights"], fit["offsets"], fit["centre"])

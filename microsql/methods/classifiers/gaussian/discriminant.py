"""Linear and quadratic discriminants: the smallest Mahalanobis distance to a class mean."""

from dataclasses import dataclass

import numpy as np

from microsql.arrays import Floats
from microsql.kernels.linalg.distances import compute_squared_distances
from microsql.kernels.linalg.whitening import compute_whitening
from microsql.kernels.statistics.moments import compute_class_moments
from microsql.methods.classifiers.gaussian.shrinkage import (
    Shrinkage,
    fit_linear_rule,
    whiten_classes,
)
from microsql.methods.classifiers.shapes import (
    build_class_masks,
    convert_distances_to_scores,
    gather_class_rows,
)
from microsql.methods.core.arrays import AffineMap, ArraySpec
from microsql.methods.core.batch_steps import BatchClassifier
from microsql.methods.core.fit import Fit
from microsql.methods.core.registry import register
from microsql.methods.core.subsets import Batch
from microsql.settings import Fraction


@register("lda")
@dataclass(frozen=True)
class LinearDiscriminant(BatchClassifier):
    """The nearest class mean under the pooled covariance, shrunk toward a diagonal one.

    By default, the more genes there are for each sample, the more `shrinkage`. With 0, a
    pseudo-inverse drops the directions whose spread is below `cutoff` times the largest.
    """

    cutoff: Fraction = 1e-6
    shrinkage: Shrinkage = None

    depends_on_order = False

    def fit_batch(self, batch: Batch) -> Fit:
        if self.shrinkage != 0:
            weights, intercepts = fit_linear_rule(batch, self.shrinkage)
            return Fit({"weights": weights, "intercepts": intercepts})
        _, means, _ = compute_class_moments(batch.x, batch.y, batch.n_classes)
        degrees_of_freedom = max(batch.y.shape[1] - batch.n_classes, 1)
        whitening = compute_whitening(
            batch.x - gather_class_rows(batch, means), self.cutoff
        ) * np.sqrt(degrees_of_freedom)
        return Fit({"means": means, "whitening": whitening})

    def score_batch(self, fit: Fit, x: Floats) -> Floats:
        if "weights" in fit.arrays:
            likelihoods = x @ fit["weights"].mT + fit["intercepts"]
            return likelihoods - likelihoods.mean(axis=2, keepdims=True)
        means, whitening = fit["means"], fit["whitening"]
        squares = compute_squared_distances(means @ whitening.mT, x @ whitening.mT)
        is_constant = ~whitening.any(axis=(1, 2))
        if is_constant.any():
            squares[is_constant] = compute_squared_distances(means[is_constant], x[is_constant])
        return convert_distances_to_scores(squares)

    def get_array_schema(self) -> dict[str, ArraySpec]:
        return {
            "means": ArraySpec("1kp"),
            "whitening": ArraySpec("1dp"),
            "weights": ArraySpec("1kp"),
        }

    def get_affine_map(self, fit: Fit) -> AffineMap | None:
        if "weights" not in fit.arrays:
            return None
        return AffineMap.from_batch_fit(fit["weights"], fit["intercepts"])


@register("qda")
@dataclass(frozen=True)
class QuadraticDiscriminant(BatchClassifier):
    """The nearest class mean under each class's own covariance, shrunk toward the pooled one.

    `shrinkage` is as for `lda`. With 0, each class has its own covariance alone, with a
    pseudo-inverse at `cutoff`, and its volume counts only if `log_determinant` is set.
    """

    cutoff: Fraction = 1e-6
    log_determinant: bool = False
    shrinkage: Shrinkage = None

    depends_on_order = False

    def fit_batch(self, batch: Batch) -> Fit:
        sizes, means, _ = compute_class_moments(batch.x, batch.y, batch.n_classes)
        if self.shrinkage != 0:
            whitenings, log_determinants = whiten_classes(batch, self.shrinkage)
            return Fit(
                {"means": means, "whitening": whitenings, "log_determinants": log_determinants}
            )
        centred = batch.x - gather_class_rows(batch, means)
        members = build_class_masks(batch)
        # Each class's own rows, then zeros up to the size of the largest class.
        by_class = np.zeros((*sizes.shape, sizes.max(), centred.shape[2]))
        by_class[np.arange(sizes.max()) < sizes[..., None]] = centred[members.nonzero()[::2]]
        whitenings = compute_whitening(by_class.reshape(-1, *by_class.shape[2:]), self.cutoff)
        whitenings = whitenings.reshape(*sizes.shape, *whitenings.shape[1:])
        whitenings *= np.sqrt(np.maximum(sizes - 1, 1))[..., None, None]
        arrays = {"means": means, "whitening": whitenings}
        if self.log_determinant:
            arrays["log_determinants"] = _compute_log_determinants(whitenings, self.cutoff)
        return Fit(arrays)

    def score_batch(self, fit: Fit, x: Floats) -> Floats:
        means, whitenings = fit["means"], fit["whitening"]
        squares = np.empty((*means.shape[:2], x.shape[1]))
        for k in range(means.shape[1]):
            offsets = x - means[:, k, None]
            whitened = offsets @ whitenings[:, k].mT
            squares[:, k] = np.vecdot(whitened, whitened)
            is_constant = ~whitenings[:, k].any(axis=(1, 2))
            squares[is_constant, k] = np.vecdot(offsets[is_constant], offsets[is_constant])
        if "log_determinants" in fit.arrays:
            squares += fit["log_determinants"][..., None]
            squares -= squares.min(axis=1, keepdims=True)
        return convert_distances_to_scores(squares)

    def get_array_schema(self) -> dict[str, ArraySpec]:
        return {"means": ArraySpec("1kp"), "whitening": ArraySpec("1kdp")}


def _compute_log_determinants(whitenings: Floats, cutoff: float) -> Floats:
    """Of each covariance, over the directions that its whitening kept."""
    inverse_sds = np.linalg.svd(whitenings, compute_uv=False)
    kept = inverse_sds > inverse_sds[..., :1] * cutoff / 2
    return -2 * np.log(np.where(kept, inverse_sds, 1.0)).sum(axis=-1)

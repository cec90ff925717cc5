"""Gaussian classes with shrunken covariances, which hold with few samples (Friedman 1989).

Genes are taken in units of their overall standard deviation. The pooled covariance S becomes
(1 - g) S + g t I, where t is its mean variance. Unless it is given, g is genes / (genes + the
degrees of freedom).
"""

from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta

from microsql.arrays import Floats
from microsql.kernels.statistics.moments import compute_class_moments, compute_standard_scale
from microsql.methods.classifiers.shapes import build_class_masks, gather_class_rows
from microsql.methods.core.subsets import Batch

Shrinkage = Annotated[float, Meta(ge=0, le=1)] | None

MIN_VARIANCE = 1e-6
"""A projection fitted to the labels can leave the classes with no spread at all."""
OWN_SAMPLES_PER_GENE = 4
"""With this many samples for each gene, a class's own covariance counts as much as the pooled."""


class PooledCovariance(NamedTuple):
    """Each array's first axis is the fit."""

    centre: Floats
    inverse_sd: Floats
    mean_offsets: Floats
    """Of each class mean from the centre, standardised."""
    residuals: Floats
    """Of each sample from its class mean, standardised."""
    freedom: int
    kept: float
    """1 - g."""
    ridge: Floats
    """g t, as (fits, 1, 1)."""


def pool_covariance(batch: Batch, shrinkage: Shrinkage) -> PooledCovariance:
    """The standardised residuals and shrinkage terms of each fit of `batch` (fits, n, p)."""
    _, n, p = batch.x.shape
    freedom = max(n - batch.n_classes, 1)
    intensity = p / (p + freedom) if shrinkage is None else shrinkage
    centre, inverse_sd = compute_standard_scale(batch.x)
    _, means, _ = compute_class_moments(batch.x, batch.y, batch.n_classes)
    residuals = gather_class_rows(batch, means)
    np.subtract(batch.x, residuals, out=residuals)
    residuals *= inverse_sd
    variance = np.vecdot(residuals, residuals).sum(axis=1) / (freedom * p)
    ridge = intensity * np.maximum(variance, MIN_VARIANCE)[:, None, None]
    mean_offsets = (means - centre) * inverse_sd
    return PooledCovariance(
        centre, inverse_sd, mean_offsets, residuals, freedom, 1 - intensity, ridge
    )


def fit_linear_rule(batch: Batch, shrinkage: Shrinkage) -> tuple[Floats, Floats]:
    """Weights (fits, classes, p) and intercepts (fits, 1, classes) of the log likelihoods."""
    _, inverse_sd, mean_offsets, z, freedom, kept, ridge = pooled = pool_covariance(
        batch, shrinkage
    )
    _, n, p = z.shape
    if p <= n:
        weights = np.linalg.solve(
            z.mT @ z * (kept / freedom) + ridge * np.eye(p), mean_offsets.mT
        ).mT
    else:
        # Woodbury's identity leaves a system as small as the number of samples.
        duals = np.linalg.solve(
            z @ z.mT * (kept / freedom) + ridge * np.eye(n), z @ mean_offsets.mT
        )
        weights = (mean_offsets - duals.mT @ z * (kept / freedom)) / ridge
    halves = np.vecdot(weights, mean_offsets)[:, None] / 2
    unscaled: Floats = np.multiply(weights, inverse_sd)
    return unscaled, -halves - pooled.centre @ unscaled.mT


def whiten_classes(batch: Batch, shrinkage: Shrinkage) -> tuple[Floats, Floats]:
    """Each class's whitening (fits, classes, rank, p), and its covariance's log determinant.

    A class's own covariance is mixed with the pooled one before that is shrunk.
    """
    _, inverse_sd, mean_offsets, z, freedom, kept, ridge = pool_covariance(batch, shrinkage)
    n_fits, n, p = z.shape
    if p <= n + batch.n_classes:
        basis = np.eye(p)[None]
    else:
        # Outside the span of the samples every class has the same density.
        basis = np.linalg.qr(np.concatenate([z, mean_offsets], axis=1).mT)[0]
        z = z @ basis
    rank, to_basis = z.shape[2], basis.mT * inverse_sd
    common, members = z.mT @ z / freedom, build_class_masks(batch)
    whitenings = np.empty((n_fits, batch.n_classes, rank, p))
    log_determinants = np.empty((n_fits, batch.n_classes))
    for k in range(batch.n_classes):
        class_residuals = z * members[:, k, :, None]
        class_freedom = np.maximum(members[:, k].sum(axis=1) - 1, 0)[:, None, None]
        pooled_weight = OWN_SAMPLES_PER_GENE * p
        mixed = (class_residuals.mT @ class_residuals + pooled_weight * common) / (
            class_freedom + pooled_weight
        )
        factor = np.linalg.cholesky(kept * mixed + ridge * np.eye(rank))
        whitenings[:, k] = np.linalg.inv(factor) @ to_basis
        log_determinants[:, k] = 2 * np.log(np.linalg.diagonal(factor)).sum(axis=1)
    return whitenings, log_determinants

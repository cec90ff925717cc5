"""Each batch's shift and gain, shrunk by their evidence (empirical Bayes).

Removing a whole batch mean also removes the part of the outcome's effect that goes with the batch.
Protecting that effect in every gene, as ComBat's covariate does, writes the outcome into the
batches, and noise then scores far above chance (Nygaard et al. 2016). So only the genes that
clearly follow the outcome within batches are protected.

All arrays over genes are float32, in the units of the training set's `GeneMatrix`.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from microsql.arrays import Floats, Ints, encode_one_hot
from microsql.findings import SIGNIFICANCE
from microsql.kernels.statistics.batch_moments import (
    compute_batch_moments,
    shrink_in_place,
    sum_weighted_squares,
)
from microsql.methods.core.subsets import Training
from microsql.methods.preparation.batch_means import compute_mean_weights

FALSE_DISCOVERY_RATE = 0.01
MIN_WITHIN_DF = 3
CLEAR_EXCESS = 0.4
"""Batches without an effect seldom have an estimated variance this much above chance."""
MIN_SIZE_FOR_GAIN = 4
MAX_VARIANCE_RATIO = 25.0
PRIOR_GENE_COUNT = 1000
"""What all genes have in common is estimated on at most this many."""
LOG_F_GRID = np.linspace(-6, 12, 181)
LOG_INFLATION_GRID = np.arange(-3, 13) * np.abs(np.arange(-3, 13)) / 12
EM_ITERATION_COUNT = 40
NULL_MEAN_LOG1P = 0.53
"""The mean of log(1 + z**2) for a standard normal z."""
TINY = np.float32(1e-12)


class BatchEffects(NamedTuple):
    """A corrected value is level + gain x (value - centre)."""

    levels: np.ndarray
    """(p,): the training means."""
    gains: np.ndarray
    centres: np.ndarray
    """(batches + 1, p), as are `gains`. The last row leaves a value as it is."""


class _Summary(NamedTuple):
    means: np.ndarray
    """(batches, p), without the outcome's effect where that is clear."""
    squares: np.ndarray
    """(batches, p), about each batch's mean."""
    covariance: Floats
    """Of the batches' means, as a multiple of one sample's variance."""
    outcome_means: Floats
    """(batches, k): the batches' means of the outcome's design, in standard deviations."""
    within_df: int


def estimate_batch_effects(training: Training, batches: Ints) -> BatchEffects:
    """`batches` has a code for each training sample, from 0 without a gap."""
    sizes, summary = np.bincount(batches), _summarize_batches(training, batches)
    means, within_df = summary.means, summary.within_df
    levels = (sizes / sizes.sum()).astype(np.float32) @ means
    # Cohorts always differ, which is no evidence about the batches within one.
    cohorts = np.zeros(len(sizes), np.int64)
    if training.samples.cohorts is not None:
        cohorts[batches] = np.unique(training.samples.cohorts, return_inverse=True)[1]
    pooling = encode_one_hot(cohorts).T * sizes
    pooling /= pooling.sum(axis=1, keepdims=True)
    cohort_means = pooling.astype(np.float32) @ means
    centres = np.vstack([cohort_means, levels])[np.append(cohorts, -1)]
    gains = np.ones_like(centres)
    if within_df < MIN_WITHIN_DF:
        return BatchEffects(levels, gains, centres)

    variances = summary.squares.sum(axis=0) / np.float32(len(batches) - len(sizes))
    if between_df := len(sizes) - len(pooling):
        contrasts = np.eye(len(sizes)) - pooling[cohorts]
        noise = np.sum(contrasts @ summary.covariance * contrasts, axis=1)
        precisions = np.divide(1, noise, out=np.zeros(len(noise)), where=noise > 1e-9)
        shifts, degrees = np.subtract(means, centres[:-1], out=means), (between_df, within_df)
        by_batch, excess = _estimate_prior_variances(shifts, variances, precisions, degrees)
        outcome_shifts = (contrasts @ summary.outcome_means).astype(np.float32)
        if _is_confounded(outcome_shifts, precisions, degrees):
            # What shrinkage leaves of a real batch effect would then predict the outcome, so the
            # part of the shifts that goes with the outcome is removed whole.
            roots = np.sqrt(sizes, dtype=np.float32)
            inverse = np.linalg.pinv(roots[:, None] * outcome_shifts, 1e-5) * roots
            whole = inverse @ shifts
            shrink_in_place(shifts, by_batch, excess)
            remainder = (whole - inverse @ shifts) * np.minimum(excess / CLEAR_EXCESS, 1) ** 2
            shifts += outcome_shifts @ remainder
        else:
            shrink_in_place(shifts, by_batch, excess)
        centres[:-1] += shifts
    if (scaled := np.flatnonzero(sizes >= MIN_SIZE_FOR_GAIN)).size:
        squares = summary.squares[scaled]
        gains[scaled] = _shrink_gains(squares, sizes[scaled] - 1, variances, within_df)
    # Of a gene that only names the batch, rounding errors would remain and be standardised.
    gains[:-1, np.flatnonzero(variances <= TINY)] = 0
    return BatchEffects(levels, gains, centres)


def _summarize_batches(training: Training, batches: Ints) -> _Summary:
    (matrix, fill, _), rows, sizes = training.layout(), training.source_rows, np.bincount(batches)
    design, units = _build_outcome_design(training), training.samples.units
    # A patient's repeated samples are no further evidence of the outcome's effect.
    keys = (units * (training.n_classes + 1) + training.y + 1) * len(sizes) + batches
    first = np.sort(np.unique(keys, return_index=True)[1])
    members = encode_one_hot(batches[first])
    averaging, covariance = (members / members.sum(axis=0)).T, np.diag(1 / sizes)
    centred = design[first] - members @ (averaging @ design[first])
    basis, to_effects = _orthonormalize(centred)
    means, squares, products = compute_batch_moments(
        matrix, fill, rows[first], batches[first], basis
    )
    genes = _select_clear_genes(products, squares, len(first) - len(sizes))
    if len(np.unique(units)) < len(units):
        some = training.columns(np.arange(0, training.n_genes, 1 + training.n_genes // 200))
        averaging, covariance = compute_mean_weights(some, batches, units)
        _, squares, means = compute_batch_moments(matrix, fill, rows, batches, averaging)
    outcome_means = averaging @ design
    outcome_means -= sizes @ outcome_means / sizes.sum()
    means[:, genes] -= outcome_means @ to_effects @ products[:, genes]
    within_df = len(first) - len(sizes)
    spread = np.sqrt(max(np.square(centred).sum() / max(within_df, 1), 1e-9))
    return _Summary(means, squares, covariance, outcome_means / spread, within_df)


def _is_confounded(
    outcome_shifts: np.ndarray, precisions: Floats, degrees: tuple[int, int]
) -> bool:
    """By an F test of whether the outcome differs between batches."""
    from scipy.special import fdtrc

    f = precisions @ np.square(outcome_shifts).sum(axis=1) / np.count_nonzero(precisions)
    return bool(fdtrc(*degrees, f) < SIGNIFICANCE)


def _build_outcome_design(training: Training) -> Floats:
    """(n, k): class indicators, normal scores or martingale residuals, about their mean."""
    known = np.flatnonzero(training.outcome.is_known)
    design = np.zeros((len(training.samples), training.outcome.n_outputs))
    if known.size:
        residuals = training.outcome.take(known).to_robust().compute_residuals(design[known])[0]
        design[known] = residuals - residuals.mean(axis=0)
    return design


def _orthonormalize(design: Floats) -> tuple[Floats, Floats]:
    """A basis (rank, n) of the columns, and the map (k, rank) from its coefficients to theirs."""
    basis, lengths, axes = np.linalg.svd(design, full_matrices=False)
    kept = lengths > 1e-8
    return basis.T[kept], axes[kept].T / lengths[kept]


def _select_clear_genes(products: np.ndarray, squares: np.ndarray, within_df: int) -> Ints:
    """The genes that pass an F test of the outcome within batches (Benjamini-Hochberg)."""
    from scipy.special import fdtrc, fdtri

    model_df, residual_df = len(products), within_df - len(products)
    if min(model_df, residual_df) < 1:
        return np.empty(0, np.int64)
    explained, totals = np.square(products).sum(axis=0), squares.sum(axis=0)
    f = explained * (totals > TINY) / np.maximum(totals - explained, TINY) * residual_df / model_df
    genes = np.flatnonzero(f > fdtri(model_df, residual_df, 1 - FALSE_DISCOVERY_RATE))
    genes = genes[np.argsort(-f[genes])]
    allowed = FALSE_DISCOVERY_RATE * np.arange(1, len(genes) + 1) / len(f)
    passing = np.flatnonzero(fdtrc(model_df, residual_df, f[genes]) <= allowed)
    return genes[: passing.max(initial=-1) + 1]


def _estimate_prior_variances(
    shifts: np.ndarray, variances: np.ndarray, precisions: Floats, degrees: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray]:
    """Factors for each batch and each gene, of the prior variance of `shifts` (batches, p).

    Their product is its ratio to the sampling variance: the gene's over the batch's precision.
    """
    precisions, variances = precisions.astype(np.float32), np.maximum(variances, TINY)
    f = sum_weighted_squares(shifts, precisions) / variances / np.count_nonzero(precisions)
    if not (varying := np.flatnonzero(f > 0)).size:
        return precisions, np.zeros_like(variances)
    bins = (np.log(np.maximum(f, TINY)) - LOG_F_GRID[0]) / (LOG_F_GRID[1] - LOG_F_GRID[0])
    bins = np.rint(bins).clip(0, len(LOG_F_GRID) - 1).astype(np.int64)
    counts = np.bincount(bins[varying], minlength=len(LOG_F_GRID))
    by_gene = _estimate_excess_variance(counts, degrees).astype(np.float32)[bins]
    genes = varying[:: 1 + len(varying) // PRIOR_GENE_COUNT]
    ratios = np.square(shifts[:, genes]) * precisions[:, None] / variances[genes]
    by_batch = np.maximum(np.exp(np.log1p(ratios).mean(axis=1)) - np.exp(NULL_MEAN_LOG1P), 0)
    # No batch is presumed free of effects.
    by_batch += by_batch.mean() / 10 + TINY
    return (by_batch / by_batch[precisions > 0].mean()).astype(np.float32), by_gene


def _estimate_excess_variance(counts: Ints, degrees: tuple[int, int]) -> Floats:
    """For each F of the grid, the variance between batches as a multiple of chance, less 1.

    The prior of that multiple is the nonparametric maximum likelihood one for the genes' `counts`.
    """
    likelihoods = _compute_likelihoods(*degrees)
    prior = np.ones(len(LOG_INFLATION_GRID))
    for _ in range(EM_ITERATION_COUNT):
        prior *= counts / (likelihoods @ prior) @ likelihoods
        prior = np.maximum(prior / prior.sum(), 1e-9)
    reciprocals = likelihoods @ (prior / np.exp(LOG_INFLATION_GRID)) / (likelihoods @ prior)
    return np.maximum(1 / reciprocals - 1, 0)


@lru_cache(maxsize=64)
def _compute_likelihoods(between_df: int, within_df: int) -> Floats:
    """Of each log F (rows) at each inflation (columns), up to a factor for each row."""
    z = LOG_F_GRID[:, None] - LOG_INFLATION_GRID + np.log(between_df / within_df)
    logs = between_df / 2 * z - (between_df + within_df) / 2 * np.logaddexp(0, z)
    return np.exp(logs - logs.max(axis=1, keepdims=True))


def _shrink_gains(
    squares: np.ndarray, degrees: Ints, variances: np.ndarray, pooled_df: int
) -> np.ndarray:
    """What brings each batch's spread (batches, p) to the pooled one.

    A gene departs from its batch's overall factor only as far as the genes differ beyond chance.
    """
    from scipy.special import zeta

    if not (varies := variances > TINY).any():
        return np.ones_like(squares)
    ratios = squares / np.maximum(variances, TINY) / degrees.astype(np.float32)[:, None]
    logs = np.log(ratios.clip(1 / MAX_VARIANCE_RATIO, MAX_VARIANCE_RATIO))
    genes = np.flatnonzero(varies)[:: 1 + varies.sum() // PRIOR_GENE_COUNT]
    overall = np.log(np.maximum(ratios[:, genes].mean(axis=1), 1 / MAX_VARIANCE_RATIO))
    chance = zeta(2, degrees / 2) - zeta(2, max(pooled_df, degrees.max()) / 2)
    kept = np.maximum(1 - chance / np.maximum(logs[:, genes].var(axis=1), TINY), 0)
    logs *= (-kept / 2).astype(np.float32)[:, None]
    logs -= (overall / 2 + logs[:, genes].mean(axis=1))[:, None]
    return np.where(varies, np.exp(logs), np.float32(1))

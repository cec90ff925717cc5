"""A permutation test of whether the genes are associated with an outcome, given any covariates.

The outcome's residuals are permuted and correlated with every gene, so nothing is refitted. Sums
of several powers of the correlations find both dense and sparse signals.
"""

from typing import NamedTuple

import numpy as np

from microsql.arrays import Floats, Ints, encode_one_hot
from microsql.blocks import split_into_blocks
from microsql.data.missing import compute_observed_means, fill_missing
from microsql.data.samples import Samples
from microsql.inference.basis_expansion import (
    build_candidate_terms,
    build_spline_design,
    select_terms,
)
from microsql.inference.permutation_test import run_permutation_test
from microsql.inference.signal_test import SignalMeasures, compute_max_statistic
from microsql.outcomes.regression import regress
from microsql.resampling.splitters.permutations import Exchangeable, find_exchangeable_units

MIN_PERMUTATION_COUNT = 999
POWER_COUNT = 4
MIN_DEGREES_OF_FREEDOM = 5
PRIOR_GENE_COUNT = 3
"""With this many genes, a sample's own variance counts as much as that of all samples."""
TOLERANCE = 1e-4


class ConditionalTest(NamedTuple):
    p_value: float | None
    """None where too few degrees of freedom are left."""
    n_tested: int
    n_permutations: int


def test_conditional_association(
    x: Floats, samples: Samples, permutation_count: int, seed: int
) -> ConditionalTest:
    """`run_conditional_test` with at least MIN_PERMUTATION_COUNT permutations, for reporting."""
    return run_conditional_test(x, samples, max(permutation_count, MIN_PERMUTATION_COUNT), seed)


def run_conditional_test(
    x: np.ndarray, samples: Samples, permutation_count: int, seed: int, *, whitens: bool = False
) -> ConditionalTest:
    """Test the logged values `x` (n, p) against `samples.outcome`, given covariates and batches.

    Samples that lack a covariate are left out: genes that follow it would predict the missing
    values, and so seem to add something. If `whitens`, the statistic is that of `test_signal`,
    which damps the factors that many genes share, so that the two p-values can be compared.
    """
    covariates = np.empty((len(x), 0)) if samples.covariates is None else samples.covariates
    rows = np.flatnonzero(~np.isnan(covariates).any(axis=1))
    samples, covariates = samples.take(rows), covariates[rows]
    untestable = ConditionalTest(None, len(rows), permutation_count)
    if len(rows) <= MIN_DEGREES_OF_FREEDOM:
        return untestable
    # Batches that divide patients are only regressed out, like the covariates.
    units, firsts, blocks = find_exchangeable_units(samples.with_whole_batches())
    design = build_spline_design(covariates, samples.n_levels)
    if samples.batches is not None:
        design = np.column_stack([design, encode_one_hot(samples.batches)])
    design, outcome = average_rows(design, units), samples.outcome.take(firsts).to_robust()
    residualize = Residualizer(design, blocks)
    if residualize.freedom.sum() < MIN_DEGREES_OF_FREEDOM:
        return untestable
    genes = _residualize_genes(x, rows, units, residualize)
    terms = average_rows(build_candidate_terms(covariates, samples.n_levels), units)
    if (terms := select_terms(terms, genes, residualize, residualize.freedom.sum())).size:
        del genes
        design = np.column_stack([design, terms])
        residualize = Residualizer(design, blocks)
        genes = _residualize_genes(x, rows, units, residualize)
    residuals = outcome.compute_residuals(regress(outcome, design).predict(design))[0]
    # The residuals of two classes differ only in sign.
    residuals = residualize(residuals[:, residuals.shape[1] == 2 :])
    is_determined = np.abs(residualize(outcome.levels[:, None] * 1.0)).max() < TOLERANCE
    if is_determined or np.abs(residuals).max() < TOLERANCE:
        return untestable._replace(p_value=1.0)

    def compute_statistic(orders: Ints) -> Floats:
        permuted = residuals[orders.T]
        permuted = residualize(permuted.reshape(len(permuted), -1)).reshape(permuted.shape)
        permuted /= np.sqrt(np.square(permuted).sum(axis=(0, 2), keepdims=True)) + 1e-12
        if whitens:
            measures = SignalMeasures(genes, blocks, is_residual=True)
            return compute_max_statistic(measures.compute(permuted.swapaxes(0, 1)))
        parts = split_into_blocks(len(orders), genes.shape[1] // 4)
        return _combine_ranks(np.hstack([_sum_powers(genes, permuted[:, part]) for part in parts]))

    test = run_permutation_test(
        compute_statistic, Exchangeable.from_blocks(blocks), permutation_count, seed
    )
    return untestable._replace(p_value=test.p_value)


class Residualizer:
    """Maps columns (n, k) to their residuals on the blocks' means and on `design` (n, terms)."""

    def __init__(self, design: Floats, blocks: Ints) -> None:
        self.blocks = blocks
        # The constant column sets the scale below which a centred one is rounding error.
        centred = np.column_stack([np.ones(len(design)), self._center(design)])
        vectors, lengths, _ = np.linalg.svd(centred, full_matrices=False)
        self.basis = vectors[:, lengths > 1e-7 * lengths[0]]
        block_leverage = 1 / np.bincount(blocks)[blocks] - 1 / len(blocks)
        self.freedom = np.maximum(1 - block_leverage - np.square(self.basis).sum(axis=1), 0)
        """One minus each row's leverage."""

    def __call__(self, columns: np.ndarray) -> np.ndarray:
        centred, basis = self._center(columns), self.basis.astype(columns.dtype)
        centred -= basis @ (basis.T @ centred)
        return centred

    def _center(self, columns: np.ndarray) -> np.ndarray:
        return columns - average_rows(columns, self.blocks)[self.blocks]


def average_rows(values: np.ndarray, codes: Ints) -> np.ndarray:
    """The mean row of `values` for each of the consecutive `codes`."""
    order, sizes = np.argsort(codes, kind="stable"), np.bincount(codes)
    if sizes.max() == 1:
        return values[order]
    return np.array([values[rows].mean(axis=0) for rows in np.split(order, sizes.cumsum()[:-1])])


def _residualize_genes(
    x: np.ndarray, rows: Ints, units: Ints, residualize: Residualizer
) -> np.ndarray:
    """Each gene's residuals by unit, at unit length, with the units' variances made equal."""
    genes = np.empty((units.max() + 1, x.shape[1]), np.float32)
    parts = split_into_blocks(*x.shape[::-1])
    for columns in parts:
        part = x[rows, columns].astype(float, copy=False)
        part = average_rows(fill_missing(part, compute_observed_means(part)), units)
        part = _normalize_columns(part - part.mean(axis=0), 1e-9 * np.abs(part[0]))
        genes[:, columns] = _normalize_columns(residualize(part), TOLERANCE)
    freedom = residualize.freedom
    variances = np.einsum("ij,ij->i", genes, genes) * freedom.sum() / (freedom + TOLERANCE)
    genes /= np.sqrt(variances + PRIOR_GENE_COUNT)[:, None].astype(np.float32)
    for columns in parts:
        genes[:, columns] = _normalize_columns(residualize(genes[:, columns]), 0.0)
    return genes


def _normalize_columns(columns: np.ndarray, min_length: Floats | float) -> np.ndarray:
    """In single precision. A column no longer than `min_length` becomes zero."""
    lengths = np.sqrt(np.einsum("ij,ij->j", columns, columns))
    factors = 1 / np.where(lengths > min_length, lengths, np.inf)
    return np.multiply(columns, factors, out=np.empty(columns.shape, np.float32))


def _sum_powers(genes: np.ndarray, residuals: Floats) -> Floats:
    """Map `residuals` (units, permutations, outputs) of unit length to (powers, permutations)."""
    scaled = np.sqrt(len(residuals)) * residuals
    power = sum(np.square(output.astype(np.float32) @ genes) for output in scaled.T)
    # The floor keeps high powers clear of denormal numbers, which are slow.
    power = np.maximum(power, 0.01)
    sums = [power.sum(axis=1)]
    sums += [np.square(power, out=power).sum(axis=1) for _ in range(POWER_COUNT - 1)]
    return np.array(sums)


def _combine_ranks(sums: Floats) -> Floats:
    """Minus each permutation's best rank among the sums; its other ranks break a tie."""
    ranks = np.array([len(row) - np.sort(row).searchsorted(row * (1 - 1e-5)) for row in sums])
    return -ranks.min(axis=0) - ranks.mean(axis=0) / (ranks.shape[1] + 1)

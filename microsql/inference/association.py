"""The association of the outcome with one variable of any type, or with each gene."""

from typing import NamedTuple

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.data.missing import compute_observed_means, fill_missing
from microsql.data.samples import Samples
from microsql.inference.conditional_test import Residualizer, average_rows
from microsql.inference.permutation_test import run_permutation_test
from microsql.inference.signal_test import get_contrasts
from microsql.resampling.splitters.permutations import find_exchangeable_units


class Association(NamedTuple):
    r_squared: float
    """The squared first canonical correlation, adjusted to a mean of 0 under the null."""
    z_score: float
    p_value: float
    variate: Floats
    """(n,): the function of the variable that follows the outcome most closely."""


def measure_association(design: Floats, samples: Samples, permutation_count: int) -> Association:
    """Test the terms `design` (n, terms) of a variable against the outcome of `samples`.

    Permutations respect groups and batches, so a variable that these determine has p = 1. For
    classes and a category, the unadjusted correlation is Cramér's V if either has two levels.
    """
    units = find_exchangeable_units(samples.with_whole_batches())
    center = Residualizer(np.empty((len(design), 0)), units.block_of_sample)
    basis = orthonormalize(center(design))
    contrasts = orthonormalize(center(get_contrasts(samples.outcome)))
    if not (basis.size and contrasts.size):
        return Association(0.0, 0.0, 1.0, np.zeros(len(design)))

    def compute_r_squared(orders: Ints) -> Floats:
        return np.linalg.svdvals(basis.T @ contrasts[orders])[:, 0] ** 2

    test = run_permutation_test(compute_r_squared, units, permutation_count, 0)
    excess = test.observed - test.null.mean()
    variate = basis @ np.linalg.svd(basis.T @ contrasts, full_matrices=False)[0][:, 0]
    r_squared = float(np.clip(excess / max(1 - test.null.mean(), 1e-9), 0, 1))
    return Association(r_squared, excess / max(test.null.std(), 1e-9), test.p_value, variate)


class OutcomeBasis:
    """The outcome's contrasts by unit, within the blocks of the permutation test."""

    def __init__(self, samples: Samples) -> None:
        self.units, firsts, blocks = find_exchangeable_units(samples.with_whole_batches())
        self.center = Residualizer(np.empty((len(blocks), 0)), blocks)
        self.basis = orthonormalize(self.center(get_contrasts(samples.outcome)[firsts]))

    def compute_r_squared(self, x: np.ndarray) -> Floats:
        """Of each column of `x` (n, p), and 0 for a constant one."""
        x = x.astype(float)
        x = self.center(average_rows(fill_missing(x, compute_observed_means(x)), self.units))
        total = np.einsum("ij,ij->j", x, x)
        return np.square(self.basis.T @ x).sum(axis=0) / np.where(total > 1e-18, total, np.inf)

    def to_z_scores(self, r_squared: Floats) -> Floats:
        """The absolute normal deviates that have the same p-values as the F tests."""
        from scipy.special import betainc, ndtri

        count = self.basis.shape[1]
        freedom = max(self.center.freedom.sum() - count, 1)
        p_values = betainc(freedom / 2, count / 2, np.maximum(1 - r_squared, 0))
        return -ndtri(np.maximum(p_values / 2, 1e-300))


def orthonormalize(columns: Floats) -> Floats:
    """An orthonormal basis of `columns`, whose scale is about 1. Rounding error spans nothing."""
    vectors, lengths, _ = np.linalg.svd(columns, full_matrices=False)
    return vectors[:, lengths > 1e-7]

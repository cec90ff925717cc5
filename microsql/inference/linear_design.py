"""The linear model that regresses a gene on an outcome, given groups, batches and covariates."""

from typing import NamedTuple

import numpy as np

from microsql.arrays import Floats, Ints, encode_one_hot
from microsql.data.samples import Samples
from microsql.inference.basis_expansion import build_spline_design
from microsql.outcomes.base import Outcome


class LinearDesign(NamedTuple):
    """Its rows are independent: each is a sample, or the mean of some samples of one group."""

    samples: Ints
    """The indices of the samples that have an outcome and every covariate."""
    rows: Ints
    """The row of each of those samples."""
    outcome_terms: Floats
    """(rows, outputs): class indicators, or standardised normal scores or martingale residuals."""
    nuisance_terms: Floats
    """(rows, terms), which need not have full rank."""

    @property
    def terms(self) -> Floats:
        return np.hstack([self.outcome_terms, self.nuisance_terms])

    @property
    def contrasts(self) -> Floats:
        """(outputs, terms): each class against the mean of the others, or else the slope."""
        count = self.outcome_terms.shape[1]
        weights = (count * np.eye(count) - 1) / (count - 1) if count > 1 else np.ones((1, 1))
        return np.hstack([weights, np.zeros((count, self.nuisance_terms.shape[1]))])

    def average(self, x: Floats) -> Floats:
        """Map values (n, p) to (rows, p): the mean of each row's known values, or NaN."""
        return _average_rows(x[self.samples], self.rows)


def build_linear_design(samples: Samples) -> LinearDesign:
    """A group's samples with the same outcome are averaged, and a paired group has its own term.

    Groups are paired if most have several classes, or if they hold most of another outcome's
    variance. Otherwise all of a group's samples are averaged, unless their classes differ.
    """
    covariates = np.empty((len(samples), 0)) if samples.covariates is None else samples.covariates
    indices = np.flatnonzero(samples.outcome.is_known & ~np.isnan(covariates).any(axis=1))
    if not len(indices):
        return LinearDesign(indices, indices, np.empty((0, 1)), np.empty((0, 1)))
    samples = samples.take(indices)
    outcome = _encode_outcome(samples.outcome)
    nuisance = np.hstack(
        [
            np.ones((len(samples), 1)),
            build_spline_design(covariates[indices], samples.n_levels),
            *(encode_one_hot(c) for c in (samples.batches, samples.cohorts) if c is not None),
        ]
    )
    groups = np.unique(samples.units, return_inverse=True)[1]
    cells = np.column_stack([groups, samples.outcome.levels])
    cells, rows = np.unique(cells, axis=0, return_inverse=True)
    if samples.outcome.kind == "class":
        is_paired = np.mean(np.bincount(cells[:, 0]) > 1) > 0.5
    else:
        means = _average_rows(outcome, groups)[groups]
        is_paired = np.var(outcome - means) > np.var(means)
        rows = rows if is_paired else groups
    if is_paired:
        nuisance = np.hstack([nuisance, encode_one_hot(groups)])
    return LinearDesign(indices, rows, _average_rows(outcome, rows), _average_rows(nuisance, rows))


def _encode_outcome(outcome: Outcome) -> Floats:
    if outcome.kind == "class":
        return encode_one_hot(outcome.strata, outcome.n_outputs)
    scores = outcome.to_robust().compute_residuals(np.zeros((len(outcome), 1)))[0]
    return (scores - scores.mean()) / (scores.std() or 1.0)


def _average_rows(values: Floats, rows: Ints) -> Floats:
    order, sizes = np.argsort(rows, kind="stable"), np.bincount(rows)
    values = values[order]
    if len(sizes) == len(rows):
        return values
    starts = sizes.cumsum() - sizes
    counts = np.add.reduceat(~np.isnan(values), starts, dtype=np.int64)
    return np.add.reduceat(np.nan_to_num(values), starts) / np.where(counts, counts, np.nan)

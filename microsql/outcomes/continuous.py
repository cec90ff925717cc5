"""A number for each sample, with the normal likelihood at unit variance."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from microsql.arrays import Bools, Floats, Ints
from microsql.outcomes.base import UNKNOWN, Metric, Outcome
from microsql.outcomes.predictions import Predictions

SAMPLES_PER_BIN = 20
MAX_BIN_COUNT = 5


@dataclass(frozen=True, eq=False)
class ContinuousOutcome(Outcome):
    values: Floats
    """NaN if unknown."""

    kind = "continuous"

    def __len__(self) -> int:
        return len(self.values)

    @property
    def is_known(self) -> Bools:
        return ~np.isnan(self.values)

    @cached_property
    def strata(self) -> Ints:
        """Quantile bins of equal size, from these samples alone."""
        known, strata = self.is_known, np.full(len(self), UNKNOWN)
        ranks = self.values[known].argsort(kind="stable").argsort()
        bin_count = np.clip(len(ranks) // SAMPLES_PER_BIN, 2, MAX_BIN_COUNT)
        strata[known] = ranks * bin_count // max(len(ranks), 1)
        return strata

    @property
    def levels(self) -> Ints:
        return np.unique(self.values, return_inverse=True)[1]

    def take(self, indices: Ints) -> Self:
        return type(self)(self.values[indices])

    def hide(self) -> Self:
        return type(self)(np.full(len(self), np.nan))

    def compute_residuals(self, linear_predictor: Floats) -> tuple[Floats, Floats]:
        return self.values[:, None] - linear_predictor, np.ones(len(self))

    def compute_derivatives(
        self, linear_predictor: Floats, features: Floats
    ) -> tuple[float, Floats, Floats]:
        residuals, x = self.values - linear_predictor[:, 0], features[:, 0]
        return -float(residuals @ residuals) / 2, residuals @ x, x.T @ x

    def get_metrics(self) -> tuple[Metric, ...]:
        return (
            Metric("r2", count_explained_squares, 0.0, "real"),
            Metric("rmse", count_squared_errors, None, "squared"),
        )

    def get_ordered_pairs(self) -> Bools:
        return self.values[:, None] > self.values

    def to_robust(self) -> ContinuousOutcome:
        """Normal scores of the ranks. Ties share one."""
        from scipy.special import ndtri

        _, levels, counts = np.unique(self.values, return_inverse=True, return_counts=True)
        return ContinuousOutcome(ndtri((counts.cumsum() - counts / 2) / len(self))[levels])


def count_explained_squares(
    outcome: ContinuousOutcome, predictions: Predictions
) -> tuple[Floats, Floats]:
    """The explained and the total sum of squares, both about the training mean."""
    assert predictions.baseline is not None
    total = np.square(outcome.values - predictions.baseline).sum(keepdims=True)
    return total - count_squared_errors(outcome, predictions)[0], total


def count_squared_errors(
    outcome: ContinuousOutcome, predictions: Predictions
) -> tuple[Floats, Floats]:
    """The sum of squared errors and the sample count. A failed fit predicts the training mean."""
    assert predictions.value is not None
    assert predictions.baseline is not None
    errors = outcome.values - np.where(predictions.status, predictions.baseline, predictions.value)
    return np.square(errors).sum(keepdims=True), np.array([float(len(outcome))])

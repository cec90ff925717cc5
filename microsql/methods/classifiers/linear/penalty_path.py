"""Elastic-net fits of several sets of rows, followed together from one penalty down to the next."""

from typing import NamedTuple

import numpy as np

from microsql.arrays import Bools, Floats, Ints
from microsql.kernels.classifiers.elastic_net import (
    ROWS_AT_ONCE,
    compute_gene_gradients,
    run_coordinate_descent,
)
from microsql.kernels.simd.lanes import SINGLES
from microsql.methods.classifiers.linear.losses import build_loss
from microsql.methods.core.response import get_response
from microsql.methods.core.subsets import Training

MAX_CHECK_COUNT = 100
KKT_TOLERANCE = 1e-4
"""A gene whose gradient exceeds the penalty by less than this proportion is left out."""


class StandardizedProblem:
    """A training set's loss, and its genes with mean 0 and variance 1, as glmnet reads them."""

    def __init__(self, training: Training) -> None:
        (self.matrix, self.fill, self.y), response = training.layout(), get_response(training)
        order = np.argsort(response.rows)
        self.rows, self.loss = response.rows[order], build_loss(response.outcome.take(order))
        """The training samples' rows of the source, in rising order, and their loss."""
        n, squares = len(self.rows), response.compute_associations(self.matrix.tiles, self.fill)[-1]
        self.factors = np.sqrt(n / np.where(squares > 0, squares, np.inf))
        self.sample_sds = np.full(len(squares), np.sqrt(n / max(n - 1, 1)), np.float32)
        self.observed, self.risk_sets = self.pad(self.loss.observed), self.loss.risk_sets.copy()
        self.risk_sets[0] = self.rows[self.risk_sets[0]]

    def pad(self, values: Floats) -> np.ndarray:
        """Shape each row of `values` (m, training samples) like a gene, with 0 for the others."""
        padded = np.zeros((len(values), self.matrix.genes[0].size), np.float32)
        padded[:, self.rows] = values
        return padded.reshape(len(values), -1, SINGLES)

    def compute_gradients(self, residuals: Floats) -> np.ndarray:
        """Products (..., genes) with `residuals` (..., rows), each of which sums to zero."""
        flat = residuals.reshape(-1, len(self.rows))
        padded = np.zeros((len(flat) + -len(flat) % ROWS_AT_ONCE, len(self.rows)), np.float32)
        padded[: len(flat)] = flat
        tiles = self.matrix.tiles
        gradients = compute_gene_gradients(tiles, self.fill, self.rows, padded, self.factors)
        return gradients[: len(flat)].reshape(*residuals.shape[:-1], -1)


class SparseModel(NamedTuple):
    genes: Ints
    """In rising order."""
    coefficients: Floats
    """(outputs, genes), standardised."""
    intercepts: Floats
    linear_predictor: Floats
    """(outputs, training rows), for the rows that it leaves out too."""

    def expand_coefficients(self, genes: Ints) -> Floats:
        """With zeros for the other `genes`, which include its own."""
        coefficients = np.zeros((len(self.intercepts), len(genes)))
        coefficients[:, genes.searchsorted(self.genes)] = self.coefficients
        return coefficients


class PenaltyPath:
    """One model for each row of `is_kept` (models, training rows), which starts with no genes."""

    def __init__(self, problem: StandardizedProblem, is_kept: Bools, l1_ratio: float) -> None:
        self.problem, self.l1_ratio = problem, l1_ratio
        self.weights = is_kept / is_kept.sum(axis=1, keepdims=True)
        self.is_converged = True
        """False once a descent has stopped at the bound on its work."""
        self._padded_weights = problem.pad(self.weights)
        self._gradients: np.ndarray | None = None
        no_genes = np.empty(0, np.int64), np.empty((len(problem.observed), 0))
        self._set_models(
            [
                SparseModel(*no_genes, own, own[:, None].repeat(len(problem.rows), axis=1))
                for own in problem.loss.fit_intercepts(is_kept)
            ]
        )

    @property
    def gradients(self) -> np.ndarray:
        """(models, genes): a gene at zero must enter if this is above its lasso penalty."""
        if self._gradients is None:
            self._gradients = np.abs(self.problem.compute_gradients(self.residuals)).max(axis=1)
        return self._gradients

    @property
    def residuals(self) -> Floats:
        """(models, outputs, rows), weighted and centred. Of two classes, only the second's."""
        residuals = self.problem.loss.compute_residuals(self.predictors, self.weights)
        residuals = residuals[:, 1:] if residuals.shape[1] == 2 else residuals
        return residuals - residuals.sum(axis=2, keepdims=True) * self.weights[:, None]

    def step(self, penalty: float, tolerance: float) -> None:
        """Solve on the genes in use and those that must enter now. Others may have to after."""
        problem, lasso, models = self.problem, float(penalty * self.l1_ratio), []
        for model, is_working, weights in zip(
            self.models, self.gradients > lasso, self._padded_weights, strict=True
        ):
            is_working[model.genes] = True
            working = np.flatnonzero(is_working)
            coefficients, intercepts = model.expand_coefficients(working), model.intercepts.copy()
            predictor, is_converged = run_coordinate_descent(
                *(problem.matrix.genes, problem.fill, working, problem.sample_sds, problem.y),
                *(problem.loss.code, problem.observed, weights, problem.risk_sets),
                *(coefficients, intercepts, lasso, penalty - lasso, tolerance),
            )
            self.is_converged &= is_converged
            used, predictor = coefficients.any(axis=0), predictor[:, problem.rows]
            models.append(SparseModel(working[used], coefficients[:, used], intercepts, predictor))
        self._set_models(models)

    def solve(self, penalty: float, tolerance: float) -> None:
        """Step until no gene outside a model should be in it."""
        for _ in range(MAX_CHECK_COUNT):
            self.step(penalty, tolerance)
            must_enter = self.gradients > float(penalty * self.l1_ratio) * (1 + KKT_TOLERANCE)
            for row, model in zip(must_enter, self.models, strict=True):
                row[model.genes] = False
            if not (self.is_converged and must_enter.any()):
                return
        self.is_converged = False

    def start_at_mean(self, models: list[SparseModel]) -> None:
        genes = np.unique(np.concatenate([model.genes for model in models]))
        parts = [(m.expand_coefficients(genes), m.intercepts, m.linear_predictor) for m in models]
        means = (np.mean(part, axis=0, dtype=float) for part in zip(*parts, strict=True))
        self._set_models([SparseModel(genes, *means)])

    def _set_models(self, models: list[SparseModel]) -> None:
        self.models, self._gradients = models, None
        self.predictors = np.array([model.linear_predictor for model in models], float)
        """(models, outputs, training rows)."""

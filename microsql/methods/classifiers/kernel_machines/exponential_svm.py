"""Pairwise SVMs on exp(-gamma x distance / p), with gamma and C chosen by training accuracy."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np

from microsql.arrays import Floats
from microsql.kernels.classifiers.pairwise import pair_targets, vote_scores
from microsql.kernels.classifiers.search import find_median_of_best
from microsql.kernels.classifiers.svm_grid import LEAST_SQUARES, fit_svm_grid
from microsql.kernels.linalg.distances import compute_squared_distances
from microsql.kernels.simd.lanes import DOUBLES
from microsql.methods.classifiers.shapes import encode_class_count, get_class_count
from microsql.methods.core.arrays import ArraySpec
from microsql.methods.core.batch_steps import BatchClassifier
from microsql.methods.core.fit import Fit
from microsql.methods.core.registry import register
from microsql.methods.core.subsets import Batch
from microsql.settings import NOT_EMPTY, Count, Positive

Grid = Annotated[tuple[Positive, ...], NOT_EMPTY]
Units = Literal["spread", "feature"]
Fits = tuple[Floats, Floats]

LAPACK_FROM_PAIR_SIZE = 200


@dataclass(frozen=True)
class ExponentialSvm(BatchClassifier):
    """Distances are in units of the features' training `spread`, or of the `feature` itself."""

    gamma: Grid = tuple(2.0**power for power in range(-15, 4, 2))
    c: Grid = tuple(10.0**power for power in range(-2, 5))

    # Each SVM makes it its last parameter.
    gamma_units = "spread"

    @abstractmethod
    def _fit_grid(self, squared: Floats, batch: Batch, gammas: Floats, costs: Floats) -> Fits:
        """Every setting, with results laid out as by `fit_svm_grid`."""

    def fit_batch(self, batch: Batch) -> Fit:
        n_fits, n, p = batch.x.shape
        gammas, costs = np.unique(self.gamma), np.unique(self.c)
        squared = compute_squared_distances(batch.x, batch.x)
        spreads = np.ones(n_fits)
        if self.gamma_units == "spread":
            spreads = np.sqrt(squared.sum(axis=(1, 2)) / (2 * p * n * (n - 1)))
            spreads[spreads == 0] = 1.0
            squared /= spreads[:, None, None] ** 2
        weights, correct = self._fit_grid(squared, batch, gammas / p, costs)
        _, gamma, cost = find_median_of_best(correct[:, None, :, : len(costs)].copy()).T
        arrays = {"x": batch.x, "weights": weights[np.arange(n_fits), gamma, :, :, cost]}
        chosen = {"gamma": gammas[gamma] / spreads, "c": costs[cost]}
        return Fit(arrays | encode_class_count(batch), chosen=chosen)

    def score_batch(self, fit: Fit, x: Floats) -> Floats:
        distances = np.sqrt(compute_squared_distances(fit["x"], x))
        gram = np.exp(distances * (-fit.chosen["gamma"] / x.shape[2])[:, None, None])
        weights = fit["weights"]
        return vote_scores(weights[..., :-1] @ gram + weights[..., -1:], get_class_count(fit))

    def get_array_schema(self) -> dict[str, ArraySpec]:
        return {
            **super().get_array_schema(),
            "x": ArraySpec("1np", holds_samples=True),
            "weights": ArraySpec("1qN"),
        }


@register("svmgd")
@dataclass(frozen=True)
class AscentSvm(ExponentialSvm):
    """A soft-margin SVM by coordinate ascent, with a search over gamma and C."""

    sweeps: Count = 50
    gamma_units: Units = "spread"

    def _fit_grid(self, squared: Floats, batch: Batch, gammas: Floats, costs: Floats) -> Fits:
        return _fit_in_lanes(squared, batch, gammas, costs, self.sweeps)


@register("svmls")
@dataclass(frozen=True)
class LeastSquaresSvm(ExponentialSvm):
    """A least-squares SVM, with a search over gamma and C."""

    gamma_units: Units = "spread"

    def _fit_grid(self, squared: Floats, batch: Batch, gammas: Floats, costs: Floats) -> Fits:
        if 2 * batch.y.shape[1] < LAPACK_FROM_PAIR_SIZE * batch.n_classes:
            return _fit_in_lanes(squared, batch, gammas, costs, LEAST_SQUARES)
        return _fit_by_lapack(squared, batch, gammas, costs)


def _fit_in_lanes(
    squared: Floats, batch: Batch, gammas: Floats, costs: Floats, sweeps: int
) -> Fits:
    results = [
        fit_svm_grid(squared, batch.y, batch.n_classes, gammas, lanes, sweeps)
        for lanes in np.resize(costs, (-(-len(costs) // DOUBLES), DOUBLES))
    ]
    weights, correct = (np.concatenate(parts, axis=-1) for parts in zip(*results, strict=True))
    return weights, correct


def _fit_by_lapack(squared: Floats, batch: Batch, gammas: Floats, costs: Floats) -> Fits:
    """Least-squares SVMs too large for a vector of Cholesky factors to stay in the cache."""
    from scipy.linalg import cho_factor, cho_solve

    targets, distances = pair_targets(batch.y, batch.n_classes), np.sqrt(squared)
    n_fits, n_pairs, n = targets.shape
    weights = np.zeros((n_fits, len(gammas), len(costs), n_pairs, n + 1))
    correct = np.empty(weights.shape[:3])
    for fit, g in np.ndindex(n_fits, len(gammas)):
        gram, fitted = np.exp(distances[fit] * -gammas[g]), weights[fit, g]
        for pair, signs in enumerate(targets[fit]):
            rows = np.flatnonzero(signs)
            pair_gram = gram if len(rows) == n else gram[np.ix_(rows, rows)]
            for index, cost in enumerate(costs):
                system = pair_gram.copy()
                system.flat[:: len(rows) + 1] += 1 / cost
                factor = cho_factor(system.T, lower=True, overwrite_a=True, check_finite=False)
                sides = np.column_stack([signs[rows], np.ones(len(rows))])
                for_signs, for_ones = cho_solve(factor, sides, check_finite=False).T
                fitted[index, pair, n] = bias = for_signs.sum() / for_ones.sum()
                fitted[index, pair, rows] = for_signs - bias * for_ones
        scores = vote_scores(fitted[..., :n] @ gram + fitted[..., n:], batch.n_classes)
        correct[fit, g] = (scores.argmax(axis=2) == batch.y[fit]).sum(axis=1)
    return np.moveaxis(weights, 2, -1), correct

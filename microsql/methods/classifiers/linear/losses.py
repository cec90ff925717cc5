"""What a penalty path needs of each outcome's likelihood.

Linear predictors are (models, outputs, samples), and `weights` (models, samples) are 0 for the
samples that a model leaves out.
"""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.kernels.classifiers import losses
from microsql.outcomes.base import Outcome
from microsql.outcomes.classes import ClassOutcome
from microsql.outcomes.continuous import ContinuousOutcome
from microsql.outcomes.softmax import softmax
from microsql.outcomes.survival import SurvivalOutcome

MIN_PROBABILITY = 1e-5


class Loss(ABC):
    code: ClassVar[int]
    """Selects it in `approximate_loss`."""
    observed: Floats
    """(outputs, samples): class indicators, values or events."""
    risk_sets: Ints = np.empty((2, 0), np.int64)

    def fit_intercepts(self, is_kept: np.ndarray) -> Floats:
        """(models, outputs), of models without genes on the samples that `is_kept` marks."""
        return is_kept @ self.observed.T / is_kept.sum(axis=1, keepdims=True)

    @abstractmethod
    def compute_residuals(self, predictors: Floats, weights: Floats) -> Floats:
        """Weighted residuals, shaped as `predictors`."""

    @abstractmethod
    def compute_held_out_deviance(self, predictors: Floats, folds: Ints) -> float:
        """Where model k left out fold k. It is defined up to a positive factor and a constant."""


class MultinomialLoss(Loss):
    code = losses.MULTINOMIAL

    def __init__(self, outcome: ClassOutcome) -> None:
        self.codes = outcome.codes
        self.observed = np.equal(outcome.codes, np.arange(outcome.n_classes)[:, None]).astype(float)

    def fit_intercepts(self, is_kept: np.ndarray) -> Floats:
        # Half a sample stands in for a class that an inner fold lacks.
        log_sizes = np.log(np.maximum(is_kept @ self.observed.T, 0.5))
        return log_sizes - log_sizes[:, :1]

    def compute_residuals(self, predictors: Floats, weights: Floats) -> Floats:
        return (self.observed - softmax(predictors.mT).mT) * weights[:, None]

    def compute_held_out_deviance(self, predictors: Floats, folds: Ints) -> float:
        rows = np.arange(len(folds))
        probabilities = softmax(predictors[folds, :, rows])[rows, self.codes]
        return -np.log(probabilities.clip(MIN_PROBABILITY)).sum()


class GaussianLoss(Loss):
    code = losses.GAUSSIAN

    def __init__(self, outcome: ContinuousOutcome) -> None:
        self.observed = outcome.values[None]

    def compute_residuals(self, predictors: Floats, weights: Floats) -> Floats:
        return (self.observed - predictors) * weights[:, None]

    def compute_held_out_deviance(self, predictors: Floats, folds: Ints) -> float:
        return np.square(self.observed - predictors[folds, 0, np.arange(len(folds))]).sum()


class CoxLoss(Loss):
    code = losses.COX

    def __init__(self, outcome: SurvivalOutcome) -> None:
        cohorts = np.zeros(len(outcome)) if outcome.cohorts is None else outcome.cohorts
        order = np.lexsort((outcome.time, cohorts))
        is_new = [np.diff(key[order], prepend=np.nan) != 0 for key in (cohorts, outcome.time)]
        boundaries = np.select(is_new, [losses.NEW_COHORT, losses.NEW_TIME], losses.SAME_TIME)
        self.observed, self.risk_sets = outcome.event[None], np.array([order, boundaries])

    def compute_residuals(self, predictors: Floats, weights: Floats) -> Floats:
        return self._evaluate(predictors, weights)[1][:, None].astype(float)

    def compute_held_out_deviance(self, predictors: Floats, folds: Ints) -> float:
        """A fold's term is what it adds to the likelihood (Verweij and van Houwelingen 1993)."""
        is_kept = folds != np.arange(len(predictors))[:, None]
        without_fold, _ = self._evaluate(predictors, is_kept)
        with_fold, _ = self._evaluate(predictors, np.ones_like(is_kept))
        return (without_fold - with_fold).sum()

    def _evaluate(self, predictors: Floats, weights: np.ndarray) -> tuple[Floats, np.ndarray]:
        arrays = (predictors[:, 0], self.observed[0], weights)
        singles = (np.ascontiguousarray(array, np.float32) for array in arrays)
        return losses.evaluate_cox_models(*singles, self.risk_sets)


_LOSSES: dict[str, Any] = {
    "class": MultinomialLoss,
    "continuous": GaussianLoss,
    "survival": CoxLoss,
}


def build_loss(outcome: Outcome) -> Loss:
    """The loss of `outcome`, with the samples in its order."""
    return _LOSSES[outcome.kind](outcome)

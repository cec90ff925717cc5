"""Two or more classes, with the multinomial likelihood."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from microsql.arrays import Bools, Floats, Ints, encode_one_hot
from microsql.outcomes.base import UNKNOWN, Metric, Outcome
from microsql.outcomes.predictions import Predictions
from microsql.outcomes.softmax import softmax


@dataclass(frozen=True, eq=False)
class ClassOutcome(Outcome):
    codes: Ints
    """Each sample's class, from 0, or UNKNOWN."""
    n_classes: int

    kind = "class"

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def n_outputs(self) -> int:
        return self.n_classes

    @property
    def is_known(self) -> Bools:
        return self.codes != UNKNOWN

    @property
    def strata(self) -> Ints:
        return self.codes

    @property
    def n_strata(self) -> int:
        return self.n_classes

    @property
    def levels(self) -> Ints:
        return self.codes

    def take(self, indices: Ints) -> Self:
        return type(self)(self.codes[indices], self.n_classes)

    def hide(self) -> Self:
        return replace(self, codes=np.full(len(self), UNKNOWN))

    def estimate_proportions(self) -> Floats:
        """(classes,): each class's proportion of the population that these samples are from."""
        return compute_proportions(self.codes, self.n_classes)

    def compute_residuals(self, linear_predictor: Floats) -> tuple[Floats, Floats]:
        observed = encode_one_hot(self.codes, self.n_classes)
        return observed - softmax(linear_predictor), np.ones(len(self))

    def compute_derivatives(
        self, linear_predictor: Floats, features: Floats
    ) -> tuple[float, Floats, Floats]:
        probabilities, observed = softmax(linear_predictor), (np.arange(len(self)), self.codes)
        centred = features - probabilities[:, None] @ features
        weighted = (np.sqrt(probabilities)[..., None] * centred).reshape(probabilities.size, -1)
        log_likelihood = np.log(np.maximum(probabilities[observed], 1e-300)).sum()
        return log_likelihood, centred[observed].sum(axis=0), weighted.T @ weighted

    def get_metrics(self) -> tuple[Metric, ...]:
        return (
            Metric(
                "balanced_accuracy",
                count_hits_by_class,
                1 / self.n_classes,
                count_units=count_balanced_units,
            ),
            Metric("accuracy", count_hits),
            Metric("auc", count_class_aucs, 0.5, "concordance", count_balanced_units),
        )

    def get_ranking_metric(self) -> Metric:
        return self.get_metrics()[-1]


def get_class_metrics(code: int) -> tuple[Metric, Metric]:
    """The sensitivity and specificity for one class. A failed fit counts against both."""

    def count_found(outcome: ClassOutcome, predictions: Predictions) -> tuple[Floats, Floats]:
        hits, sizes = count_hits_by_class(outcome, predictions)
        return hits[[code]], sizes[[code]]

    def count_rejected(outcome: ClassOutcome, predictions: Predictions) -> tuple[Floats, Floats]:
        predicted = np.asarray(predictions.predicted_class)[outcome.codes != code]
        hits = np.count_nonzero((predicted != code) & (predicted != UNKNOWN))
        return np.array([float(hits)]), np.array([float(len(predicted))])

    def count_members(outcome: ClassOutcome, units: Ints) -> float:
        return float(_count_units_by_class(outcome, units)[code])

    def count_others(outcome: ClassOutcome, units: Ints) -> float:
        others = _count_units_by_class(outcome, units).sum() - count_members(outcome, units)
        return float(min(others, len(np.unique(units))))

    return (
        Metric("sensitivity", count_found, count_units=count_members),
        Metric("specificity", count_rejected, count_units=count_others),
    )


def count_balanced_units(outcome: ClassOutcome, units: Ints) -> float:
    """A mean over classes is as precise as this many units in classes of equal size."""
    sizes = _count_units_by_class(outcome, units)
    return float(np.count_nonzero(sizes) ** 2 / (1 / sizes[sizes > 0]).sum())


def _count_units_by_class(outcome: ClassOutcome, units: Ints) -> Ints:
    cells = np.unique(units * outcome.n_classes + outcome.codes)
    return np.bincount(cells % outcome.n_classes, minlength=outcome.n_classes)


def compute_proportions(codes: Ints, n_classes: int) -> Floats:
    """(classes,): among the `codes` that are known."""
    known = codes[codes >= 0]
    return np.bincount(known, minlength=n_classes) / len(known)


def count_hits_by_class(outcome: ClassOutcome, predictions: Predictions) -> tuple[Floats, Floats]:
    """Each class's correct predictions and its size. A failed fit counts as an error."""
    codes, n_classes = outcome.codes, outcome.n_classes
    hits = np.bincount(codes, predictions.predicted_class == codes, n_classes)
    return hits.astype(float), np.bincount(codes, minlength=n_classes).astype(float)


def count_hits(outcome: ClassOutcome, predictions: Predictions) -> tuple[Floats, Floats]:
    hits, sizes = count_hits_by_class(outcome, predictions)
    return hits.sum(keepdims=True), sizes.sum(keepdims=True)


def count_class_aucs(outcome: ClassOutcome, predictions: Predictions) -> tuple[Floats, Floats]:
    """Each class's one-versus-rest AUC with weight 1, or 0 where it is undefined.

    It is NaN if a fit failed.
    """
    from microsql.outcomes.auc import compute_class_aucs

    scores = predictions.scores if predictions.probabilities is None else predictions.probabilities
    aucs = compute_class_aucs(outcome.codes, scores)
    weights = 1.0 - np.isnan(aucs)
    return np.nan_to_num(aucs) * (np.nan if predictions.status.any() else 1.0), weights

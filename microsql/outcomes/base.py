"""The interface of an outcome. Splitters, solvers, tests and metrics use nothing else of it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import ClassVar, Literal, Self

import numpy as np

from microsql.arrays import Bools, Floats, Ints
from microsql.outcomes.predictions import Predictions

OutcomeKind = Literal["class", "survival", "continuous"]
Support = Literal["proportion", "concordance", "real", "squared"]
ALL_KINDS: frozenset[OutcomeKind] = frozenset({"class", "survival", "continuous"})
CHANCE_LEVELS = {"auc": 0.5, "c_index": 0.5, "r2": 0.0}
"""Of the metrics that a verdict can rest on, in order of preference."""
UNKNOWN = -1
"""The code of a class, stratum or batch that is not known."""


def count_distinct_units(outcome: Outcome, units: Ints) -> float:
    return float(len(np.unique(units)))


@dataclass(frozen=True)
class Metric:
    """A mean over columns of sum(numerators) / sum(denominators), summed over test sets."""

    name: str
    """The column that stores it."""
    count: Callable[..., tuple[Floats, Floats]]
    """Maps the outcome and `Predictions` of one test set to numerators and denominators."""
    chance: float | None = None
    """Its value for an uninformative prediction, if that is a constant."""
    support: Support = "proportion"
    """Decides its confidence interval. A `squared` metric is reported as its square root."""
    count_units: Callable[..., float] = count_distinct_units
    """Maps the outcome and each sample's unit to the number of independent units behind it."""

    def compute(self, outcome: Outcome, predictions: Predictions) -> float:
        """The metric on one test set, or NaN if no column has a denominator."""
        numerators, denominators = self.count(outcome, predictions)
        if not (is_defined := denominators > 0).any():
            return np.nan
        value = float(np.mean(numerators[is_defined] / denominators[is_defined]))
        return value**0.5 if self.support == "squared" else value


class Outcome(ABC):
    """What was observed of n samples. A linear predictor for it has shape (n, n_outputs)."""

    kind: ClassVar[OutcomeKind]

    @abstractmethod
    def __len__(self) -> int: ...

    @property
    def n_outputs(self) -> int:
        return 1

    @property
    @abstractmethod
    def is_known(self) -> Bools:
        """(n,): whether each sample has this outcome."""

    @property
    @abstractmethod
    def strata(self) -> Ints:
        """(n,): the class, event status or quantile bin that folds balance, or UNKNOWN."""

    @property
    def n_strata(self) -> int:
        return int(self.strata.max(initial=UNKNOWN)) + 1

    @property
    @abstractmethod
    def levels(self) -> Ints:
        """(n,): codes from 0 that are equal exactly where two samples' outcomes are."""

    @abstractmethod
    def take(self, indices: Ints) -> Self:
        """The outcomes of the samples at `indices`."""

    @abstractmethod
    def hide(self) -> Self:
        """An outcome of the same kind and length in which no sample's value is known."""

    @abstractmethod
    def compute_residuals(self, linear_predictor: Floats) -> tuple[Floats, Floats]:
        """Observed minus expected values (n, n_outputs), and the working weights (n,)."""

    @abstractmethod
    def compute_derivatives(
        self, linear_predictor: Floats, features: Floats
    ) -> tuple[float, Floats, Floats]:
        """The log likelihood, its gradient (terms,) and the information (terms, terms).

        `features` has shape (n, n_outputs, terms).
        """

    @abstractmethod
    def get_metrics(self) -> tuple[Metric, ...]:
        """Its metrics. The first, for which higher is better, selects among methods."""

    def get_ranking_metric(self) -> Metric:
        """The metric that needs no decision threshold."""
        return self.get_metrics()[0]

    def get_ordered_pairs(self) -> Bools:
        """(n, n): whether sample i should have a higher score than j, for a single output."""
        raise NotImplementedError

    def select_kind(self, kinds: Collection[OutcomeKind]) -> Outcome | None:
        """This outcome, or the one that it was derived from, if that has one of `kinds`."""
        return self if self.kind in kinds else None

    def to_robust(self) -> Outcome:
        """The outcome on a scale on which no few samples can decide a test."""
        return self

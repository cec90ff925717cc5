"""Right-censored times to an event, and the two classes that a horizon derives from them."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from microsql.arrays import Bools, Floats, Ints
from microsql.outcomes.base import UNKNOWN, Metric, Outcome, OutcomeKind
from microsql.outcomes.classes import ClassOutcome
from microsql.outcomes.predictions import Predictions

MIN_STRATUM_SIZE = 10
"""Folds balance events and censoring only if each can fill the default ten folds."""


@dataclass(frozen=True, eq=False)
class SurvivalOutcome(Outcome):
    """Its likelihood is Cox's partial likelihood, with Breslow's rule for ties."""

    time: Floats
    """To the event or to the end of follow-up; NaN if unknown."""
    event: Floats
    """1 where `time` ended in the event, and 0 where it was censored."""
    horizon: float = np.nan
    """The time of the time-dependent AUC, the Brier score and survival probabilities."""
    cohorts: Ints | None = None
    """If given, each cohort has its own baseline hazard."""

    kind = "survival"

    def __len__(self) -> int:
        return len(self.time)

    @property
    def is_known(self) -> Bools:
        return ~np.isnan(self.time)

    @cached_property
    def strata(self) -> Ints:
        """The event status or, if either status is rare, the half of the times."""
        known, strata = self.is_known, np.full(len(self), UNKNOWN)
        time, event = self.time[known], self.event[known]
        if min(event.sum(), (1 - event).sum()) >= MIN_STRATUM_SIZE:
            strata[known] = event
        else:
            strata[known] = 2 * np.lexsort((time, -event)).argsort() // max(len(time), 1)
        return strata

    @property
    def levels(self) -> Ints:
        pairs = np.column_stack([self.time, self.event])
        return np.unique(pairs, axis=0, return_inverse=True)[1].ravel()

    @property
    def is_case(self) -> Bools:
        """Whether the event came by the horizon."""
        return (self.event == 1) & (self.time <= self.horizon)

    @property
    def is_control(self) -> Bools:
        """Whether the sample was followed to the horizon without the event."""
        return ~self.is_case & (self.time >= self.horizon)

    def choose_horizon(self) -> float:
        """`horizon`, or without one the median time of the events, to two significant digits."""
        if not np.isnan(self.horizon):
            return self.horizon
        return float(f"{np.median(self.time[self.event == 1]):.2g}")

    def take(self, indices: Ints) -> Self:
        cohorts = None if self.cohorts is None else self.cohorts[indices]
        return type(self)(self.time[indices], self.event[indices], self.horizon, cohorts)

    def hide(self) -> Self:
        return replace(self, time=np.full(len(self), np.nan), event=np.full(len(self), np.nan))

    def compute_residuals(self, linear_predictor: Floats) -> tuple[Floats, Floats]:
        hazards, expected = _compute_hazards(linear_predictor), np.empty(len(self))
        for rows, risk_sets in self._risk_sets:
            expected[rows] = risk_sets.compute_expected_events(hazards[rows])
        return (self.event - expected)[:, None], expected

    def compute_derivatives(
        self, linear_predictor: Floats, features: Floats
    ) -> tuple[float, Floats, Floats]:
        hazards, x = _compute_hazards(linear_predictor), features[:, 0]
        residuals, expected = self.compute_residuals(linear_predictor)
        log_likelihood, information = 0.0, (x.T * expected) @ x
        for rows, risk_sets in self._risk_sets:
            own, has_event = hazards[rows], risk_sets.event == 1
            at_risk = risk_sets.sum_at_risk(own)[has_event]
            means = risk_sets.sum_at_risk(own[:, None] * x[rows])[has_event] / at_risk[:, None]
            log_likelihood += np.log(own[has_event] / at_risk).sum()
            information -= means.T @ means
        return log_likelihood, residuals[:, 0] @ x, information

    def compute_baseline_hazard(self, risk: Floats) -> float:
        """Breslow's cumulative hazard at the horizon for a risk of 0, over all cohorts."""
        at_risk = _RiskSets(self.time, self.event).sum_at_risk(np.exp(risk))
        return float((1 / at_risk[self.is_case]).sum())

    def get_metrics(self) -> tuple[Metric, ...]:
        return (C_INDEX,)

    def get_ordered_pairs(self) -> Bools:
        """A patient who was censored at the time of an event outlived it."""
        time, has_event = self.time, self.event == 1
        is_earlier = (time[:, None] < time) | ((time[:, None] == time) & ~has_event)
        is_comparable = True if self.cohorts is None else self.cohorts[:, None] == self.cohorts
        return has_event[:, None] & is_earlier & is_comparable

    def get_horizon_auc(self) -> Metric:
        """The time-dependent AUC of any subset of these samples, weighted for their censoring."""

        def count(subset: SurvivalOutcome, predictions: Predictions) -> tuple[Floats, Floats]:
            pairs = np.outer(self._weight_subset(subset) * subset.is_case, subset.is_control)
            return _count_ordered(pairs, predictions)

        return Metric("horizon_auc", count, 0.5, "concordance", count_event_units)

    def get_brier_score(self) -> Metric:
        """The Brier score at the horizon of any subset of these samples (Graf et al. 1999)."""

        def count(subset: SurvivalOutcome, predictions: Predictions) -> tuple[Floats, Floats]:
            weights = self._weight_subset(subset)
            errors = np.square(subset.is_control - np.asarray(predictions.survival_probability))
            return np.array([weights @ errors]), weights.sum(keepdims=True)

        return Metric("brier", count, None, "concordance")

    def _weight_subset(self, subset: SurvivalOutcome) -> Floats:
        """Inverse probabilities of censoring, which are 0 for those censored before the horizon."""
        order, weights = self.time.argsort(), self.censoring_weights
        of_cases = weights[order[self.time[order].searchsorted(subset.time)]]
        of_controls = (len(self) - weights @ self.is_case) / max(self.is_control.sum(), 1)
        return of_cases * subset.is_case + of_controls * subset.is_control

    @cached_property
    def censoring_weights(self) -> Floats:
        """One over the probability of being still followed just before each sample's time.

        An event that was seen late also stands for those that censoring hid (Uno et al. 2007).
        """
        times, index = np.unique(self.time, return_inverse=True)
        censored = np.bincount(index, 1 - self.event)
        later = len(self) - np.bincount(index).cumsum()
        retained = later / np.maximum(later + censored, 1)
        return 1 / np.cumprod([1.0, *retained[: len(times) - 1]])[index]

    @cached_property
    def _risk_sets(self) -> list[tuple[Ints | slice, _RiskSets]]:
        return [(rows, _RiskSets(self.time[rows], self.event[rows])) for rows in self._split()]

    def _split(self) -> Iterator[Ints | slice]:
        if self.cohorts is None:
            yield slice(None)
        else:
            yield from (np.flatnonzero(self.cohorts == one) for one in np.unique(self.cohorts))


@dataclass(frozen=True, eq=False)
class HorizonOutcome(ClassOutcome):
    """Whether the event came by the horizon. A sample that was censored earlier has no class."""

    survival: SurvivalOutcome
    event_class: int = 0
    """The code of the class that had the event."""

    def take(self, indices: Ints) -> Self:
        return replace(self, codes=self.codes[indices], survival=self.survival.take(indices))

    def hide(self) -> Self:
        return replace(super().hide(), survival=self.survival.hide())

    def estimate_proportions(self) -> Floats:
        """By Kaplan-Meier, as censoring takes the class mostly from those who did well."""
        if self.is_known.all():
            return super().estimate_proportions()
        events = np.mean(self.survival.censoring_weights * (self.codes == self.event_class))
        return np.where(np.arange(2) == self.event_class, events, 1 - events)

    def select_kind(self, kinds: Collection[OutcomeKind]) -> Outcome | None:
        return super().select_kind(kinds) or self.survival.select_kind(kinds)


def get_survival(outcome: Outcome) -> SurvivalOutcome:
    """The follow-up of an outcome that has one."""
    survival = outcome.select_kind({"survival"})
    assert isinstance(survival, SurvivalOutcome)
    return survival


def count_concordant_pairs(
    outcome: SurvivalOutcome, predictions: Predictions
) -> tuple[Floats, Floats]:
    """Harrell's concordant and comparable pairs."""
    return _count_ordered(outcome.get_ordered_pairs(), predictions)


def count_event_units(outcome: SurvivalOutcome, units: Ints) -> float:
    return float(len(np.unique(units[outcome.event == 1])))


C_INDEX = Metric("c_index", count_concordant_pairs, 0.5, "concordance", count_event_units)


def _count_ordered(pairs: np.ndarray, predictions: Predictions) -> tuple[Floats, Floats]:
    """The weight of the `pairs` (n, n) whose first has the higher risk, and that of all.

    A tie counts half, so a failed fit ranks nobody.
    """
    risk, first = np.nan_to_num(predictions.scores[:, 0]), pairs.any(axis=1)
    is_ordered = (np.sign(risk[first, None] - risk) + 1) / 2
    return np.array([(is_ordered * pairs[first]).sum()]), np.array([float(pairs.sum())])


class _RiskSets:
    """Sums over the samples that are still at risk at each sample's time."""

    def __init__(self, time: Floats, event: Floats) -> None:
        self.event, self._order = event, np.argsort(time, kind="stable")
        self._first_tie = time[self._order].searchsorted(time)
        self._last_tie = time[self._order].searchsorted(time, "right") - 1

    def sum_at_risk(self, values: Floats) -> Floats:
        return values[self._order[::-1]].cumsum(axis=0)[::-1][self._first_tie]

    def compute_expected_events(self, hazards: Floats) -> Floats:
        increments = self.event / self.sum_at_risk(hazards)
        return hazards * increments[self._order].cumsum()[self._last_tie]


def _compute_hazards(linear_predictor: Floats) -> Floats:
    return np.exp(np.maximum(linear_predictor[:, 0] - linear_predictor.max(), -300))

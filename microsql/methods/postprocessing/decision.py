"""From probabilities to a class: with equal priors, or at a target sensitivity or specificity."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.data.dataset import Dataset
from microsql.errors import SettingError
from microsql.findings import Finding
from microsql.inference.probability_checks import find_threshold
from microsql.kernels.classifiers.decision import draw_class_orders, select_top_classes
from microsql.methods.core.arrays import ArraySpec
from microsql.methods.core.fit import Fit
from microsql.methods.core.postprocessor import PostProcessor
from microsql.outcomes.base import Outcome
from microsql.outcomes.classes import ClassOutcome
from microsql.outcomes.predictions import Predictions
from microsql.outcomes.softmax import log_probabilities

TIE_DIGITS = 12


class ThresholdTarget(NamedTuple):
    """The sensitivity or specificity that a decision threshold must reach."""

    measure: str
    value: float

    @classmethod
    def from_options(
        cls, sensitivity: float | None, specificity: float | None
    ) -> ThresholdTarget | None:
        options = {"sensitivity": sensitivity, "specificity": specificity}
        targets = [cls(measure, value) for measure, value in options.items() if value is not None]
        if len(targets) > 1:
            raise SettingError("One threshold sets both sensitivity and specificity. Ask for one.")
        if targets and not (isinstance(targets[0].value, float) and 0 < targets[0].value < 1):
            raise SettingError(
                f"The {targets[0].measure} must lie between 0 and 1, not {targets[0].value!r}."
            )
        return targets[0] if targets else None

    def require_two_classes(self, spec: str, dataset: Dataset) -> None:
        if len(dataset.classes) != 2:
            found = f"{len(dataset.classes)}. Merge or drop some with `relabel`"
            if (kind := dataset.outcome.kind) != "class":
                found = f"a {kind} outcome. Make classes with `relabel --label` or `--horizon`"
            raise SettingError(
                f"A threshold for a {self.measure} needs two classes, and {spec!r} has {found}."
            )

    def check_attainable(self, dataset: Dataset, training_fraction: float = 1.0) -> list[Finding]:
        """A finding if even the most extreme training sample is no threshold for the target."""
        n_positive = dataset.class_counts[dataset.positive]
        n_negative = sum(dataset.class_counts.values()) - n_positive
        n = int(training_fraction * (n_positive if self.measure == "sensitivity" else n_negative))
        values = {"measure": self.measure, "target": self.value, "n_samples": n}
        return [Finding("threshold_unattainable", values)] * (n / (n + 1) < self.value)


@dataclass(frozen=True)
class DecisionRule(PostProcessor):
    """It predicts the class whose probability is the largest multiple of its threshold.

    Without a `target` the thresholds are the class proportions, which means equal priors.
    """

    target: ThresholdTarget | None = None
    positive_class: int = 1

    name = "decision"

    @property
    def needs_out_of_fold(self) -> bool:
        return self.target is not None

    def fit(self, out_of_fold: Predictions | None, outcome: Outcome) -> Fit:
        assert isinstance(outcome, ClassOutcome)
        if self.target is None:
            return Fit({"thresholds": outcome.estimate_proportions()})
        assert out_of_fold is not None
        assert out_of_fold.probabilities is not None
        known, positive = outcome.is_known, self.positive_class
        threshold = find_threshold(
            out_of_fold.probabilities[known, positive],
            outcome.codes[known] == positive,
            *self.target,
        )
        return Fit({"thresholds": np.where(np.arange(2) == positive, threshold, 1 - threshold)})

    def fit_small_sample(self, predictions: Predictions, outcome: Outcome) -> Fit:
        """`fit`, or a normal prediction bound on the log odds if that is more cautious.

        The most extreme of n samples can only be expected to reach a target of n / (n + 1).
        """
        from scipy.special import expit, stdtrit

        assert self.target is not None
        assert predictions.probabilities is not None
        code = (
            self.positive_class if self.target.measure == "sensitivity" else 1 - self.positive_class
        )
        logs = log_probabilities(predictions.probabilities[outcome.strata == code])
        log_odds, n = logs[:, code] - logs[:, 1 - code], len(logs)
        margin = stdtrit(n - 1, self.target.value) * log_odds.std(ddof=1) * np.sqrt(1 + 1 / n)
        empirical = self.fit(predictions, outcome)["thresholds"][code]
        threshold = max(np.fmin(empirical, expit(log_odds.mean() - margin)), 10.0**-TIE_DIGITS)
        return Fit({"thresholds": np.where(np.arange(2) == code, threshold, 1 - threshold)})

    def get_array_schema(self) -> dict[str, ArraySpec]:
        return {"thresholds": ArraySpec("k")}

    def apply(self, fit: Fit, predictions: Predictions, seed: int) -> Predictions:
        assert predictions.probabilities is not None
        classes = choose_classes(predictions.probabilities, fit["thresholds"], seed)
        return replace(predictions, predicted_class=classes)


def choose_classes(probabilities: Floats, thresholds: Floats, seed: int) -> Ints:
    """Map probabilities (m, classes) to classes, or to FAILED for a row with NaN.

    A class whose threshold is 0 had no training sample, and is never chosen.
    """
    ratios = np.round(probabilities / np.where(thresholds == 0, np.inf, thresholds), TIE_DIGITS)
    return select_top_classes(ratios[None], draw_class_orders(np.array([seed]), len(thresholds)))[0]

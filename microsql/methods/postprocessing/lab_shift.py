"""Class probabilities that allow for the decision boundary moving from lab to lab."""

from dataclasses import dataclass, replace

import numpy as np

from microsql.arrays import Floats, encode_one_hot
from microsql.methods.core.arrays import AffineMap, ArraySpec
from microsql.methods.core.fit import Fit
from microsql.methods.core.postprocessor import PostProcessor
from microsql.methods.postprocessing.calibration import center_rows
from microsql.outcomes.base import Outcome
from microsql.outcomes.classes import ClassOutcome
from microsql.outcomes.predictions import Predictions, Status
from microsql.outcomes.softmax import log_probabilities, softmax

SHIFT_VARIANCE = 0.1
"""The prior variance of each boundary's shift is twice this times the squared separation."""
INFORMATION_PRIOR = 50.0
"""The sample count times the separation at which a score is as likely as not to transfer."""
EVIDENCE_WEIGHTS = np.linspace(0.1, 1, 19)


@dataclass(frozen=True)
class LabShift(PostProcessor):
    """It changes no predicted class, and with two classes no sample's rank.

    An ordinary shift scales the log likelihood ratios by `evidence_weight`. With the probability
    `prior_weight` the shift is so large that only the class proportions are left.
    """

    is_linear: bool = False
    """Whether the logits must stay linear in the values, as a panel's do: `prior_weight` is 0."""

    name = "lab_shift"

    def fit(self, out_of_fold: Predictions | None, outcome: Outcome) -> Fit:
        assert out_of_fold is not None
        assert out_of_fold.probabilities is not None
        assert isinstance(outcome, ClassOutcome)
        proportions, k = outcome.estimate_proportions(), outcome.n_classes
        rows = outcome.is_known & (out_of_fold.status == Status.OK)
        evidence = log_probabilities(out_of_fold.probabilities[rows]) - np.log(proportions)
        members = encode_one_hot(outcome.codes[rows], k).T
        means = members @ center_rows(evidence) / np.maximum(members.sum(axis=1, keepdims=True), 1)
        # The mean log likelihood ratio of a sample's own class against another.
        separation = max((means - means.mean(axis=0)).trace() / (k - 1), 0.1)
        evidence_weight = 1 / (1 + SHIFT_VARIANCE * (k - 1) * separation)
        prior_weight = INFORMATION_PRIOR / (INFORMATION_PRIOR + rows.sum() * separation)
        prior_weight *= not self.is_linear
        weights = {"evidence_weight": evidence_weight, "prior_weight": prior_weight}
        return Fit({"proportions": proportions} | {n: np.array(w) for n, w in weights.items()})

    def update(self, fit: Fit, cohorts: list[tuple[Predictions, ClassOutcome]]) -> Fit:
        """Learn the shift from predictions of whole cohorts that were left out in turn.

        The prior counts as one cohort.
        """

        def compute_log_loss(weight: float) -> float:
            trial, total = fit.with_arrays({"evidence_weight": np.array(weight)}), 0.0
            for predictions, outcome in cohorts:
                rows = np.flatnonzero(outcome.is_known & (predictions.status == Status.OK))
                probabilities = np.asarray(self.apply(trial, predictions, 0).probabilities)
                total -= np.log(probabilities[rows, outcome.codes[rows]]).sum() / max(len(rows), 1)
            return total

        observed = min(EVIDENCE_WEIGHTS, key=compute_log_loss)
        variance = (1 / fit["evidence_weight"] + len(cohorts) / observed) / (1 + len(cohorts))
        return fit.with_arrays({"evidence_weight": np.array(1 / variance)})

    def apply(self, fit: Fit, predictions: Predictions, seed: int) -> Predictions:
        assert predictions.probabilities is not None
        _, weight, offsets, *_ = self.get_affine_map(fit)
        tempered = softmax(weight * log_probabilities(predictions.probabilities) + offsets)
        mixed = mix_probabilities(tempered, self.get_base_probabilities(fit))
        return replace(predictions, probabilities=mixed)

    def get_base_probabilities(self, fit: Fit) -> Floats:
        return fit["prior_weight"] * fit["proportions"]

    def get_affine_map(self, fit: Fit) -> AffineMap:
        weight = float(fit["evidence_weight"])
        return AffineMap(None, weight, (1 - weight) * np.log(fit["proportions"]))

    def get_array_schema(self) -> dict[str, ArraySpec]:
        return {"proportions": ArraySpec("k")}


def mix_probabilities(probabilities: Floats, base: Floats) -> Floats:
    """Give each class its `base` probability (classes,), and share the rest as `probabilities`."""
    return base + (1 - base.sum()) * probabilities

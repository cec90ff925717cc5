"""Class probabilities from any scores: softmax(slope x logits + an offset for each class)."""

from dataclasses import dataclass, replace

import numpy as np

from microsql.arrays import Floats
from microsql.kernels.classifiers.calibration import calibrate
from microsql.methods.core.arrays import AffineMap, ArraySpec
from microsql.methods.core.fit import Fit
from microsql.methods.core.postprocessor import PostProcessor
from microsql.outcomes.base import UNKNOWN, Outcome
from microsql.outcomes.classes import ClassOutcome, compute_proportions
from microsql.outcomes.predictions import Predictions
from microsql.outcomes.softmax import log_probabilities, softmax
from microsql.outcomes.survival import HorizonOutcome


@dataclass(frozen=True)
class Calibration(PostProcessor):
    """The probabilities hold at the class proportions of the training population."""

    takes_logs: bool = False
    """Whether the scores are probabilities, whose logarithms are the logits."""

    name = "calibration"

    def fit(self, out_of_fold: Predictions | None, outcome: Outcome) -> Fit:
        assert out_of_fold is not None
        assert isinstance(outcome, ClassOutcome)
        fit = Fit()
        if isinstance(outcome, HorizonOutcome) and out_of_fold.risk is not None:
            # A risk counts for the class that had the event, and against the other.
            fit = Fit({"signs": np.where(np.arange(2) == outcome.event_class, 1.0, -1.0)})
        logits = self.compute_logits(fit, out_of_fold.scores)
        is_scored = np.isfinite(logits.sum(axis=1))
        codes = np.where(is_scored, outcome.codes, UNKNOWN) if is_scored.any() else outcome.codes
        slope, offsets = calibrate(np.where(is_scored[:, None], logits, 0.0), codes)
        if not outcome.is_known.all():
            observed = compute_proportions(outcome.codes, outcome.n_classes)
            offsets += np.log(outcome.estimate_proportions() / observed)
        return fit.with_arrays({"slope": np.array([slope]), "offsets": offsets})

    def apply(self, fit: Fit, predictions: Predictions, seed: int) -> Predictions:
        logits = fit["slope"] * self.compute_logits(fit, predictions.scores) + fit["offsets"]
        return replace(predictions, probabilities=softmax(logits))

    def get_array_schema(self) -> dict[str, ArraySpec]:
        return {"slope": ArraySpec("1"), "offsets": ArraySpec("k"), "signs": ArraySpec("k")}

    def get_affine_map(self, fit: Fit) -> AffineMap:
        signs = fit.arrays.get("signs")
        slope = fit["slope"].item()
        return AffineMap(None, slope if signs is None else slope * signs[None], fit["offsets"])

    def compute_logits(self, fit: Fit, scores: Floats) -> Floats:
        """Map scores (m, outputs) to uncalibrated logits (m, classes) that sum to zero."""
        logits = log_probabilities(scores) if self.takes_logs else scores
        return center_rows(logits * fit.arrays.get("signs", 1.0))


def center_rows(scores: Floats) -> Floats:
    """What all of a sample's scores have in common, as distances do, says nothing of its class."""
    return scores - scores.mean(axis=1, keepdims=True)

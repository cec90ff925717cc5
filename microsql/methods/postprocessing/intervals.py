"""For a continuous outcome: the training mean, and a prediction interval."""

from dataclasses import dataclass, replace

import numpy as np

from microsql.methods.core.fit import Fit
from microsql.methods.core.postprocessor import PostProcessor
from microsql.outcomes.base import Outcome
from microsql.outcomes.continuous import ContinuousOutcome
from microsql.outcomes.predictions import Predictions, Status


@dataclass(frozen=True)
class TrainingMean(PostProcessor):
    """The prediction without genes, against which R2 is measured."""

    name = "baseline"

    @property
    def needs_out_of_fold(self) -> bool:
        return False

    def fit(self, out_of_fold: Predictions | None, outcome: Outcome) -> Fit:
        assert isinstance(outcome, ContinuousOutcome)
        return Fit({"mean": outcome.values.mean(keepdims=True)})

    def apply(self, fit: Fit, predictions: Predictions, seed: int) -> Predictions:
        return replace(predictions, baseline=fit["mean"].repeat(len(predictions)))


@dataclass(frozen=True)
class PredictionInterval(PostProcessor):
    """The predicted value plus two quantiles of the out-of-fold residuals."""

    coverage: float = 0.9

    name = "interval"

    def fit(self, out_of_fold: Predictions | None, outcome: Outcome) -> Fit:
        assert out_of_fold is not None
        assert isinstance(outcome, ContinuousOutcome)
        residuals = (outcome.values - out_of_fold.scores[:, 0])[out_of_fold.status == Status.OK]
        tail = (1 - self.coverage) / 2
        # On average the k-th lowest of m residuals has k / (m + 1) of new ones below it.
        return Fit({"limits": np.quantile(residuals, [tail, 1 - tail], method="weibull")})

    def apply(self, fit: Fit, predictions: Predictions, seed: int) -> Predictions:
        low, high = (predictions.scores + fit["limits"]).T
        return replace(predictions, low=low, high=high)

    def format_outputs(self, fit: Fit) -> dict[str, str]:
        low, high = (f"predicted + {limit!r}" for limit in fit["limits"].tolist())
        return {"predicted_low": low, "predicted_high": high}

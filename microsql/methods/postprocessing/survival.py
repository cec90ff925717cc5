"""Event-free survival probabilities from a risk."""

from dataclasses import dataclass, replace

import numpy as np

from microsql.methods.core.fit import Fit
from microsql.methods.core.postprocessor import PostProcessor
from microsql.outcomes.base import Outcome
from microsql.outcomes.predictions import Predictions
from microsql.outcomes.regression import regress
from microsql.outcomes.survival import get_survival


@dataclass(frozen=True)
class SurvivalProbability(PostProcessor):
    """exp(-baseline hazard x exp(slope x risk)) at `time`, by Cox regression on the risk."""

    time: float

    name = "survival"

    def fit(self, out_of_fold: Predictions | None, outcome: Outcome) -> Fit:
        assert out_of_fold is not None
        survival = replace(get_survival(outcome), horizon=self.time)
        risk = np.nan_to_num(out_of_fold.scores)
        # The ridge holds the slope near 1 where risks hardly vary. A negative one is noise.
        slope = max(1 + regress(survival, risk[:, :0], risk, offset=risk).slope, 0.0)
        hazards = [survival.compute_baseline_hazard(one * risk[:, 0]) for one in (slope, 0.0)]
        return Fit({"slope": np.array([slope]), "hazards": np.array(hazards)})

    def apply(self, fit: Fit, predictions: Predictions, seed: int) -> Predictions:
        baseline_hazard, mean_hazard = fit["hazards"]
        ratios = np.exp(np.minimum(fit["slope"] * predictions.scores[:, 0], 300))
        return replace(
            predictions,
            survival_probability=np.exp(-baseline_hazard * ratios),
            baseline=np.full(len(predictions), np.exp(-mean_hazard)),
        )

    def format_outputs(self, fit: Fit) -> dict[str, str]:
        hazard, slope = fit["hazards"][0].item(), fit["slope"].item()
        return {"survival_probability": f"exp(-{hazard!r} * exp({slope!r} * risk))"}

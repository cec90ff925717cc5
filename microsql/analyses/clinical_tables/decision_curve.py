"""Net benefit against the threshold probability (Vickers and Elkin 2006)."""

import numpy as np
import polars as pl

from microsql.analyses.clinical_tables.scores import HeldOutScores
from microsql.arrays import Floats
from microsql.inference.kaplan_meier import estimate_survival
from microsql.outcomes.base import Outcome
from microsql.outcomes.survival import SurvivalOutcome

THRESHOLDS = np.arange(1, 100) / 100


def compute_net_benefit(
    outcome: Outcome, probabilities: Floats, prevalence: float | None = None
) -> Floats:
    """At each of THRESHOLDS, for treating the samples whose probability (n,) reaches it.

    The probabilities are of class 1, which is weighted to `prevalence` if that is given, or of an
    event by the outcome's horizon.
    """
    is_treated = probabilities >= THRESHOLDS[:, None]
    if isinstance(outcome, SurvivalOutcome):
        subsets = (outcome.take(np.flatnonzero(rows)) for rows in is_treated)
        event_free = np.array([estimate_survival(subset).estimate for subset in subsets])
        true, false = is_treated.mean(axis=1) * [1 - event_free, event_free]
    else:
        is_case = outcome.strata == 1
        prevalence = is_case.mean() if prevalence is None else prevalence
        true = is_treated[:, is_case].mean(axis=1) * prevalence
        false = is_treated[:, ~is_case].mean(axis=1) * (1 - prevalence)
    return true - false * THRESHOLDS / (1 - THRESHOLDS)


def tabulate_class_curve(
    models: dict[str, HeldOutScores], prevalence: float | None
) -> pl.DataFrame:
    """The rows of `decision_curves` for one class, with a column for each of `models`.

    `prevalence` is that of the population, if it is not the samples' own.
    """
    first, columns = models["net_benefit"], {}
    for name, scores in models.items():
        is_case, probabilities = scores.outcome.strata == 1, scores.values
        if is_case.all() or not is_case.any():
            return pl.DataFrame()
        if prevalence and scores.is_cross_validated:
            # These were calibrated at the samples' own prevalence.
            case = probabilities * prevalence / is_case.mean()
            control = (1 - probabilities) * (1 - prevalence) / (1 - is_case.mean())
            probabilities = case / (case + control)
        columns[name] = compute_net_benefit(scores.outcome, probabilities, prevalence)
    key = {"class": first.label, "prevalence": prevalence or first.outcome.strata.mean()}
    return pl.DataFrame({"threshold": THRESHOLDS, **columns, **key})


def tabulate_survival_curve(survival: SurvivalOutcome, event_probabilities: Floats) -> pl.DataFrame:
    """The rows of `decision_curves` for an event by the horizon of `survival`."""
    columns = {
        "threshold": THRESHOLDS,
        "net_benefit": compute_net_benefit(survival, event_probabilities),
        "time_point": survival.horizon,
        "prevalence": 1 - estimate_survival(survival).estimate,
    }
    return pl.DataFrame(columns)

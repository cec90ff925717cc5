"""A training set's outcome in the form that least-squares solvers fit.

Classes become indicators, a number is winsorised and standardised, and follow-up becomes
martingale residuals. Ranking genes, ridge regression and tree growing then need no more of the
outcome, and its own likelihood calibrates their held-out scores.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.kernels.classifiers.calibration import calibrate
from microsql.kernels.selection.correlation import compute_squared_correlations
from microsql.kernels.selection.separation import compute_separations
from microsql.methods.core.fit import Fit
from microsql.methods.core.outliers import is_predicted_by_genes, winsorize
from microsql.methods.core.subsets import Training
from microsql.outcomes.base import Outcome
from microsql.outcomes.continuous import ContinuousOutcome
from microsql.outcomes.regression import regress
from microsql.outcomes.softmax import softmax
from microsql.outcomes.survival import SurvivalOutcome, get_survival

GENE_LIMIT = 2.0
MIN_WEIGHT = 1e-3
MIN_SPREAD = 1e-9


@dataclass(frozen=True, eq=False)
class Response:
    """Its arrays have an entry for each row of the source, as a `Layout`'s do."""

    outcome: Outcome
    """Of the training samples. A continuous one is winsorised, with mean 0 and variance 1."""
    rows: Ints
    """The training samples' rows of the source."""
    y: Ints
    """The stratum, or UNKNOWN outside the training set."""
    targets: Floats
    """(rows, outputs): residuals of a model without genes, up to a constant for each output."""
    weights: Floats
    """The curvature of the loss in each row, with mean 1 over the training samples."""
    location: float = 0.0
    scale: float = 1.0
    """`location + scale * score` maps a score for `outcome` to the units of the original."""

    @property
    def has_classes(self) -> bool:
        return self.outcome.kind == "class"

    def compute_associations(
        self,
        tiles: np.ndarray,
        fill: np.ndarray,
        folds: Ints | None = None,
        rows: Ints | slice = slice(None),
    ) -> np.ndarray:
        """The proportion of each gene's variance that the targets explain.

        The rows are as in `compute_separations`. `tiles` holds these `rows` of the source.
        """
        y = self.y[rows]
        folds = np.zeros_like(y) if folds is None else folds
        if self.has_classes:
            return compute_separations(tiles, fill, y, self.outcome.n_outputs, folds)
        return compute_squared_correlations(tiles, fill, y, self.targets[rows].ravel(), folds)

    def calibrate(self, held_out: Floats) -> tuple[float, Floats]:
        """The slope and offsets (outputs,) that make scores (rows, outputs) a linear predictor."""
        if self.has_classes:
            return calibrate(held_out, self.y)
        scores, slope = held_out[self.rows], 0.0
        if (spread := scores.std()) > MIN_SPREAD:
            fitted = regress(self.outcome, np.empty((len(scores), 0)), scores / spread)
            slope = self.scale * _compute_positive_mean(fitted.slope, fitted.slope_error) / spread
        return slope, self.compute_offsets(slope * scores)

    def compute_offsets(self, centred_predictor: Floats) -> Floats:
        """What turns the training samples' predictor (n, 1) into values, or log hazard ratios."""
        if self.outcome.kind == "survival":
            return -np.median(centred_predictor, axis=0)
        return np.array([self.location])


def get_response(training: Training, *, favors_early_events: bool = False) -> Response:
    """The response of `training`, which all steps that are fitted on it share.

    With `favors_early_events`, survival targets are Tarone-Ware scores and not log-rank scores.
    """
    is_weighted = favors_early_events and training.outcome.kind == "survival"
    key = "response", is_weighted
    return training.shared(key, lambda: _build_response(training, is_weighted))


def get_gene_limit(outcome: Outcome) -> float:
    """The standard deviations from its mean at which a ridge model clips each gene.

    One extreme value could move a risk or a number without bound, but not a probability.
    """
    return np.inf if outcome.kind == "class" else GENE_LIMIT


def clip_genes(fit: Fit, x: Floats) -> Floats:
    """`x` (m, columns) within the arrays `low` and `high` of `fit`, if it has them."""
    return x.clip(fit["low"], fit["high"]) if "low" in fit.arrays else x


def convert_to_scores(linear_predictor: Floats) -> Floats:
    """Map (m, outputs) to class probabilities. A single output is a score as it is."""
    return linear_predictor if linear_predictor.shape[1] == 1 else softmax(linear_predictor)


def standardize_outcome(training: Training) -> tuple[Outcome, float, float]:
    """A continuous outcome winsorised and standardised, with the mean and sd that were removed.

    Any other is returned as it is, with 0 and 1.
    """
    if not isinstance(outcome := training.outcome, ContinuousOutcome):
        return outcome, 0.0, 1.0
    values = winsorize(outcome.values, lambda is_tail, _: is_predicted_by_genes(training, is_tail))
    location, scale = values.mean(), values.std() if np.ptp(values) else 1.0
    return ContinuousOutcome((values - location) / scale), location, scale


def _build_response(training: Training, is_weighted: bool) -> Response:
    outcome, rows, y = training.outcome, training.source_rows, training.spread(training.y)
    targets, weights = np.zeros((len(y), outcome.n_outputs)), np.ones(len(y))
    if outcome.kind == "class":
        targets[rows, training.y] = 1.0
        return Response(outcome, rows, y, targets, weights)
    outcome, location, scale = standardize_outcome(training)
    weighted = _weight_events(get_survival(outcome)) if is_weighted else outcome
    residuals, curvatures = weighted.compute_residuals(np.zeros((len(rows), 1)))
    # At a mean weight of 1, a ridge means the same however rare the event.
    mean_curvature = curvatures.mean() or 1.0
    targets[rows] = residuals / np.sqrt(mean_curvature)
    weights[rows] = np.maximum(curvatures / mean_curvature, MIN_WEIGHT)
    return Response(outcome, rows, y, targets, weights, location, scale)


def _weight_events(outcome: SurvivalOutcome) -> SurvivalOutcome:
    """Weigh each event by the square root of the proportion of its cohort that is still at risk."""
    cohorts = np.zeros(len(outcome)) if outcome.cohorts is None else outcome.cohorts
    at_risk = np.empty(len(outcome))
    for cohort in np.unique(cohorts):
        time = outcome.time[cohorts == cohort]
        at_risk[cohorts == cohort] = 1 - np.sort(time).searchsorted(time) / len(time)
    return replace(outcome, event=outcome.event * np.sqrt(at_risk))


def _compute_positive_mean(estimate: float, standard_error: float) -> float:
    """The posterior mean of a slope that cannot be negative, so weak scores keep their order."""
    z = max(estimate / standard_error, -30.0)
    inverse_mills_ratio = math.sqrt(2 / math.pi) * math.exp(-z * z / 2) / math.erfc(-z / 2**0.5)
    return standard_error * (z + inverse_mills_ratio)

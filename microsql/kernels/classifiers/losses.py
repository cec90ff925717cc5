"""The quadratic approximation of each outcome's negative log likelihood, for coordinate descent.

Vectors of samples are shaped like a gene, and a sample of weight 0 takes no part.
"""

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.kernels.jit import helper, inline, kernel
from microsql.kernels.simd.lanes import as_lanes, exp2, maximum, minimum, repeat

MULTINOMIAL, GAUSSIAN, COX = range(3)
RESIDUALS, CURVATURES = range(2)
SAME_TIME, NEW_TIME, NEW_COHORT = range(3)
"""How a sample follows the one before it in `risk_sets`."""
MIN_CURVATURE = 1e-4
MAX_LOG_HAZARD_RANGE = 300.0
LOG2_E = float(np.log2(np.e))


@inline
def approximate_loss(
    loss: int,
    output: int,
    linear_predictor: np.ndarray,
    observed: np.ndarray,
    row_weights: np.ndarray,
    risk_sets: Ints,
    out: np.ndarray,
) -> float:
    """Write the weighted RESIDUALS and CURVATURES of one `output` to those rows of `out`.

    Gives the loss where the approximation leaves out terms and a step needs checking, else NaN.
    """
    if loss == COX:
        flat, predictor = out.reshape(len(out), -1), linear_predictor.reshape(-1)
        events = observed.reshape(-1)
        return -_fill_cox_terms(predictor, events, row_weights.reshape(-1), risk_sets, flat)
    predictors, targets = as_lanes(linear_predictor), as_lanes(observed)
    weights, terms = as_lanes(row_weights), as_lanes(out)
    for block in range(len(weights)):
        mean, variance = predictors[output, block], repeat(1.0, weights[0])
        if loss == MULTINOMIAL:
            odds = repeat(0.0, mean)
            for other in range(len(predictors)):
                gap = (predictors[other, block] - mean) * LOG2_E
                odds += exp2(minimum(maximum(gap, -60.0), 60.0))
            mean = 1.0 / odds
            variance = maximum(mean * (1.0 - mean), MIN_CURVATURE)
        terms[RESIDUALS, block] = weights[block] * (targets[output, block] - mean)
        terms[CURVATURES, block] = weights[block] * variance
    return np.nan


@kernel
def evaluate_cox_models(
    predictors: np.ndarray, events: np.ndarray, weights: np.ndarray, risk_sets: Ints
) -> tuple[Floats, np.ndarray]:
    """The log partial likelihood and residuals for each row of `predictors` and `weights`."""
    log_likelihoods = np.empty(len(predictors))
    terms = np.zeros((len(predictors), 2, len(events)), np.float32)
    for model in range(len(predictors)):
        log_likelihoods[model] = _fill_cox_terms(
            predictors[model], events, weights[model], risk_sets, terms[model]
        )
    return log_likelihoods, terms[:, RESIDUALS]


@helper
def _fill_cox_terms(
    predictor: np.ndarray, events: np.ndarray, weights: np.ndarray, risk_sets: Ints, out: np.ndarray
) -> float:
    """Breslow's log partial likelihood. Its RESIDUALS and CURVATURES go to those rows of `out`.

    `risk_sets` (2, n) has the samples' rows by cohort and rising time, and how each follows on.
    """
    rows, boundaries, highest = risk_sets[0], risk_sets[1], -np.inf
    for row in rows:
        highest = max(highest, predictor[row])
    work = np.zeros((3, len(rows)))
    hazards, increments, squared_increments = work[0], work[1], work[2]
    log_likelihood = at_risk = tied_events = 0.0
    for index in range(len(rows) - 1, -1, -1):
        row = rows[index]
        log_hazard = max(predictor[row] - highest, -MAX_LOG_HAZARD_RANGE)
        hazards[index] = weights[row] * np.exp(log_hazard)
        at_risk, tied_events = at_risk + hazards[index], tied_events + weights[row] * events[row]
        log_likelihood += weights[row] * events[row] * log_hazard
        if boundaries[index] != SAME_TIME and tied_events > 0:
            increments[index] = tied_events / at_risk
            squared_increments[index] = increments[index] / at_risk
            log_likelihood, tied_events = log_likelihood - tied_events * np.log(at_risk), 0.0
        if boundaries[index] == NEW_COHORT:
            at_risk = 0.0
    cumulative = squares = 0.0
    for index, row in enumerate(rows):
        if boundaries[index] == NEW_COHORT:
            cumulative = squares = 0.0
        cumulative, squares = cumulative + increments[index], squares + squared_increments[index]
        expected = hazards[index] * cumulative
        # The Hessian's diagonal alone overshoots by up to twofold where few samples are at risk.
        curvature = min(expected, 2 * (expected - hazards[index] ** 2 * squares))
        out[RESIDUALS, row] = weights[row] * events[row] - expected
        out[CURVATURES, row] = max(curvature, weights[row] * MIN_CURVATURE)
    return log_likelihood

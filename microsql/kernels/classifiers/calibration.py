"""From out-of-fold scores to probabilities: softmax(slope x score + one offset a class).

Priors hold the slope near zero and the offsets near the class proportions, so scores with no
information give little more than the class prior. Targets are smoothed, after Platt (1999), so
that separable scores do not give certainty.
"""

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.kernels.jit import helper, kernel

SLOPE_PRECISION = 0.25
OFFSET_PRECISION = 1.0
MIN_SLOPE = 0.2
"""In logits per standard deviation of score. Inner folds often miss a weak signal, and this keeps
it, at a cost of under 0.01 in Brier score where there is none."""
MAX_STEP_COUNT = 100
TOLERANCE = 1e-6


@kernel
def calibrate(scores: Floats, y: Ints) -> tuple[float, Floats]:
    """The slope and offsets for `scores` (n, classes). Rows whose label is -1 are left out."""
    n_classes = scores.shape[1]
    sizes, class_sums, means = np.zeros(n_classes), np.zeros(n_classes), np.zeros(n_classes)
    for i in range(len(y)):
        if y[i] >= 0:
            sizes[y[i]] += 1
            class_sums[y[i]] += scores[i, y[i]]
            for k in range(n_classes):
                means[k] += scores[i, k]
    n = int(sizes.sum())
    # Halfway between a class's own samples and all, its score is uninformative.
    neutral, prior = np.empty(n_classes), np.empty(n_classes)
    for k in range(n_classes):
        means[k] /= n
        neutral[k] = (means[k] + class_sums[k] / sizes[k]) / 2 if sizes[k] else means[k]
        prior[k] = np.log(max(sizes[k], 0.5) / n)
    variance = 1e-300
    for i in range(len(y)):
        for k in range(n_classes if y[i] >= 0 else 0):
            variance += (scores[i, k] - means[k]) ** 2 / (n * n_classes)
    inverse_sd = 1 / np.sqrt(variance) if variance > 1e-200 else 0.0
    fitted = _maximize_likelihood(scores, y, n, neutral, inverse_sd, prior)
    slope = max(fitted[-1], MIN_SLOPE) * inverse_sd
    for k in range(n_classes):
        prior[k] += (fitted[k] if fitted[-1] > 0 else 0.0) - slope * neutral[k]
    return slope, prior


@helper
def _maximize_likelihood(
    scores: Floats, y: Ints, n: int, neutral: Floats, inverse_sd: float, prior: Floats
) -> Floats:
    """Damped Newton steps on the offsets, then the slope."""
    last = len(prior)
    fitted, probabilities, inputs = np.zeros(last + 1), np.empty(last), np.empty(last)
    for _ in range(MAX_STEP_COUNT):
        # The Hessian, with the gradient as one more column.
        system = np.zeros((last + 1, last + 2))
        for k in range(last + 1):
            system[k, k] = OFFSET_PRECISION if k < last else SLOPE_PRECISION
            system[k, -1] = system[k, k] * fitted[k]
        for i in range(len(y)):
            if y[i] < 0:
                continue
            largest, normaliser, expected = -np.inf, 0.0, 0.0
            for k in range(last):
                inputs[k] = (scores[i, k] - neutral[k]) * inverse_sd
                probabilities[k] = prior[k] + fitted[k] + fitted[last] * inputs[k]
                largest = max(largest, probabilities[k])
            for k in range(last):
                probabilities[k] = np.exp(probabilities[k] - largest)
                normaliser += probabilities[k]
            for k in range(last):
                probabilities[k] /= normaliser
                expected += probabilities[k] * inputs[k]
            for k in range(last):
                error = probabilities[k] - ((y[i] == k) * n + 1) / (n + last)
                cross_term = probabilities[k] * (inputs[k] - expected)
                system[k, -1] += error
                system[last, -1] += error * inputs[k]
                system[k, last] += cross_term
                system[last, k] += cross_term
                system[last, last] += cross_term * inputs[k]
                for other in range(last):
                    system[k, other] += probabilities[k] * ((k == other) - probabilities[other])
        max_step = _solve_by_elimination(system)
        for k in range(last + 1):
            fitted[k] -= system[k, -1] / max(max_step, 1.0)
        if max_step < TOLERANCE:
            break
    return fitted


@helper
def _solve_by_elimination(system: Floats) -> float:
    """Solve a positive definite system into its last column, and give the largest magnitude."""
    for pivot in range(len(system)):
        for row in range(len(system)):
            factor = system[row, pivot] / system[pivot, pivot] if row != pivot else 0.0
            for column in range(system.shape[1]):
                system[row, column] -= factor * system[pivot, column]
    max_step = 0.0
    for row in range(len(system)):
        system[row, -1] /= system[row, row]
        max_step = max(max_step, abs(system[row, -1]))
    return max_step

"""The ROC curve that separates accuracy with true labels from accuracy with permuted ones.

After Peterson and Coleman (2008): each set of accuracies becomes a smoothed normal sample with
its mean and standard deviation, cut to [0, 1].
"""

import math
from functools import cache
from statistics import NormalDist

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.kernels.jit import helper, kernel
from microsql.kernels.statistics.moments import compute_mean_and_variance

QUANTILES = 1000
BANDWIDTH = 1.06 * QUANTILES**-0.2
BINS = 1000
MAX_Z = 4.0
"""Standard deviations from the mean to the last bin."""
SHAPE_POINTS = 2001


@cache
def compute_smoothed_shape() -> Floats:
    """The kernel density of evenly spaced normal quantiles, from -MAX_Z to MAX_Z."""
    quantiles = np.array([NormalDist().inv_cdf((i + 0.5) / QUANTILES) for i in range(QUANTILES)])
    offsets = np.linspace(-MAX_Z, MAX_Z, SHAPE_POINTS)[:, None] - quantiles
    return np.exp(-0.5 * (offsets / BANDWIDTH) ** 2).sum(axis=1)


@kernel
def estimate_accuracy_distribution(accuracies: Floats, shape: Floats) -> tuple[Floats, Floats]:
    """Bin centres and their probabilities. Equal accuracies give a single point."""
    mean, variance = compute_mean_and_variance(accuracies)
    if variance == 0:
        return np.full(1, mean), np.full(1, 1.0)
    sd = np.sqrt(variance)
    low, high = max(mean - MAX_Z * sd, 0.0), min(mean + MAX_Z * sd, 1.0)
    centres, masses = np.empty(BINS), np.empty(BINS)
    summed = 0.0
    for b in range(BINS):
        centres[b] = low + (b + 0.5) * (high - low) / BINS
        position = ((centres[b] - mean) / sd + MAX_Z) * (len(shape) - 1) / (2 * MAX_Z)
        below = min(max(int(position), 0), len(shape) - 2)
        masses[b] = shape[below] + (position - below) * (shape[below + 1] - shape[below])
        summed += masses[b]
    for b in range(BINS):
        masses[b] /= summed
    return centres, masses


@helper
def _compute_exceedance(signal: tuple[Floats, Floats], noise: tuple[Floats, Floats]) -> float:
    """P(signal > noise) + P(equal) / 2, for sorted values with their probabilities."""
    area = below = up_to = 0.0
    n_below = n_up_to = 0
    for i in range(len(signal[0])):
        while n_below < len(noise[0]) and noise[0][n_below] < signal[0][i]:
            below += noise[1][n_below]
            n_below += 1
        while n_up_to < len(noise[0]) and noise[0][n_up_to] <= signal[0][i]:
            up_to += noise[1][n_up_to]
            n_up_to += 1
        area += signal[1][i] * (below + up_to) / 2
    return min(area, 1.0)


@kernel
def compute_permutation_aucs(
    observed: Floats, observed_ends: Ints, null: Floats, null_ends: Ints, shape: Floats
) -> Floats:
    """The area under each cell's curve.

    Cell c owns `observed[observed_ends[c]:observed_ends[c + 1]]`, and likewise of `null`. A cell
    with no accuracy on either side gets NaN.
    """
    aucs = np.full(len(observed_ends) - 1, np.nan)
    for cell in range(len(aucs)):
        signal = observed[observed_ends[cell] : observed_ends[cell + 1]]
        noise = null[null_ends[cell] : null_ends[cell + 1]]
        if len(signal) and len(noise):
            smoothed = (
                estimate_accuracy_distribution(signal, shape),
                estimate_accuracy_distribution(noise, shape),
            )
            aucs[cell] = _compute_exceedance(*smoothed)
    return aucs


@kernel
def compute_untruncated_aucs(
    observed: Floats, observed_ends: Ints, null: Floats, null_ends: Ints
) -> Floats:
    """What `compute_permutation_aucs` would give if the smoothed samples ran on past 0 and 1."""
    aucs = np.full(len(observed_ends) - 1, np.nan)
    for cell in range(len(aucs)):
        signal = observed[observed_ends[cell] : observed_ends[cell + 1]]
        noise = null[null_ends[cell] : null_ends[cell + 1]]
        if len(signal) and len(noise):
            (high, high_variance), (low, low_variance) = (
                compute_mean_and_variance(signal),
                compute_mean_and_variance(noise),
            )
            spread = np.sqrt(2 * (1 + BANDWIDTH**2) * (high_variance + low_variance))
            aucs[cell] = 0.5 if high == low else math.erfc((low - high) / spread) / 2
    return aucs


def compute_roc_points(observed: Floats, null: Floats) -> tuple[Floats, Floats, Floats]:
    """Falling thresholds, with the shares of null and of observed accuracy at or above each."""
    distributions = [
        estimate_accuracy_distribution(side, compute_smoothed_shape()) for side in (null, observed)
    ]
    thresholds = np.append(np.inf, np.union1d(distributions[0][0], distributions[1][0])[::-1])
    false_rate, true_rate = (
        np.append(np.cumsum(masses[::-1])[::-1], 0.0)[np.searchsorted(centres, thresholds)]
        for centres, masses in distributions
    )
    return thresholds, false_rate.clip(max=1.0), true_rate.clip(max=1.0)

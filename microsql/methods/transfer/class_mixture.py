"""The class proportions of a cohort, from its scores alone.

Another lab moves every score by an unknown amount, so only their shape is evidence. It may also
bring the classes closer together and change the noise, so both are averaged over.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from microsql.arrays import Floats
from microsql.outcomes.softmax import softmax

SEPARATIONS = (0.25, 0.35, 0.5, 0.7, 1.0, 1.4)
NOISES = (0.45, 0.6, 0.8, 1.0, 1.3, 1.7, 2.2)
"""Both as multiples of those in training."""
USUAL_SEPARATION, SEPARATION_SD, NOISE_SD = 0.8, 0.5, 0.4
"""Their log-normal priors."""
PSEUDO_SAMPLE_COUNT = 4.0
OUTLIER_DENSITY = 1e-4
"""Of a score that belongs to no class, for each dimension."""
ITERATION_COUNT = 25


class Mixture(NamedTuple):
    proportions: Floats
    offset_weights: Floats
    """The cohort's mean lies at `offset_weights @ centres` from the middle between its classes."""


def fit_mixture(scores: Floats, centres: Floats) -> Mixture:
    """Fit Gaussians by EM. `scores` (n, d) and the training classes' `centres` (classes, d) are in
    units of the noise within classes."""
    (n, d), n_classes = scores.shape, len(centres)
    separation, noise = np.array(list(product(SEPARATIONS, NOISES))).T
    centred, proportions = (
        scores - scores.mean(axis=0),
        np.full((len(noise), n_classes), 1 / n_classes),
    )
    lengths = (centred**2).sum(axis=1)
    for _ in range(ITERATION_COUNT):
        means = separation[:, None, None] * (centres - (proportions @ centres)[:, None])
        squares = (means**2).sum(axis=2)[..., None] - 2 * means @ centred.T + lengths
        joint = np.exp(-squares / (2 * noise[:, None, None] ** 2)) * proportions[..., None]
        density = joint.sum(axis=1) + OUTLIER_DENSITY**d + 1e-300
        counts = (joint / density[:, None]).sum(axis=2) + PSEUDO_SAMPLE_COUNT
        proportions = counts / counts.sum(axis=1, keepdims=True)
    evidence = np.log(density).sum(axis=1) - (n - 1) * d * np.log(noise)
    evidence += PSEUDO_SAMPLE_COUNT * np.log(proportions).sum(axis=1)
    evidence -= (np.log(separation / USUAL_SEPARATION) / SEPARATION_SD) ** 2 / 2
    evidence -= (np.log(noise) / NOISE_SD) ** 2 / 2
    weights = softmax(evidence[None])[0]
    return Mixture(weights @ proportions, (weights * separation) @ proportions)

"""A reconstruction of FVQIT (Porto-Díaz et al. 2011), whose formulas were not available.

Frontier vector quantisation by information theory puts a few nodes on the frontier between the
classes, and gives each a one-layer network for the samples that are nearest to it.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta

from microsql.arrays import Floats, Ints, encode_one_hot
from microsql.kernels.linalg.distances import compute_squared_distances
from microsql.methods.core.arrays import ArraySpec
from microsql.methods.core.fit import Fit
from microsql.methods.core.registry import register
from microsql.methods.core.steps import Classifier
from microsql.methods.core.subsets import Training
from microsql.seeds import derive_seed
from microsql.settings import CountOrZero, Positive

RATES = (0.2, 0.002)
WIDTHS = (1.0, 0.25)
"""The first and last of each; widths are in units of the samples' RMS distance from their mean."""


@register("fvqit")
@dataclass(frozen=True)
class FrontierNetworks(Classifier):
    """Local linear models at `nodes` on the frontier between the classes (a reconstruction).

    `ridge` is in units of the samples' mean squared distance from their mean.
    """

    nodes: Annotated[int, Meta(ge=1, le=1000)] = 4
    steps: CountOrZero = 100
    ridge: Positive = 0.01

    def fit(self, training: Training) -> Fit:
        self.require_finite(training)
        centre = training.x.mean(axis=0)
        x, y = training.x - centre, training.y
        spread = np.sqrt(np.vdot(x, x) / len(x)) or 1.0
        x /= spread
        rng = np.random.default_rng(derive_seed(training.seed, "nodes"))
        nodes = x[rng.permutation(len(x))[: self.nodes]]
        rates, widths = np.geomspace(*RATES, self.steps), np.geomspace(*WIDTHS, self.steps)
        for rate, width in zip(rates, widths, strict=True):
            nodes += rate * compute_descent_direction(nodes, x, y, width)
        # A node that is no sample's nearest has nothing to learn from, and is dropped.
        used, owner = np.unique(_find_nearest(nodes, x), return_inverse=True)
        targets = 2.0 * encode_one_hot(y, training.n_classes) - 1
        networks = [self._fit_network(x[owner == k], targets[owner == k]) for k in range(len(used))]
        weights, biases = map(np.array, zip(*networks, strict=True))
        scale = {"centre": centre, "spread": np.array(spread)}
        return Fit(scale | {"nodes": nodes[used], "weights": weights, "biases": biases})

    def score(self, fit: Fit, x: Floats) -> Floats:
        self.require_finite(x)
        x = (x - fit["centre"]) / fit["spread"]
        outputs = x @ fit["weights"] + fit["biases"][:, None]
        return outputs[_find_nearest(fit["nodes"], x), np.arange(len(x))]

    def _fit_network(self, x: Floats, targets: Floats) -> tuple[Floats, Floats]:
        """Errors are measured before the logistic output, which makes the fit linear."""
        mean, target_mean = x.mean(axis=0), targets.mean(axis=0)
        left, singular, right = np.linalg.svd(x - mean, full_matrices=False)
        gains = singular / (singular**2 + self.ridge)
        weights = right.T @ (gains[:, None] * (left.T @ (targets - target_mean)))
        return weights, target_mean - mean @ weights

    def get_array_schema(self) -> dict[str, ArraySpec]:
        return {"nodes": ArraySpec("cp", holds_samples=True)}


def compute_descent_direction(nodes: Floats, x: Floats, y: Ints, width: float) -> Floats:
    """Minus the slope of the energy, times nodes x width² / 2.

    With Gaussian kernels, the energy is the log of the nodes' summed overlap, plus twice the mean
    over nodes of log(density of the nearest class / density of the next): the varying terms of the
    two Cauchy-Schwarz divergences. So the nearest class repels a node, and the next attracts it.
    """
    exponents = _compute_distances(nodes, x) / (-2 * width**2)
    log_densities, centres = [], []
    for k in np.unique(y):
        class_exponents = exponents[:, y == k]
        highest = class_exponents.max(axis=1, keepdims=True)
        kernels = np.exp(class_exponents - highest)
        log_densities.append(highest[:, 0] + np.log(kernels.mean(axis=1)))
        centres.append(kernels @ x[y == k] / kernels.sum(axis=1, keepdims=True))
    two_nearest = np.argsort(log_densities, axis=0)[-2:]
    centroids = np.array(centres)[two_nearest, np.arange(len(nodes))]
    overlaps = np.exp(_compute_distances(nodes, nodes) / (-2 * width**2))
    repulsion = overlaps.sum(axis=1, keepdims=True) * nodes - overlaps @ nodes
    return centroids[0] - centroids[-1] + repulsion * len(nodes) / overlaps.sum()


def _compute_distances(a: Floats, b: Floats) -> Floats:
    return compute_squared_distances(np.ascontiguousarray(a)[None], np.ascontiguousarray(b)[None])[
        0
    ]


def _find_nearest(nodes: Floats, x: Floats) -> Ints:
    return _compute_distances(nodes, x).argmin(axis=0)

"""Writing each sample as a weighted mean of its neighbours (Roweis and Saul 2000)."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from microsql.arrays import Floats
from microsql.blocks import split_into_blocks
from microsql.methods.core.subsets import Training
from microsql.methods.transforms.components import compute_components

Neighbours = Annotated[int, Meta(ge=1, le=100)]

RIDGE = 1e-3
"""As a fraction of the trace. It is large enough to allow duplicate samples."""


def compute_neighbour_weights(
    points: Floats, known: Floats, count: int, *, same: bool = False
) -> Floats:
    """Weights (points, known) on each point's nearest. If the two are the `same`, a point is its
    own neighbour only when it is alone."""
    distances = np.square(known).sum(axis=1) - 2 * (points @ known.T)
    if same:
        np.fill_diagonal(distances, np.inf)
    count = max(1, min(count, len(known) - same))
    nearest = np.argpartition(distances, count - 1, axis=1)[:, :count]
    grams = np.empty((len(points), count, count))
    for rows in split_into_blocks(len(points), count * known.shape[1]):
        offsets = known[nearest[rows]]
        offsets -= points[rows, None]
        grams[rows] = offsets @ offsets.mT
    traces = np.trace(grams, axis1=1, axis2=2)[:, None, None]
    grams += RIDGE * np.where(traces > 0, traces, 1) * np.eye(count)
    solved = np.linalg.solve(grams, np.ones((len(points), count, 1)))[..., 0]
    weights = np.zeros_like(distances)
    np.put_along_axis(weights, nearest, solved / solved.sum(axis=1, keepdims=True), axis=1)
    return weights


def compute_reconstruction_cost(
    training: Training, count: int, *, within_class: bool = False
) -> Floats:
    """M = (I - W)'(I - W): a feature f is rebuilt from neighbours with squared error f'Mf."""

    def build() -> Floats:
        z = compute_components(training).scores
        sets = training.y if within_class else np.zeros(len(z))
        residual = np.eye(len(z))
        for rows in (np.flatnonzero(sets == k) for k in np.unique(sets)):
            points = z[rows]
            residual[np.ix_(rows, rows)] -= compute_neighbour_weights(
                points, points, count, same=True
            )
        return residual.T @ residual

    return training.shared(("reconstruction cost", count, within_class), build)

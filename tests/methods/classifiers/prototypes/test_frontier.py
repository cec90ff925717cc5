import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist
from sklearn.linear_model import Ridge

from microsql.methods.classifiers.prototypes.frontier import (
    FrontierNetworks,
    compute_descent_direction,
)
from microsql.methods.core.subsets import Training


@pytest.mark.parametrize("n_classes", [2, 4])
def test_nodes_move_down_the_slope_of_the_energy(n_classes):
    rng, width = np.random.default_rng(0), 0.8
    x, nodes, y = rng.normal(size=(21, 3)), rng.normal(size=(5, 3)), np.arange(21) % n_classes

    def compute_energy(flat):
        def compute_overlap(points):
            return np.exp(-cdist(flat.reshape(5, 3), points, "sqeuclidean") / (2 * width**2))

        densities = np.sort(
            [compute_overlap(x[y == k]).mean(axis=1) for k in range(n_classes)], axis=0
        )
        among_nodes = np.log(compute_overlap(flat.reshape(5, 3)).sum())
        return among_nodes + 2 * np.mean(np.log(densities[-1] / densities[-2]))

    slope = approx_fprime(nodes.ravel(), compute_energy).reshape(5, 3)
    assert_allclose(
        compute_descent_direction(nodes, x, y, width), -slope * 5 * width**2 / 2, atol=1e-5
    )


def test_nodes_end_on_the_frontier_and_apart():
    y = np.arange(400) % 2
    x = np.random.default_rng(0).normal(size=(400, 2)) + np.outer(4 * y - 2, [1, 0])
    fit = FrontierNetworks().fit(Training.from_arrays(x, y, 2))
    across, along = (fit["nodes"] * fit["spread"] + fit["centre"]).T
    assert np.abs(across).max() < 0.6
    assert np.diff(np.sort(along)).min() > 0.4


@pytest.mark.parametrize("p", [3, 250])
def test_sample_is_scored_by_ridge_regression_at_its_nearest_node(p):
    rng, y = np.random.default_rng(1), np.arange(60) % 3
    x, new = rng.normal(5, 2, (60, p)) + y[:, None], rng.normal(6, 2, (30, p))
    step = FrontierNetworks()
    fit = step.fit(Training.from_arrays(x, y, 3))
    nodes = fit["nodes"] * fit["spread"] + fit["centre"]
    owner, new_owner = (cdist(rows, nodes).argmin(axis=1) for rows in (x, new))
    assert len(set(new_owner)) > 1
    for node in set(new_owner):
        peer = Ridge(0.01 * x.var(axis=0).sum()).fit(
            x[owner == node], 2 * np.eye(3)[y[owner == node]] - 1
        )
        asked = new[new_owner == node]
        assert_allclose(step.score(fit, asked), peer.predict(asked), atol=1e-8)


def test_several_nodes_learn_a_curved_boundary():
    x = np.random.default_rng(2).uniform(-1, 1, (800, 2))
    y = (np.hypot(*x.T) > 0.75).astype(int)

    def compute_accuracy(step):
        fit = step.fit(Training.from_arrays(x[:400], y[:400], 2))
        return np.mean(step.score(fit, x[400:]).argmax(axis=1) == y[400:])

    assert compute_accuracy(FrontierNetworks(nodes=1)) < 0.65
    assert compute_accuracy(FrontierNetworks()) > 0.85

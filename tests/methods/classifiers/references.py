"""Slow, obvious float64 versions of the classifiers that no library defines the same way."""

from itertools import combinations, product

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import expit, softmax


def iter_splitmix(seed):
    while True:
        seed = (seed + 0x9E3779B97F4A7C15) % 2**64
        bits = (seed ^ seed >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
        yield bits ^ bits >> 31


def convert_distances_to_scores(distances):
    return distances.mean(axis=1, keepdims=True) - distances


def find_lower_medians_of_best(accuracies):
    """`accuracies` maps each setting to its training accuracy."""
    tied = [setting for setting, value in accuracies.items() if value == max(accuracies.values())]
    return tuple(sorted(values)[(len(tied) - 1) // 2] for values in zip(*tied, strict=True))


def vote(decisions, n_classes):
    """Scores from decision values by pair of classes."""
    lead = np.zeros((len(decisions[0, 1]), n_classes))
    margin = np.zeros_like(lead)
    for (a, b), decision in decisions.items():
        for k, toward in [(a, decision), (b, -decision)]:
            lead[:, k] += np.sign(toward)
            margin[:, k] += toward
    return lead + margin / (2 * (abs(margin) + 1))


def compute_mahalanobis(test, mean, centred, freedom):
    _, singular, directions = np.linalg.svd(centred, full_matrices=False)
    kept = singular > 1e-6 * singular[0]
    if not kept.any():
        return np.linalg.norm(test - mean, axis=1)
    whitened = (test - mean) @ directions[kept].T / singular[kept]
    return np.linalg.norm(whitened, axis=1) * np.sqrt(freedom)


def fit_lvq(x, y, prototypes, classes, passes):
    prototypes = prototypes.copy()
    for t in range(1, passes + 1):
        for sample, label in zip(x, y, strict=True):
            q = np.linalg.norm(prototypes - sample, axis=1).argmin()
            rate = 0.1 * (1 - (t - 1) / passes) * (1 if classes[q] == label else -1)
            prototypes[q] += rate * (sample - prototypes[q])
    return prototypes


def score_with_network(x, y, test, seed, n_hidden, rate, momentum, sweeps):
    n_classes = y.max() + 1
    uniform = ((bits >> 11) * 2.0**-53 - 0.5 for bits in iter_splitmix(seed))

    def draw(*shape):
        return np.fromiter(uniform, float, np.prod(shape)).reshape(shape)

    inner = draw(n_hidden, x.shape[1] + 1)
    outer = np.roll(draw(n_hidden + 1, n_classes), -1, axis=1).T

    def run_forward(sample):
        inputs = np.append((sample - x.mean(axis=0)) / x.std(axis=0, ddof=1), 1)
        hidden = np.append(expit(inner @ inputs), 1)
        return inputs, hidden, softmax(outer @ hidden)

    inner_step, outer_step = 0, 0
    for _, (sample, label) in product(range(sweeps), list(zip(x, y, strict=True))):
        inputs, hidden, out = run_forward(sample)
        slope = (np.diag(out) - np.outer(out, out)) @ (out - np.eye(n_classes)[label])
        hidden_slope = (slope @ outer * hidden * (1 - hidden))[:-1]
        outer_step = momentum * outer_step - rate * np.outer(slope, hidden)
        inner_step = momentum * inner_step - rate * np.outer(hidden_slope, inputs)
        outer, inner = outer + outer_step, inner + inner_step
    return np.array([run_forward(sample)[2] for sample in test])


def fit_swarm(x, y, seed, particles, inertias, pull, limit):
    shape = (y.max() + 1, x.shape[1])
    bits = iter_splitmix(seed)
    states = np.array([next(bits) % 2**32 | 1 for _ in range(particles)], dtype=np.uint32)

    def draw(*shape):
        draws = []
        for _ in range(np.prod(shape)):
            np.multiply(states, np.uint32(741103597), out=states)
            draws.append((states >> 8) / 2**24)
        return np.array(draws).T.reshape(particles, *shape)

    def compute_fitness(centroids):
        return np.linalg.norm(x - centroids[:, y], axis=2).mean(axis=1)

    position = x.min(axis=0) + np.ptp(x, axis=0) * draw(*shape)
    velocity, best = np.zeros_like(position), position.copy()
    draw(*shape, 2)
    for inertia in inertias:
        u, leader = draw(*shape, 2), best[compute_fitness(best).argmin()]
        velocity = inertia * velocity + pull * u[..., 0] * (best - position)
        velocity = np.clip(velocity + pull * u[..., 1] * (leader - position), -limit, limit)
        position = position + velocity
        improved = compute_fitness(position) < compute_fitness(best)
        best[improved] = position[improved]
    return best[compute_fitness(best).argmin()]


def solve_by_ascent(gram, y, c):
    alpha = np.zeros(len(y))
    for _, i in product(range(50), range(len(y))):
        alpha[i] = np.clip(alpha[i] + (1 - y[i] * (alpha * y) @ gram[i]) / gram[i, i], 0, c)
    free = (alpha > 0) & (alpha < c)
    return alpha, (y - gram @ (alpha * y))[free].mean() if free.any() else 0.0


def solve_least_squares(gram, y, c):
    inverse = np.linalg.inv(np.outer(y, y) * gram + np.eye(len(y)) / c)
    bias = (y @ inverse).sum() / (y @ inverse @ y)
    return inverse @ (1 - y * bias), bias


def score_with_svm(solve, x, y, test, gamma, c):
    decisions = {}
    for a, b in combinations(range(y.max() + 1), 2):
        own, signs = x[np.isin(y, [a, b])], np.where(y == a, 1.0, -1.0)[np.isin(y, [a, b])]
        alpha, bias = solve(np.exp(-gamma * cdist(own, own) / x.shape[1]), signs, c)
        decisions[a, b] = np.exp(-gamma * cdist(test, own) / x.shape[1]) @ (alpha * signs) + bias
    return vote(decisions, y.max() + 1)

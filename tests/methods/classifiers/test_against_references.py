from itertools import combinations, product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from scipy.special import log_softmax
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import CategoricalNB

from microsql.errors import SettingError
from microsql.methods.classifiers.published import AS_PUBLISHED
from microsql.methods.core.subsets import Batch
from microsql.methods.resolve import resolve
from tests.methods.classifiers import references

SEED = 7
SHAPES = {"two classes": (21, 6, 2), "wide": (9, 19, 3), "tall": (38, 3, 4), "tiny": (3, 2, 2)}


def make_problem(n, p, n_classes):
    rng = np.random.default_rng(n)
    y = rng.permutation(np.arange(n) % n_classes)
    x = rng.normal(size=(n, p)) + rng.normal(size=(n_classes, p))[y] * 0.8
    return 3 * x + 10, y, 3 * rng.normal(size=(13, p)) + 10


@pytest.fixture(params=SHAPES)
def data(request):
    return make_problem(*SHAPES[request.param])


def fit_and_score(notation, x, y, test):
    classifier = resolve(notation, AS_PUBLISHED).predictor
    model = classifier.fit_batch(Batch(x[None], y[None], int(y.max()) + 1, np.array([SEED])))
    return model, classifier.score(model, test)


def standardize(x, test):
    return [(z - x.mean(axis=0)) / x.std(axis=0, ddof=1) for z in (x, test)]


@pytest.mark.parametrize("shape", [*SHAPES.values(), (30, 500, 3)])
def test_knn_takes_the_majority_and_then_the_nearest_member(shape):
    x, y, test = make_problem(*shape)
    expected = []
    for labels in y[cdist(test, x).argsort(axis=1)[:, :4]]:
        votes = np.bincount(labels)
        expected.append(next(k for k in labels if votes[k] == votes.max()))
    assert fit_and_score("knn", x, y, test)[1].argmax(axis=1).tolist() == expected


def test_naive_bayes_matches_scikit_learn_on_quartiles(data):
    x, y, test = data
    cuts = np.quantile(x, [0.25, 0.5, 0.75], axis=0)
    peer = CategoricalNB(fit_prior=False, min_categories=4).fit((x[:, None] > cuts).sum(axis=1), y)
    expected = peer.predict_log_proba((test[:, None] > cuts).sum(axis=1))
    assert_allclose(log_softmax(fit_and_score("nbc", *data)[1], axis=1), expected, atol=1e-8)


@pytest.mark.parametrize("shape", [*SHAPES.values(), (2, 3, 2), (60, 900, 2), (700, 60, 2)])
@pytest.mark.parametrize("near_copy", [0, 1e-4, 1e-8])
def test_discriminants_use_the_truncated_pseudo_inverse(shape, near_copy):
    x, y, test = make_problem(*shape)
    if near_copy:
        x[:, 0] = x[:, 1] + near_copy * x[:, 0]
    means = np.array([x[y == k].mean(axis=0) for k in range(shape[2])])
    pooled, own = [], []
    for k, mean in enumerate(means):
        pooled.append(references.compute_mahalanobis(test, mean, x - means[y], len(y) - len(means)))
        own.append(references.compute_mahalanobis(test, mean, x[y == k] - mean, (y == k).sum() - 1))
    for name, distances in [("lda", pooled), ("qda", own)]:
        expected = references.convert_distances_to_scores(np.transpose(distances))
        assert_allclose(fit_and_score(name, x, y, test)[1], expected, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize(
    ("notation", "peer"),
    [
        ("lda", LinearDiscriminantAnalysis),
        ("qda(log_determinant=True)", QuadraticDiscriminantAnalysis),
    ],
)
def test_discriminants_match_scikit_learn_at_full_rank(notation, peer):
    x, y, test = make_problem(120, 3, 4)
    expected = peer(priors=np.full(4, 0.25)).fit(x, y).predict(test)
    assert (fit_and_score(notation, x, y, test)[1].argmax(axis=1) == expected).all()


def test_lvq_moves_prototypes_like_the_reference(data):
    x, y, test = data
    start, _ = fit_and_score("lvq1(passes=0)", *data)
    classes = start["exists"][0].nonzero()[0]
    moved = references.fit_lvq(x, y, start["prototypes"][0][start["exists"].ravel()], classes, 50)
    nearest = [cdist(test, moved[classes == k]).min(axis=1) for k in range(y.max() + 1)]
    expected = references.convert_distances_to_scores(np.transpose(nearest))
    assert_allclose(fit_and_score("lvq1", *data)[1], expected, atol=1e-9)


def assert_kmeans_fixed_point(samples, centres):
    nearest = cdist(samples, centres).argmin(axis=1)
    assert_allclose(centres, [samples[nearest == c].mean(axis=0) for c in range(len(centres))])


def test_lvq_starts_from_kmeans_in_each_class():
    x, y, test = make_problem(40, 5, 2)
    start, _ = fit_and_score("lvq1(passes=0)", x, y, test)
    for k, centres in enumerate(start["prototypes"].reshape(2, 2, 5)):
        assert_kmeans_fixed_point(x[y == k], centres)


@pytest.mark.parametrize("shape", [*SHAPES.values(), (20, 300, 3)])
def test_pairwise_logistic_matches_scikit_learn(shape):
    x, y, test = data = make_problem(*shape)
    x, test = standardize(x, test)
    expected = np.zeros((len(test), y.max() + 1))
    for pair in combinations(range(y.max() + 1), 2):
        peer = LogisticRegression(C=100, solver="newton-cholesky", tol=1e-10)
        expected[:, pair] += peer.fit(x[np.isin(y, pair)], y[np.isin(y, pair)]).predict_proba(test)
    assert_allclose(fit_and_score("log", *data)[1], expected, atol=1e-4)


def test_multinomial_logistic_matches_scikit_learn(data):
    x, y, test = data
    x, test = standardize(x, test)
    # With a logit for every class, scikit-learn splits the ridge between the two sides of a gap.
    peer = LogisticRegression(C=100 if y.max() == 1 else 50, solver="newton-cg", tol=1e-10)
    assert_allclose(fit_and_score("plog", *data)[1], peer.fit(x, y).predict_proba(test), atol=1e-4)


@pytest.mark.parametrize(("rate", "momentum"), [(0.5, 0.5), (2**-3, 2**-7), (0.05, 0.9)])
def test_network_matches_plain_back_propagation(data, rate, momentum):
    _, scores = fit_and_score(f"ann(sweeps=11, rates={rate}, momenta={momentum}, hidden=5)", *data)
    assert_allclose(
        scores, references.score_with_network(*data, SEED, 5, rate, momentum, 11), atol=1e-4
    )


@pytest.mark.parametrize(
    ("grid", "values", "sizes"),
    [("coarse", 2.0 ** np.arange(-7, 0, 2), [3]), ("full", 2.0 ** np.arange(-9, 0), [3, 5])],
)
def test_network_search_takes_the_median_of_the_best(grid, values, sizes):
    x, y, test = make_problem(10, 5, 2)
    accuracies = {
        setting: (
            references.score_with_network(x, y, x, SEED, *setting, 3).argmax(axis=1) == y
        ).sum()
        for setting in product(sizes, values, values)
    }
    best = references.find_lower_medians_of_best(accuracies)
    model, scores = fit_and_score(f"ann({grid}, sweeps=3)", x, y, test)
    assert tuple(model.chosen[f"{key}"][0] for key in ("hidden", "rate", "momentum")) == best
    assert_allclose(scores, references.score_with_network(x, y, test, SEED, *best, 3), atol=1e-5)


def test_network_too_large_to_hold_is_refused():
    with pytest.raises(SettingError, match="Select genes first"):
        fit_and_score("ann", *make_problem(4, 5000, 2))


@pytest.mark.parametrize("units", ["range", "feature"])
@pytest.mark.parametrize("name", ["pso", "cpso"])
def test_swarms_match_the_reference_draw_for_draw(data, name, units):
    x, y, test = data
    kappa = 0.7298437881283576
    schedules = {
        "pso": (50, np.linspace(0.9, 0.4, 12), 2),
        "cpso": (30, [kappa] * 12, kappa * 2.05),
    }
    limit = 0.05 * (np.ptp(x, axis=0) if units == "range" else 1)
    centroids = references.fit_swarm(x, y, SEED, *schedules[name], limit)
    _, scores = fit_and_score(f"{name}(steps=12, velocity_units={units})", *data)
    assert_allclose(
        scores, references.convert_distances_to_scores(cdist(test, centroids)), atol=1e-4
    )


@pytest.mark.parametrize("particle_count", [1, 2, 8, 9, 16, 17, 24, 25])
def test_swarm_matches_the_reference_at_any_remainder_of_lanes(particle_count):
    x, y, test = data = make_problem(21, 6, 2)
    inertias, limit = np.linspace(0.9, 0.4, 12), 0.05 * np.ptp(x, axis=0)
    centroids = references.fit_swarm(x, y, SEED, particle_count, inertias, 2, limit)
    _, scores = fit_and_score(f"pso(particles={particle_count}, steps=12)", *data)
    expected = references.convert_distances_to_scores(cdist(test, centroids))
    assert_allclose(scores, expected, atol=1e-4)


@pytest.mark.parametrize(
    ("notation", "kernel"),
    [
        ("rbf", lambda a, b: a @ b.T),
        ("rbfn", cdist),
        ("rbf(exponential)", lambda a, b: np.exp(-cdist(a, b))),
    ],
)
def test_kernel_regression_is_minimum_norm_least_squares_on_kmeans_centres(data, notation, kernel):
    x, y, test = data
    model, scores = fit_and_score(notation, *data)
    pairs = list(combinations(range(y.max() + 1), 2))
    decisions = {}
    for pair, padded in zip(pairs, np.split(model["centres"][0], len(pairs)), strict=True):
        own, signs = x[np.isin(y, pair)], np.where(y == pair[0], 1, -1)[np.isin(y, pair)]
        centres = padded[padded.any(axis=1)]
        assert len(centres) == max(2, len(own) // 3)
        assert_kmeans_fixed_point(own, centres)
        decisions[pair] = kernel(test, centres) @ np.linalg.lstsq(kernel(own, centres), signs)[0]
    assert_allclose(scores, references.vote(decisions, y.max() + 1), atol=1e-7)


@pytest.mark.parametrize(
    ("name", "shape"), [*product(["svmgd", "svmls"], SHAPES.values()), ("svmls", (310, 4, 3))]
)
def test_svms_search_and_score_like_the_reference(name, shape):
    x, y, _ = data = make_problem(*shape)
    solve = {"svmgd": references.solve_by_ascent, "svmls": references.solve_least_squares}[name]
    gammas, costs = [2.0**-15, 2.0**-3, 8.0], [0.01, 1.0, 1e4]
    accuracies = {
        setting: (references.score_with_svm(solve, x, y, x, *setting).argmax(axis=1) == y).sum()
        for setting in product(gammas, costs)
    }
    best = references.find_lower_medians_of_best(accuracies)
    model, scores = fit_and_score(f"{name}({gammas}, {costs})", *data)
    assert (model.chosen["gamma"][0], model.chosen["c"][0]) == best
    assert_allclose(scores, references.score_with_svm(solve, *data, *best), atol=1e-7)

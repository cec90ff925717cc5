"""Each classifier's fit and prediction as a careful user would write it on other libraries.

A peer takes training samples, their labels and test samples, and does the same search as ours.
OpenCV has no exponential kernel and no softmax, so its SVMs and networks are the nearest match.
"""

from collections.abc import Callable
from functools import partial
from itertools import combinations, product

import cv2
import numpy as np
from scipy.spatial.distance import cdist
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsOneClassifier
from sklearn.naive_bayes import CategoricalNB
from sklearn.neighbors import KNeighborsClassifier

from microsql.arrays import Floats, Ints

Peer = Callable[[Floats, Ints, Floats], object]

GAMMAS = 2.0 ** np.arange(-15, 4, 2)
COSTS = 10.0 ** np.arange(-2, 5)
RATES = 2.0 ** np.arange(-7, 0, 2)
HUNDRED_PASSES = (cv2.TERM_CRITERIA_MAX_ITER + cv2.TERM_CRITERIA_EPS, 100, 0.0)

cv2.setNumThreads(1)


def to_float32(x: np.ndarray) -> np.ndarray:
    return x.astype(np.float32)


def standardize(x: Floats, test: Floats) -> tuple[Floats, Floats]:
    mean, sd = x.mean(axis=0), x.std(axis=0) + 1e-12
    return (x - mean) / sd, (test - mean) / sd


def iter_class_pairs(y: Ints) -> list[tuple[np.ndarray, Floats]]:
    """Each pair of classes' samples, and their signs."""
    members = [((y == a) | (y == b), a) for a, b in combinations(range(y.max() + 1), 2)]
    return [(rows, np.where(y[rows] == a, 1.0, -1.0)) for rows, a in members]


def run_kmeans(x: Floats, k: int) -> Floats:
    if len(x) <= k:
        return x
    return cv2.kmeans(to_float32(x), k, None, HUNDRED_PASSES, 1, cv2.KMEANS_PP_CENTERS)[2]


def run_knn_opencv(x: Floats, y: Ints, test: Floats) -> object:
    model = cv2.ml.KNearest_create()
    model.train(to_float32(x), cv2.ml.ROW_SAMPLE, y.astype(np.int32))
    return model.findNearest(to_float32(test), min(4, len(x)))[1]


def run_knn_sklearn(x: Floats, y: Ints, test: Floats) -> object:
    return KNeighborsClassifier(min(4, len(x))).fit(x, y).predict(test)


def assign_quartile_bins(x: Floats, test: Floats) -> list[Ints]:
    cuts = np.quantile(x, [0.25, 0.5, 0.75], axis=0)
    return [(samples[:, None] > cuts).sum(axis=1) for samples in (x, test)]


def run_nbc_sklearn(x: Floats, y: Ints, test: Floats) -> object:
    bins, test_bins = assign_quartile_bins(x, test)
    return CategoricalNB(fit_prior=False, min_categories=4).fit(bins, y).predict(test_bins)


def run_nbc_numpy(x: Floats, y: Ints, test: Floats) -> object:
    bins, test_bins = assign_quartile_bins(x, test)
    counts, genes = np.ones((y.max() + 1, x.shape[1], 4)), np.arange(x.shape[1])
    np.add.at(counts, (y[:, None], genes, bins), 1)
    return np.log(counts / counts.sum(axis=2, keepdims=True))[:, genes, test_bins].sum(2).argmax(0)


def run_lda_sklearn(x: Floats, y: Ints, test: Floats) -> object:
    return LinearDiscriminantAnalysis().fit(x, y).predict(test)


def compute_whitening(centred: Floats) -> Floats:
    _, singular, directions = np.linalg.svd(centred, full_matrices=False)
    kept = singular > 1e-6 * singular[0]
    return directions[kept].T / singular[kept]


def run_lda_numpy(x: Floats, y: Ints, test: Floats) -> object:
    means = np.array([x[y == k].mean(axis=0) for k in range(y.max() + 1)])
    sphere = compute_whitening(x - means[y])
    return cdist(test @ sphere, means @ sphere).argmin(axis=1)


def run_qda_numpy(x: Floats, y: Ints, test: Floats) -> object:
    squares = []
    for k in range(y.max() + 1):
        own = x[y == k]
        mean = own.mean(axis=0)
        squares.append(
            (((test - mean) @ compute_whitening(own - mean)) ** 2).sum(axis=1) * (len(own) - 1)
        )
    return np.argmin(squares, axis=0)


def run_lvq_numpy(x: Floats, y: Ints, test: Floats) -> object:
    starts = [run_kmeans(x[y == k], 2) for k in range(y.max() + 1)]
    prototypes, classes = np.vstack(starts), [k for k, s in enumerate(starts) for _ in s]
    for rate, (sample, label) in product(np.linspace(0.1, 0.002, 50), list(zip(x, y, strict=True))):
        gaps = sample - prototypes
        q = np.vecdot(gaps, gaps).argmin()
        prototypes[q] += gaps[q] * (rate if classes[q] == label else -rate)
    return cdist(test, prototypes).argmin(axis=1)


def run_logistic_sklearn(x: Floats, y: Ints, test: Floats, pairwise: bool) -> object:
    x, test = standardize(x, test)
    model = LogisticRegression(C=100)
    return (
        (OneVsOneClassifier(model) if pairwise and y.max() > 1 else model).fit(x, y).predict(test)
    )


def run_ann_opencv(x: Floats, y: Ints, test: Floats) -> object:
    (x, test), k = map(to_float32, standardize(x, test)), int(y.max() + 1)
    data = cv2.ml.TrainData_create(x, cv2.ml.ROW_SAMPLE, to_float32(np.eye(k)[y]))
    trained = []
    for rate, momentum in product(RATES, RATES):
        model = cv2.ml.ANN_MLP_create()
        model.setLayerSizes(np.array([x.shape[1], max(k, (x.shape[1] + k) // 2), k]))
        model.setActivationFunction(cv2.ml.ANN_MLP_SIGMOID_SYM)
        model.setTrainMethod(cv2.ml.ANN_MLP_BACKPROP, rate, momentum)
        model.setTermCriteria(HUNDRED_PASSES)
        model.train(data)
        trained.append(((model.predict(x)[1].argmax(axis=1) == y).sum(), model))
    return max(trained, key=lambda entry: entry[0])[1].predict(test)[1].argmax(axis=1)


def run_swarm_numpy(x: Floats, y: Ints, test: Floats, particles: int, steps: int) -> object:
    rng = np.random.default_rng(0)
    by_class = [x[y == k] for k in range(y.max() + 1)]

    def compute_fitness(centroids: Floats) -> Floats:
        return sum(cdist(centroids[:, k], own).sum(axis=1) for k, own in enumerate(by_class))

    position = rng.uniform(x.min(axis=0), x.max(axis=0), (particles, len(by_class), x.shape[1]))
    velocity, best, record = np.zeros_like(position), position.copy(), compute_fitness(position)
    for inertia in np.linspace(0.9, 0.4, steps):
        own, social = 2 * rng.random((2, *position.shape))
        velocity *= inertia
        velocity += own * (best - position) + social * (best[record.argmin()] - position)
        position += velocity.clip(-0.05, 0.05, out=velocity)
        latest = compute_fitness(position)
        improved = latest < record
        best[improved], record[improved] = position[improved], latest[improved]
    return cdist(test, best[record.argmin()]).argmin(axis=1)


def run_rbf_numpy(x: Floats, y: Ints, test: Floats, kernel: Callable[..., Floats]) -> object:
    signs = []
    for rows, targets in iter_class_pairs(y):
        centres = run_kmeans(x[rows], max(2, len(targets) // 3))
        weights = np.linalg.lstsq(kernel(x[rows], centres), targets)[0]
        signs.append(kernel(test, centres) @ weights > 0)
    return signs


def run_svm_opencv(x: Floats, y: Ints, test: Floats) -> object:
    x = to_float32(x)
    data, trained = cv2.ml.TrainData_create(x, cv2.ml.ROW_SAMPLE, y.astype(np.int32)), []
    for gamma, cost in product(GAMMAS, COSTS):
        model = cv2.ml.SVM_create()
        model.setGamma(gamma / x.shape[1])
        model.setC(cost)
        model.train(data)
        trained.append(((model.predict(x)[1][:, 0] == y).sum(), model))
    return max(trained, key=lambda entry: entry[0])[1].predict(to_float32(test))[1]


def run_svmls_numpy(x: Floats, y: Ints, test: Floats) -> object:
    grams = np.exp(-GAMMAS[:, None, None] * cdist(x, x) / x.shape[1])
    solved, correct = [], 0
    for rows, targets in iter_class_pairs(y):
        gram = grams[:, rows][:, :, rows][:, None]
        sides = np.column_stack([targets, np.ones(len(targets))])
        solutions = np.linalg.solve(gram + np.eye(len(targets)) / COSTS[:, None, None], sides)
        bias = solutions[..., 0].sum(axis=2) / solutions[..., 1].sum(axis=2)
        weights = solutions[..., 0] - bias[..., None] * solutions[..., 1]
        correct += (weights * targets < COSTS[:, None]).sum(axis=2)
        solved.append((rows, weights, bias))
    best = np.unravel_index(np.argmax(correct), (len(GAMMAS), len(COSTS)))
    gram = np.exp(-GAMMAS[best[0]] * cdist(test, x) / x.shape[1])
    return [gram[:, rows] @ weights[best] + bias[best] > 0 for rows, weights, bias in solved]


PEERS: dict[str, dict[str, Peer]] = {
    "knn": {"OpenCV": run_knn_opencv, "scikit-learn": run_knn_sklearn},
    "nbc": {"NumPy": run_nbc_numpy, "scikit-learn": run_nbc_sklearn},
    "lda": {"NumPy": run_lda_numpy, "scikit-learn": run_lda_sklearn},
    "qda": {"NumPy": run_qda_numpy},
    "lvq1": {"NumPy": run_lvq_numpy},
    "log": {"scikit-learn": partial(run_logistic_sklearn, pairwise=True)},
    "plog": {"scikit-learn": partial(run_logistic_sklearn, pairwise=False)},
    "ann": {"OpenCV": run_ann_opencv},
    "pso": {"NumPy": partial(run_swarm_numpy, particles=50, steps=300)},
    "cpso": {"NumPy": partial(run_swarm_numpy, particles=30, steps=150)},
    "rbf": {"OpenCV, NumPy": partial(run_rbf_numpy, kernel=np.inner)},
    "rbfn": {"OpenCV, NumPy": partial(run_rbf_numpy, kernel=cdist)},
    "svmgd": {"OpenCV": run_svm_opencv},
    "svmls": {"NumPy": run_svmls_numpy, "OpenCV": run_svm_opencv},
}

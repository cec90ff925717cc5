"""One fold of the ensemble study on scikit-learn, scikit-image and PyWavelets, for two classes.

The script shares what is easy to share: scaling, the ranking, each Gram matrix, the LQP neighbour
differences and patterns, and the all-gene sub-bands across folds. It calls `SVC` directly, which
is faster than `GridSearchCV`.
"""

import time
from collections import Counter
from contextlib import contextmanager
from functools import cache

import numpy as np
import pywt
from scipy.linalg import eigh
from scipy.ndimage import shift
from skimage.feature import local_binary_pattern
from sklearn.decomposition import PCA
from sklearn.feature_selection import f_classif
from sklearn.impute import SimpleImputer
from sklearn.manifold import LocallyLinearEmbedding
from sklearn.manifold._locally_linear import barycenter_kneighbors_graph
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

from benchmarks.peers.selectors import SELECTORS
from microsql.methods.classifiers.kernel_machines.gram_svms import (
    COSTS,
    list_settings_by_preference,
)
from microsql.methods.ensembles.descriptors import (
    CIRCLES,
    QUINARY_BANDS,
    THRESHOLDS,
    build_decorrelated_fourier_filters,
    build_uniform_bins,
)
from microsql.methods.ensembles.shipped import get_choices
from microsql.methods.ensembles.tree_wavelet import BAND_NUMBERS, BANDS
from microsql.resampling.splitters.folds import make_splits

MEMBERS = 50
SAMPLED_MEMBERS = 2
"""After the first, which is tuned. Their time stands for that of the other 49."""
OUTER_FOLDS = 10


class PeerFold:
    """Arrays hold the training samples, then the test samples. Scores are the second class's."""

    def __init__(self, trial):
        self.seconds, self.scores = Counter(), {}
        self.y, self.n = trial.training.y, len(trial.training.y)
        self.inner = [split[:2] for split in make_splits(trial.training.get_inner_folds(10), 0)]
        self.choices, self.rng = get_choices(trial.training), np.random.default_rng(0)
        with self.timed("preparation"):
            self.x = np.vstack([trial.training.x, trial.tested.x])
            if np.isnan(self.x).any():
                imputer = SimpleImputer(strategy="median", keep_empty_features=True)
                self.x = imputer.fit(trial.training.x).transform(self.x)
            self.scaled = MinMaxScaler().fit(self.x[: self.n]).transform(self.x)
            f = np.nan_to_num(f_classif(self.scaled[: self.n], self.y)[0])
            self.ranking = np.argsort(-f, kind="stable")

    @contextmanager
    def timed(self, family, weight=1.0):
        start = time.thread_time()
        yield
        self.seconds[family] += weight * (time.thread_time() - start)

    def kernels(self, features):
        centred = features - features[: self.n].mean(axis=0)
        gram, lengths = centred @ centred[: self.n].T, np.square(centred).sum(axis=1)
        scale = lengths[: self.n].mean()

        @cache
        def compute_kernel(degree, gamma):
            if degree == 0:
                return np.exp(-gamma * (lengths[:, None] + lengths[: self.n] - 2 * gram) / scale)
            return gram / scale if degree == 1 else (1 + gram / scale) ** int(degree)

        return compute_kernel

    def tune(self, kernel):
        def compute_accuracy(setting):
            matrix, svm = kernel(*setting[:2]), SVC(kernel="precomputed", C=setting[2])
            fits = (
                svm.fit(matrix[np.ix_(a, a)], self.y[a]).predict(matrix[np.ix_(b, a)]) == self.y[b]
                for a, b in self.inner
            )
            return round(np.mean([right.mean() for right in fits]), 9)

        return max(list_settings_by_preference("all", COSTS)[0], key=compute_accuracy)

    def svm(self, features, setting=None):
        """Normalised test scores, and the setting."""
        kernel = self.kernels(features)
        setting = self.tune(kernel) if setting is None else setting
        matrix = kernel(*setting[:2])
        svm = SVC(kernel="precomputed", C=setting[2]).fit(matrix[: self.n], self.y)
        scores = svm.decision_function(matrix)
        return scores[self.n :] / np.sqrt(np.mean(scores[: self.n] ** 2)), setting

    def ensemble(self, family, draw_members):
        setting = None
        for draw in range(1 + SAMPLED_MEMBERS):
            with self.timed(family, (MEMBERS - 1) / SAMPLED_MEMBERS if draw else 1):
                for features in draw_members():
                    _, setting = self.svm(features, setting)

    def selectors(self):
        for name, select in SELECTORS.items():
            with self.timed(name):
                chosen = select(self.scaled[: self.n], self.y, self.ranking)
                for suffix, columns in zip(("", "_300", "_150"), chosen, strict=True):
                    self.scores[name + suffix], _ = self.svm(self.scaled[:, columns])

    def transforms(self):
        with self.timed("transforms"):
            x, y = self.scaled[:, self.ranking[:1000]], self.y
            every = PCA(self.n - 1).fit(x[: self.n]).transform(x)
            z = every[: self.n]
            lle = LocallyLinearEmbedding(
                n_neighbors=10, n_components=min(45, self.n - 1), eigen_solver="dense"
            )
            outputs = {
                "lle": lle.fit(z).transform(every),
                "olda": every @ np.linalg.solve(z.T @ z, z[y == 1].mean(axis=0))[:, None],
                "onpp": every @ compute_onpp_directions(z, y),
                "npe": every @ compute_npe_directions(z, y),
            }
            for name, features in outputs.items():
                for suffix, k in (("", 45), ("_30", 30), ("_20", 20)):
                    self.scores[name + suffix], _ = self.svm(features[:, :k])

    def wavelets(self):
        inputs = {"all": self.x, "fisher": self.scaled[:, self.ranking[:450]]}
        with self.timed("wavelets"):
            settings = {branch: self.tune(self.kernels(x)) for branch, x in inputs.items()}

        def score_member(name, *, tuned=False):
            band = BANDS[BAND_NUMBERS[name]]
            with self.timed("wavelets", 1 / OUTER_FOLDS if band.branch == "all" else 1):
                bands = pywt.wavedec(inputs[band.branch], band.family, level=band.level)
                centred = bands[band.is_detail] - bands[band.is_detail].mean(axis=0)
                values, vectors = eigh(centred @ centred.T)
            with self.timed("wavelets"):
                features = vectors * np.sqrt(values.clip(0))
                return self.svm(features, None if tuned else settings[band.branch])[0]

        self.scores["liu2"] = score_member("all_db7_d2", tuned=True)
        for name in ("tw", "oldtw"):
            self.scores[name] = np.sum(
                [score_member(band) for band in getattr(self.choices, name)], axis=0
            )

    def subspaces(self):
        p = self.x.shape[1]
        for k in (64, 128, 512, p // 2):
            self.ensemble("subspaces", lambda k=k: [self.scaled[:, self.rng.choice(p, k, False)]])

    def textures(self):
        grey = np.rint(255 * self.scaled[:, self.ranking[:900]].clip(0, 1)).astype(np.uint8)
        for family, describe, options in (
            ("lbp", iter_binary_patterns, ("nri_uniform", "uniform")),
            ("lpq", iter_phase_patterns, (7, 11)),
            ("lqp", iter_quinary_patterns, ("u2", "riu2")),
        ):
            for option in options:

                def describe_members(describe=describe, option=option):
                    return describe(grey[:, self.rng.permutation(900)].reshape(-1, 30, 30), option)

                self.ensemble(family, describe_members)


def compute_onpp_directions(z, y):
    residual = np.eye(len(z)) - barycenter_kneighbors_graph(z, 5).toarray()
    return eigh(z.T @ (residual.T @ residual) @ z)[1]


def compute_npe_directions(z, y):
    residual = np.eye(len(z))
    for rows in y == np.unique(y)[:, None]:
        residual[np.ix_(rows, rows)] -= barycenter_kneighbors_graph(z[rows], 5).toarray()
    values, vectors = eigh(z.T @ (np.eye(len(z)) - residual.T @ residual) @ z, z.T @ z)
    directions = vectors[:, values > 1e-10][:, ::-1]
    return directions / np.linalg.norm(directions, axis=0)


def compute_histograms(codes, n_bins):
    codes = codes.reshape(len(codes), -1).astype(int) + n_bins * np.arange(len(codes))[:, None]
    counts = np.bincount(codes.ravel(), minlength=len(codes) * n_bins)
    return counts.reshape(-1, n_bins) / codes.shape[1]


def iter_binary_patterns(images, method):
    parts = []
    for points, r in CIRCLES:
        codes = np.array([local_binary_pattern(image, points, r, method) for image in images])
        n_bins = points + 2 if method == "uniform" else points * (points - 1) + 3
        parts.append(compute_histograms(codes[:, r:-r, r:-r], n_bins))
    yield np.hstack(parts)


def iter_phase_patterns(images, window):
    windows = np.lib.stride_tricks.sliding_window_view(images, (window, window), axis=(1, 2))
    responses = (
        windows.reshape(len(images), -1, window**2) @ build_decorrelated_fourier_filters(window).T
    )
    yield compute_histograms(np.packbits(responses > 0, axis=2), 256)


def iter_quinary_patterns(images, mapping):
    parts, levels = {band: [] for band in QUINARY_BANDS}, images.astype(np.float32)
    for points, r in CIRCLES:
        angles = 2 * np.pi * np.arange(points) / points
        moved = [shift(levels, (0, r * np.sin(a), -r * np.cos(a)), order=1) for a in angles]
        differences = np.stack(moved - levels, axis=-1)[:, r:-r, r:-r]
        bins, n_bins = build_uniform_bins(points, mapping)
        for signed in (differences.copy(), -differences):
            masks = {
                t: np.packbits(signed >= t, bitorder="little").view(f"u{points // 8}")
                for t in np.unique(QUINARY_BANDS).tolist()
            }
            for low, high in QUINARY_BANDS:
                codes = bins[masks[low] & ~masks[high]].reshape(len(images), -1)
                parts[low, high].append(compute_histograms(codes, n_bins))
    for low, high in THRESHOLDS:
        yield np.hstack(parts[low, high] + parts[high, np.inf])

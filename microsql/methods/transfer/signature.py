"""A linear discriminant for samples that another platform will have shifted, gene by gene.

It treats that shift as more noise. So it spreads its weight over many genes, prefers large
differences to precise ones, limits what one gene can do, and all but ignores whatever depends
smoothly on a gene's level. Panels are not picked on inner folds, which come from the same lab.
"""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from microsql.arrays import Floats, Ints, encode_one_hot
from microsql.methods.core.fit import Fit
from microsql.methods.core.registry import register
from microsql.methods.core.steps import Classifier
from microsql.methods.core.subsets import Training
from microsql.outcomes.classes import compute_proportions
from microsql.outcomes.softmax import softmax
from microsql.settings import NOT_EMPTY, Count, Positive

SATURATION_SD = 3.0
"""The standard deviations at which a gene's contribution saturates."""
RIDGE = 0.015
"""For each gene of a panel, against the correlations within classes."""
TREND = 0.5
"""How much of a gene's level another platform may take away or add."""
RELATIVE_SHIFT_VARIANCE = 0.2
"""The variance that another lab adds to a score, as a proportion of that between the classes."""
MIN_SLOPE = 1e-3
FOLD_COUNT = 5
EPSILON = 1e-12


class Moments(NamedTuple):
    means: Floats
    """(classes, genes). An absent class has the mean of the others."""
    variances: Floats
    """Within classes."""


class Discriminant(NamedTuple):
    moments: Moments
    rule: Fit
    centres: Floats
    """Each class's mean raw scores (classes, classes), on held-out samples."""
    scatter: Floats
    """Their covariance within classes."""


@register("signature")
@dataclass(frozen=True)
class Signature(Classifier):
    """Discriminants on gene panels of several sizes, made to hold on another platform."""

    genes: Annotated[tuple[Count, ...], NOT_EMPTY] = (32, 128, 512, 2048)
    shift: Positive = 3.0
    """The variance of a gene's shift between platforms, in median variances within classes."""

    gives_probabilities = True
    takes_all_genes = True

    def fit(self, training: Training) -> Fit:
        _, rule, centres, scatter = self.learn(training)
        shares = compute_proportions(training.y, training.n_classes)
        present = np.flatnonzero(shares)
        middle = centres[present].mean(axis=0)
        gaps = centres[present] - middle
        # In training a class lies 1 higher on its own score. Unseen samples keep a part of that.
        kept = gaps[:, present].trace() / max(len(present) - 1, 1)
        noise = (scatter.trace() + RELATIVE_SHIFT_VARIANCE * (gaps**2).sum(axis=1).mean()) / max(
            len(present) - 1, 1
        )
        slope = max(kept / max(noise, EPSILON), MIN_SLOPE)
        arrays = rule.arrays | {"middle": middle, "slope": np.array(slope), "shares": shares}
        weights = np.abs(rule["coefficients"]).max(axis=1) * rule["reach"]
        return Fit(arrays, rule["columns"], weights)

    def score(self, fit: Fit, x: Floats) -> Floats:
        evidence = (
            softmax(fit["slope"] * (compute_raw_scores(fit, x) - fit["middle"])) * fit["shares"]
        )
        return evidence / evidence.sum(axis=1, keepdims=True)

    def get_input_columns(self, fit: Fit, n_genes: int) -> Ints:
        return fit["columns"]

    def learn(self, training: Training) -> Discriminant:
        return training.shared(("learnt", self), lambda: self._learn(training))

    def _learn(self, training: Training) -> Discriminant:
        self.require_finite(training)
        x, y, n_classes = training.x, training.y, training.n_classes
        folds = training.get_inner_folds(FOLD_COUNT)
        sums = _FoldSums(x, y, n_classes, np.zeros_like(y) if folds is None else folds)
        moments = sums.exclude_fold(None)
        rule = self._fit_rule(x, y, np.arange(len(y)), moments)
        scores = compute_raw_scores(rule, x) if folds is None else np.empty((len(y), n_classes))
        for fold in range(0 if folds is None else folds.max() + 1):
            inner = self._fit_rule(x, y, np.flatnonzero(folds != fold), sums.exclude_fold(fold))
            scores[folds == fold] = compute_raw_scores(inner, x, np.flatnonzero(folds == fold))
        centres = _compute_class_means(scores, y, n_classes)
        errors = scores - centres[y]
        return Discriminant(moments, rule, centres, errors.T @ errors / max(len(y) - n_classes, 1))

    def _fit_rule(self, x: Floats, y: Ints, rows: Ints, moments: Moments) -> Fit:
        n_classes, between = len(moments.means), moments.means.var(axis=0)
        varies = moments.variances + between > EPSILON * (moments.variances + between).max()
        typical = float(np.median(moments.variances[varies])) if varies.any() else 1.0
        noise = moments.variances + self.shift * max(typical, EPSILON * between.max(), EPSILON**2)
        columns = _select_best(between / noise, min(max(self.genes), max(int(varies.sum()), 1)))
        centre, spread = moments.means[:, columns].mean(axis=0), np.sqrt(noise[columns])
        reach = SATURATION_SD * np.sqrt(noise[columns] + between[columns])
        z = _limit_values(x, rows, columns, centre, reach)
        z /= spread
        means = _compute_class_means(z, y[rows], n_classes)
        gaps, errors = (means - means.mean(axis=0)).T, z - means[y[rows]]
        level = centre - centre.mean()
        curvature = level**2 / max(level.std(), EPSILON)
        trends = (
            TREND * np.array([np.full_like(level, np.sqrt(typical)), level, curvature]) / spread
        )
        sizes = sorted({min(size, len(columns)) for size in self.genes})
        weights = np.zeros_like(gaps)
        for size in sizes:
            ridge = RIDGE * size * max(len(rows) - n_classes, 1)
            nuisance = np.vstack([trends[:, :size], errors[:, :size] / np.sqrt(ridge)])
            own = _solve_regularized(gaps[:size], nuisance)
            weights[:size] += own @ np.linalg.pinv(gaps[:size].T @ own, 1e-6) / len(sizes)
        coefficients, offsets = weights / spread[:, None], -means.mean(axis=0) @ weights
        names = ("columns", "centre", "reach", "coefficients", "offsets")
        return Fit(dict(zip(names, (columns, centre, reach, coefficients, offsets), strict=True)))


def compute_limited_values(rule: Fit, x: Floats, rows: Ints | None = None) -> Floats:
    """The genes of a rule, as it weighs them."""
    rows = np.arange(len(x)) if rows is None else rows
    return _limit_values(x, rows, rule["columns"], rule["centre"], rule["reach"])


def compute_raw_scores(rule: Fit, x: Floats, rows: Ints | None = None) -> Floats:
    return compute_limited_values(rule, x, rows) @ rule["coefficients"] + rule["offsets"]


def _limit_values(x: Floats, rows: Ints, columns: Ints, centre: Floats, reach: Floats) -> Floats:
    ratios = np.empty((len(rows), len(columns)))
    for row, gathered in zip(rows.tolist(), ratios, strict=True):
        gathered[:] = x[row].take(columns)
    ratios -= centre
    ratios /= reach
    # Single precision is ten times as fast, and far finer than any measurement.
    return reach * np.tanh(ratios.clip(-20, 20, out=ratios), dtype=np.float32)


def _solve_regularized(gaps: Floats, nuisance: Floats) -> Floats:
    """(I + N'N)^-1 gaps, solved on the shorter side of N."""
    if len(nuisance) >= len(gaps):
        return np.linalg.solve(np.eye(len(gaps)) + nuisance.T @ nuisance, gaps).astype(float)
    gram = np.eye(len(nuisance)) + nuisance @ nuisance.T
    return gaps - nuisance.T @ np.linalg.solve(gram, nuisance @ gaps)


def _select_best(scores: Floats, count: int) -> Ints:
    """Best first, and of equals the first."""
    candidates = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return candidates[np.argsort(-scores[candidates], kind="stable")][:count]


def _compute_class_means(x: Floats, y: Ints, n_classes: int) -> Floats:
    members = encode_one_hot(y, n_classes).T
    return _divide_by_counts(members @ x, members.sum(axis=1))


def _divide_by_counts(sums: Floats, sizes: Floats) -> Floats:
    means = sums / np.maximum(sizes, 1)[:, None]
    if not sizes.all():
        means[sizes == 0] = means[sizes > 0].mean(axis=0)
    return means


class _FoldSums:
    """One pass over the matrix serves the whole training set and each of its inner folds."""

    def __init__(self, x: Floats, y: Ints, n_classes: int, folds: Ints) -> None:
        shape, self.origin = (folds.max() + 1, n_classes), x[0]
        cells = encode_one_hot(folds * n_classes + y, shape[0] * n_classes).T
        x = x - self.origin
        self.sizes = cells.sum(axis=1).reshape(shape)
        self.sums = (cells @ x).reshape(*shape, -1)
        self.squares = encode_one_hot(folds, shape[0]).T @ np.square(x, out=x)

    def exclude_fold(self, fold: int | None) -> Moments:
        kept = np.array([float(number != fold) for number in range(len(self.sizes))])
        sizes = kept @ self.sizes
        means = _divide_by_counts(np.tensordot(kept, self.sums, 1), sizes)
        within = np.maximum(kept @ self.squares - sizes @ means**2, 0)
        return Moments(means + self.origin, within / max(sizes.sum() - np.count_nonzero(sizes), 1))

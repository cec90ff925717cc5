"""Covariates as regression terms. Without the non-linear ones, genes that follow a curve, a step
or an interaction of the covariates would seem to add to them."""

from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np

from microsql.arrays import Floats, encode_one_hot

SAMPLES_PER_KNOT, MAX_KNOT_COUNT = 20, 4
MAX_CUT_COUNT = 200
MAX_INTERACTING_COLUMN_COUNT = 30
SAMPLES_PER_TERM, MAX_TERM_COUNT = 8, 12
MIN_TERM_Z_SCORE = 3.5
"""Standard deviations by which a term must explain more of the genes than a random one does."""


def build_spline_design(covariates: Floats, level_counts: Sequence[int]) -> Floats:
    """(n, terms) from complete `covariates` (n, c): linear splines, and indicators of categories.

    `level_counts` has each covariate's number of levels, or 0 for a number.
    """
    numbers, hinges = covariates.T[np.equal(level_counts, 0)], []
    for values in numbers:
        knots = np.unique(values)[1:-1]
        if len(knots) > MAX_KNOT_COUNT:
            knot_count = np.clip(len(values) // SAMPLES_PER_KNOT // len(numbers), 1, MAX_KNOT_COUNT)
            knots = np.quantile(values, np.linspace(0, 1, knot_count + 2)[1:-1])
        hinges += [np.maximum(values - knot, 0) for knot in knots]
    return _encode_covariates(
        np.column_stack([covariates, *hinges]), [*level_counts, *[0] * len(hinges)]
    )


def build_candidate_terms(covariates: Floats, level_counts: Sequence[int]) -> Floats:
    """(n, terms): each number's steps and hinges at any value, and products of the covariates."""
    design = _encode_covariates(covariates, level_counts)
    varying = design.T[np.ptp(design, axis=0) > 0][:MAX_INTERACTING_COLUMN_COUNT]
    terms = [a * b for a, b in combinations(varying, 2)]
    for values in design.T[: list(level_counts).count(0)]:
        cuts = np.unique(values)[:-1]
        for cut in cuts[:: 1 + len(cuts) // MAX_CUT_COUNT]:
            terms += [1.0 * (values > cut), np.maximum(values - cut, 0)]
    return np.reshape(terms, (-1, len(covariates))).T


def select_terms(
    terms: Floats, genes: np.ndarray, residualize: Callable[[Floats], Floats], freedom: float
) -> Floats:
    """The columns of `terms` that explain the residual `genes` (n, p), by forward selection.

    `freedom` is the residual degrees of freedom. No outcome is used, so a test stays unbiased.
    """
    if not terms.size:
        return terms
    gram, residuals, selected = (genes @ genes.T).astype(float), residualize(terms), list[int]()
    images = gram @ residuals
    for _ in range(min(int(freedom) // SAMPLES_PER_TERM, MAX_TERM_COUNT)):
        lengths = np.square(residuals).sum(axis=0)
        gains = (residuals * images).sum(axis=0) / np.where(lengths > 1e-8, lengths, np.inf)
        best, expected = int(gains.argmax()), gram.trace() / freedom
        variance = 2 * max(np.vdot(gram, gram) / freedom - expected**2, 0) / (freedom + 2)
        if gains[best] <= expected + MIN_TERM_Z_SCORE * np.sqrt(variance):
            break
        selected.append(best)
        axis = residuals[:, best] / np.sqrt(lengths[best])
        loadings, image = axis @ residuals, gram @ axis
        residuals, images = residuals - np.outer(axis, loadings), images - np.outer(image, loadings)
        gram -= np.outer(image, axis)
        gram, images = (matrix - np.outer(axis, axis @ matrix) for matrix in (gram, images))
        freedom -= 1
    return terms[:, selected]


def _encode_covariates(covariates: Floats, level_counts: Sequence[int]) -> Floats:
    """Centred columns: the numbers over two standard deviations, then each category's levels."""
    numbers = covariates[:, np.equal(level_counts, 0)]
    scales = np.where(np.ptp(numbers, axis=0) > 0, 2 * numbers.std(axis=0), 1.0)
    levels = [
        encode_one_hot(codes.astype(np.int64), count)
        for codes, count in zip(covariates.T, level_counts, strict=True)
        if count
    ]
    design = np.hstack([numbers / scales, *levels])
    return design - design.mean(axis=0)

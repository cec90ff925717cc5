"""Extreme values of a continuous target, which would decide a least-squares fit.

A mistyped value is winsorised. A tail that the genes predict, such as a rare subtype's, is kept.
"""

from collections.abc import Callable

import numpy as np

from microsql.arrays import Bools, Floats
from microsql.kernels.selection.separation import compute_separations
from microsql.kernels.statistics.group_folds import assign_folds
from microsql.methods.core.subsets import Training
from microsql.outcomes.auc import compute_class_aucs

OUTLIER_FENCE = 1.5
"""In interdecile ranges beyond the outer deciles, which is 5.1 standard deviations if normal."""
MIN_Z_SCORE = 3.09
"""Of a one-sided rank-sum test at 0.001."""
MIN_TAIL_SIZE = 4
"""Fewer samples cannot reach MIN_Z_SCORE."""
FOLD_COUNT = 5
GENE_COUNT = 16


def winsorize(values: Floats, is_predicted: Callable[[Bools, int], bool] | None = None) -> Floats:
    """Replace each value beyond OUTLIER_FENCE by the nearest value that is not.

    `is_predicted` gets the mask of a tail and its side, -1 or 1, and says whether to keep it.
    """
    ordered = np.sort(values)
    low, high = ordered[len(values) // 10], ordered[-1 - len(values) // 10]
    margin = OUTLIER_FENCE * (high - low) if high > low else np.inf
    inliers = ordered[(low - margin <= ordered) & (ordered <= high + margin)]
    result = values.clip(inliers[0], inliers[-1])
    for side in (-1, 1):
        is_tail = side * (values - result) > 0
        if is_predicted and is_tail.sum() >= MIN_TAIL_SIZE and is_predicted(is_tail, side):
            result[is_tail] = values[is_tail]
    return result


def has_higher_scores(scores: Floats, is_tail: Bools, tail_unit_count: int | None = None) -> bool:
    """Whether the tail's held-out `scores` are higher than the others', beyond chance."""
    auc = compute_class_aucs(np.where(is_tail, 0, 1), scores[:, None])[0]
    variance = (1 / (tail_unit_count or is_tail.sum()) + 1 / (~is_tail).sum()) / 12
    return bool(auc - 0.5 > MIN_Z_SCORE * np.sqrt(variance))


def is_predicted_by_genes(training: Training, is_tail: Bools) -> bool:
    """Whether a sum of the best genes, chosen afresh in each inner fold, finds the tail."""
    (matrix, fill, _), units = training.layout(), training.samples.units
    y = training.spread(is_tail.astype(np.int64))
    folds = assign_folds(y, training.spread(units, 0), 2, FOLD_COUNT, training.seed)
    scores = np.zeros(len(is_tail))
    for fold, separations in enumerate(compute_separations(matrix.tiles, fill, y, 2, folds)[:-2]):
        x = training.columns(np.argsort(-separations[: training.n_genes])[:GENE_COUNT])
        is_kept = folds[training.source_rows] != fold
        z = (x - x[is_kept].mean(axis=0)) / np.maximum(x[is_kept].std(axis=0), 1e-300)
        scores[~is_kept] = z[~is_kept].clip(-10, 10) @ np.sign(z[is_kept & is_tail].sum(axis=0))
    return has_higher_scores(scores, is_tail, len(np.unique(units[is_tail])))

"""From a data set's replicates to its cells."""

import numpy as np
import polars as pl

from microsql.arrays import Floats, Ints
from microsql.kernels.statistics.permutation_roc import (
    compute_permutation_aucs,
    compute_smoothed_shape,
    compute_untruncated_aucs,
)
from microsql.kernels.statistics.rank_auc import compute_rank_aucs

CELL = ("method", "train_fraction", "n_genes", "standardized", "fuzzy")


def summarise_cells(replicates: pl.DataFrame) -> pl.DataFrame:
    """Failed fits are counted, and take no part in any mean or AUC."""
    accuracy, observed = pl.col("accuracy"), ~pl.col("permuted")
    # Sorted, so that sums do not depend on the order in which tasks finished.
    cells = (
        replicates.sort("replicate", "permuted")
        .group_by(CELL)
        .agg(
            pl.col("n_train", "significance").filter(observed),
            accuracy=accuracy.filter(observed).drop_nulls(),
            null_accuracy=accuracy.filter(~observed).drop_nulls(),
            failed_fits=accuracy.null_count(),
        )
        .sort(CELL)
    )
    sides = *_flatten_lists(cells["accuracy"]), *_flatten_lists(cells["null_accuracy"])
    return cells.with_columns(
        pl.col("n_train", "significance", "accuracy", "null_accuracy").list.mean(),
        auc=pl.Series(compute_permutation_aucs(*sides, compute_smoothed_shape()), nan_to_null=True),
        uncut_auc=pl.Series(compute_untruncated_aucs(*sides), nan_to_null=True),
        mann_whitney_auc=pl.Series(compute_rank_aucs(*sides), nan_to_null=True),
    )


def _flatten_lists(lists: pl.Series) -> tuple[Floats, Ints]:
    ends = np.append(0, lists.list.len().to_numpy().astype(np.int64).cumsum())
    return lists.explode().drop_nulls().to_numpy(writable=True), ends

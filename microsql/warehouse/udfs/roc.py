"""SQL functions for ROC curves and their areas."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection as Connection

from microsql.arrays import Floats, Ints
from microsql.errors import DataError
from microsql.kernels.statistics import permutation_roc
from microsql.kernels.statistics.rank_auc import compute_rank_aucs
from microsql.warehouse.udfs import arrow

CURVE_FIELDS = ("threshold", "false_positive_rate", "true_positive_rate")
DISTRIBUTION_FIELDS = ("accuracy", "probability")


def permutation_auc(observed: pa.Array, null: pa.Array) -> pa.Array:
    """For each row, the AUC that separates the `observed` accuracies from the `null` ones."""
    shape = permutation_roc.compute_smoothed_shape()
    aucs = permutation_roc.compute_permutation_aucs(
        *_extract_accuracies(observed), *_extract_accuracies(null), shape
    )
    return arrow.as_arrow(aucs, np.isnan(aucs))


def roc_curve(observed: pa.Array, null: pa.Array) -> pa.Array:
    """For each row, the points (CURVE_FIELDS) of the curve under which `permutation_auc` lies."""
    return _build_tables(CURVE_FIELDS, permutation_roc.compute_roc_points, observed, null)


def accuracy_distribution(accuracies: pa.Array) -> pa.Array:
    """For each row, the bins (DISTRIBUTION_FIELDS) of its smoothed `accuracies`."""

    def estimate_distribution(values: Floats) -> tuple[Floats, Floats]:
        return permutation_roc.estimate_accuracy_distribution(
            values, permutation_roc.compute_smoothed_shape()
        )

    return _build_tables(DISTRIBUTION_FIELDS, estimate_distribution, accuracies)


def score_auc(scores: pa.Array, positive: pa.Array) -> pa.Array:
    """For each row, the Mann-Whitney AUC of `scores` for the boolean list `positive`."""
    ends = arrow.list_ends(scores)
    if not np.array_equal(ends, arrow.list_ends(positive)):
        raise DataError("score_auc needs one true or false for each score.")
    values, truth = arrow.to_float_array(scores.flatten()), arrow.to_float_array(positive.flatten())
    sides = [(truth == side) & ~np.isnan(values) for side in (1, 0)]
    high, low = ((values[side], np.append(0, side.cumsum())[ends]) for side in sides)
    aucs = compute_rank_aucs(*high, *low)
    return arrow.as_arrow(aucs, np.isnan(aucs))


def _extract_accuracies(lists: pa.Array) -> tuple[Floats, Ints]:
    values, ends = arrow.flatten_observed(lists)
    outside = values[(values < 0) | (values > 1)]
    if len(outside):
        raise DataError(f"An accuracy lies between 0 and 1, and {outside[0]} does not.")
    return values, ends


def _build_tables(
    fields: Sequence[str], compute: Callable[..., Sequence[Floats]], *columns: pa.Array
) -> pa.Array:
    """A list of structs for each row; it is empty where an argument has no accuracy."""
    rows = zip(
        *(
            [values[a:b] for a, b in pairwise(ends)]
            for values, ends in map(_extract_accuracies, columns)
        ),
        strict=True,
    )
    empty_table = np.empty((len(fields), 0))
    tables = [np.array(compute(*row)) if all(map(len, row)) else empty_table for row in rows]
    ends = np.cumsum([0, *(table.shape[1] for table in tables)])
    return arrow.as_lists(ends, arrow.build_structs(fields, list(np.hstack(tables))))


def register_permutation_auc(connection: Connection) -> None:
    arrow.register_udf(connection, permutation_auc, ["double[]"] * 2, "double")


def register_roc_curve(connection: Connection) -> None:
    arrow.register_udf(
        connection, roc_curve, ["double[]"] * 2, arrow.format_struct_type(CURVE_FIELDS) + "[]"
    )


def register_accuracy_distribution(connection: Connection) -> None:
    result = arrow.format_struct_type(DISTRIBUTION_FIELDS) + "[]"
    arrow.register_udf(connection, accuracy_distribution, ["double[]"], result)


def register_score_auc(connection: Connection) -> None:
    arrow.register_udf(connection, score_auc, ["double[]", "boolean[]"], "double")

"""SQL functions on one gene's values."""

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection as Connection

from microsql.kernels.features.fuzzy import compute_cut_points, compute_memberships
from microsql.kernels.selection.welch import run_welch_tests
from microsql.warehouse.udfs import arrow

WELCH_FIELDS = ("t", "df", "p_value", "significance")
FUZZY_FIELDS = ("low", "medium", "high")


def welch_t(first: pa.Array, second: pa.Array) -> pa.Array:
    """For each row, a struct of WELCH_FIELDS from Welch's test of two lists of values."""
    t, degrees_of_freedom, significance = run_welch_tests(
        *arrow.flatten_observed(first), *arrow.flatten_observed(second)
    )
    return arrow.build_structs(
        WELCH_FIELDS, [t, degrees_of_freedom, np.exp(-significance), significance]
    )


def fuzzify(lists: pa.Array) -> pa.Array:
    """For each value in each list, a struct of its three memberships, cut on that list."""
    values, ends = arrow.to_float_array(lists.flatten()), arrow.list_ends(lists)
    known = np.flatnonzero(~np.isnan(values))
    known_ends = np.searchsorted(known, ends)
    lengths = np.diff(known_ends)
    result = np.full((len(values), len(FUZZY_FIELDS)), np.nan)
    for length in np.unique(lengths[lengths > 0]):
        indices = known[known_ends[:-1][lengths == length] + np.arange(length)[:, None]]
        genes = values[indices][None]
        result[indices] = compute_memberships(genes, compute_cut_points(genes)).reshape(
            *indices.shape, -1
        )
    return arrow.as_lists(ends, arrow.build_structs(FUZZY_FIELDS, list(result.T)))


def register_welch_t(connection: Connection) -> None:
    arrow.register_udf(
        connection, welch_t, ["double[]"] * 2, arrow.format_struct_type(WELCH_FIELDS)
    )


def register_fuzzify(connection: Connection) -> None:
    arrow.register_udf(
        connection, fuzzify, ["double[]"], arrow.format_struct_type(FUZZY_FIELDS) + "[]"
    )

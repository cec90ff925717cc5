"""The kernels as SQL functions. Only those that a query names are loaded, as numba is slow to."""

import pkgutil
from collections.abc import Set

from duckdb import DuckDBPyConnection as Connection

UDFS = {
    "classify": "microsql.warehouse.udfs.classify:register",
    "fuzzify": "microsql.warehouse.udfs.genes:register_fuzzify",
    "welch_t": "microsql.warehouse.udfs.genes:register_welch_t",
    "permutation_auc": "microsql.warehouse.udfs.roc:register_permutation_auc",
    "roc_curve": "microsql.warehouse.udfs.roc:register_roc_curve",
    "accuracy_distribution": "microsql.warehouse.udfs.roc:register_accuracy_distribution",
    "score_auc": "microsql.warehouse.udfs.roc:register_score_auc",
    "predict": "microsql.warehouse.udfs.predict:register",
}


def register_udfs(connection: Connection, names: Set[str]) -> None:
    """Import the functions `names`, which are keys of UDFS, and register them on `connection`."""
    for name in names:
        pkgutil.resolve_name(UDFS[name])(connection)

"""Between DuckDB's Arrow columns and the arrays that kernels take."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection as Connection
from duckdb.func import FunctionNullHandling, PythonUDFType

from microsql.arrays import Bools, Floats, Ints


def register_udf(
    connection: Connection, function: Callable[..., Any], parameters: Sequence[str], result: str
) -> None:
    """Register `function` under its own name. It gets whole columns, and no row with a NULL."""

    @wraps(function)
    def with_nulls(*columns: pa.ChunkedArray) -> pa.Array:
        arrays = [column.combine_chunks() for column in columns]
        known = np.logical_and.reduce([as_numpy(array.is_valid()) for array in arrays])
        if known.all():
            return function(*arrays)
        if not known.any():
            return pa.nulls(len(known))
        results = function(*(array.filter(as_arrow(known)) for array in arrays))
        return results.take(as_arrow(known.cumsum() - 1, ~known))

    connection.create_function(
        function.__name__,
        with_nulls,
        [connection.sqltype(kind) for kind in parameters],
        connection.sqltype(result),
        type=PythonUDFType.ARROW,
        null_handling=FunctionNullHandling.SPECIAL,
        # Without this DuckDB may call the function twice for a row.
        side_effects=True,
    )


def as_numpy(array: pa.Array) -> np.ndarray:
    return array.to_numpy(zero_copy_only=False)


def as_arrow(values: np.ndarray | Sequence[str], null: Bools | None = None) -> pa.Array:
    return pa.array(values, mask=null)


def to_float_array(array: pa.Array) -> Floats:
    """A writable copy, with NaN for NULL."""
    return np.array(as_numpy(array), dtype=np.float64)


def list_ends(lists: pa.Array) -> Ints:
    """Row r owns `lists.flatten()[ends[r]:ends[r + 1]]`."""
    return np.append(0, as_numpy(lists.value_lengths()).cumsum(dtype=np.int64))


def flatten_observed(lists: pa.Array) -> tuple[Floats, Ints]:
    """The lists' numbers end to end, without NULL and NaN, and each row's end."""
    values = to_float_array(lists.flatten())
    known = ~np.isnan(values)
    ends = list_ends(lists)
    return (values, ends) if known.all() else (values[known], np.append(0, known.cumsum())[ends])


def as_lists(ends: Ints, values: pa.Array) -> pa.Array:
    """A list array whose row r is `values[ends[r]:ends[r + 1]]`."""
    return pa.ListArray.from_arrays(as_arrow(ends.astype(np.int32)), values)


def build_structs(names: Sequence[str], columns: Sequence[Floats]) -> pa.Array:
    """NaN becomes NULL, since DuckDB sorts NaN above every number."""
    arrays = [as_arrow(column, np.isnan(column)) for column in columns]
    return pa.StructArray.from_arrays(arrays, names)


def format_struct_type(names: Sequence[str]) -> str:
    return f"struct({', '.join(f'{name} double' for name in names)})"

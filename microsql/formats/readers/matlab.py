"""MATLAB files that hold a matrix and, optionally, a vector of classes and names."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from microsql.data import column_roles as roles
from microsql.data.column_profile import is_categorical
from microsql.errors import DataError
from microsql.formats import names
from microsql.formats.limits import check_shape
from microsql.formats.matrix import Hints, Matrix
from microsql.formats.readers.frames import as_text, read_array
from microsql.formats.text.files import import_optional_module, read_first_bytes, wrap_reader_errors
from microsql.words import format_examples

SIGNATURE = b"MATLAB "
CLASS_VARIABLE = roles.NamePattern(r"y|gnd|labels?|class(es)?|targets?")


def read_matlab(path: Path, hints: Hints) -> Matrix:
    with wrap_reader_errors("MATLAB"):
        is_hdf5 = read_first_bytes(path).startswith(b"MATLAB 7.3")
        variables = _read_hdf5_variables(path) if is_hdf5 else _read_classic_variables(path)
    tables = {name: value for name, value in variables.items() if _is_table(value)}
    name = "X" if "X" in tables else next(iter(tables), "")
    if len(tables) != 1 and name != "X":
        raise DataError(
            "It must hold one matrix of numbers, or one called X, but its variables are "
            f"{format_examples(variables, 20) or 'none'}."
        )
    vectors = {key: _flatten_text(value) for key, value in variables.items() if key not in tables}
    shape = tables[name].shape
    labels = [key for key in vectors if key in CLASS_VARIABLE]
    fitting = [k for k, cells in vectors.items() if len(cells) in shape and is_categorical(cells)]
    if sized := labels or fitting:
        hints = replace(hints, n_samples=len(vectors[sized[0]]))
    matrix = read_array(tables[name], hints, f"MATLAB variable {name}")
    n_samples, n_features = matrix.values.shape
    for key, cells in vectors.items():
        is_text = np.asarray(variables[key]).dtype.kind in "OU"
        are_names = is_text and len(set(cells)) > len(cells) / 2
        if len(cells) == n_features and key in names.FEATURE_ID and not matrix.features:
            matrix.features = cells
        elif len(cells) == n_samples and are_names and key not in labels and not matrix.samples:
            matrix.samples = cells
        elif len(cells) == n_samples:
            matrix.sheet.columns[key] = cells
        elif key in labels:
            raise DataError(f"{key} has {len(cells)} labels, but {name} has {n_samples} samples.")
        elif len(cells) == n_features and are_names and not matrix.features:
            matrix.features = cells
        elif len(cells) == n_features:
            matrix.feature_annotations[key] = cells
    matrix.sheet.label = labels[0] if len(labels) == 1 else None
    if not matrix.sheet.columns:
        _take_class_column(matrix)
    return matrix


def _take_class_column(matrix: Matrix) -> None:
    """Several collections keep the class as the first or last column of the only variable."""
    found = []
    for column in (0, -1):
        levels = matrix.values[:, column]
        is_discrete = np.all(levels == np.rint(levels)) and len(set(levels)) <= 30
        if is_discrete and is_categorical(as_text(levels)):
            found.append(column)
    if len(found) == 1:
        name = "first column" if found == [0] else "last column"
        matrix.sheet.columns[name] = as_text(matrix.values[:, found[0]])
        matrix.values = np.delete(matrix.values, found[0], axis=1)
        matrix.features, matrix.feature_annotations = None, {}


def _read_classic_variables(path: Path) -> dict[str, Any]:
    from scipy.io import loadmat, whosmat

    for _, shape, _ in whosmat(path, appendmat=False):
        check_shape(shape[0], math.prod(shape[1:]))
    variables: dict[str, Any] = {}
    for name, value in loadmat(path, appendmat=False).items():
        if getattr(getattr(value, "dtype", None), "names", None) and value.size == 1:
            variables |= dict(zip(value.dtype.names, value.item(), strict=True))
        elif not name.startswith("__"):
            variables[name] = value
    return variables


def _read_hdf5_variables(path: Path) -> dict[str, Any]:
    """Version 7.3 stores arrays transposed, text as character codes, and a cell as references."""
    h5py = import_optional_module("h5py")
    variables = {}
    with h5py.File(path, "r") as file:
        for name, stored in file.items():
            if not isinstance(stored, h5py.Dataset) or stored.ndim != 2:
                continue
            check_shape(*stored.shape)
            if h5py.check_ref_dtype(stored.dtype):
                cells = (file[cell] for cell in stored[()].ravel())
                variables[name] = np.array([_read_hdf5_cell(cell) for cell in cells], dtype=object)
            elif _is_text(stored):
                variables[name] = np.array(list(map(_decode_text, stored[()].T)))
            else:
                variables[name] = stored[()].T
    return variables


def _read_hdf5_cell(stored: Any) -> Any:
    if stored.attrs.get("MATLAB_empty"):
        return None
    return _decode_text(stored[()]) if stored.dtype == np.uint16 else stored[()].flat[0]


def _is_text(stored: Any) -> bool:
    return bool(np.bytes_(stored.attrs.get("MATLAB_class", "")) == b"char")


def _decode_text(codes: Any) -> str:
    return str(codes.astype("<u2").tobytes().decode("utf-16-le").rstrip("\0"))


def _is_table(value: Any) -> bool:
    return value.ndim == 2 and min(value.shape) > 1 and value.dtype.kind in "iufb"


def _flatten_text(value: Any) -> list[str | None]:
    cells = np.ravel(value.toarray() if hasattr(value, "toarray") else value)
    return as_text([next(iter(np.ravel(cell)), None) for cell in cells])

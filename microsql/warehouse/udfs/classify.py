"""`classify(method, training samples, their classes, test samples)`: a fit for each row."""

from collections import defaultdict

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection as Connection

from microsql.arrays import Floats, Ints
from microsql.data.samples import UNKNOWN, Samples
from microsql.errors import DataError
from microsql.kernels.classifiers.decision import FAILED
from microsql.methods.builder import PipelineOptions, build_pipeline
from microsql.methods.core.pipeline import Pipeline
from microsql.methods.core.subsets import Source, Subset
from microsql.methods.preparation.prepare import Prepare
from microsql.methods.resolve import resolve
from microsql.resampling.engine import fit_splits
from microsql.resampling.splitters.split import Split
from microsql.warehouse.udfs import arrow

SEED = 0
MAX_FITS_AT_ONCE = 64


class _Matrices:
    """A column of lists of samples."""

    def __init__(self, column: pa.Array) -> None:
        self.ends = arrow.list_ends(column)
        samples = column.flatten()
        if samples.null_count:
            raise DataError("classify got a sample that is NULL.")
        self.sample_ends = arrow.list_ends(samples)
        self.values = arrow.to_float_array(samples.flatten())
        self.sizes = np.diff(self.ends)

    def take(self, rows: list[int], p: int) -> Floats:
        """(rows, samples, p), for rows with equally many samples."""
        samples = self.ends[rows][:, None] + np.arange(self.sizes[rows[0]])
        starts = self.sample_ends[samples]
        if (self.sample_ends[samples + 1] - starts != p).any():
            raise DataError("classify needs every sample of a row to have equally many values.")
        spans = zip(starts[:, 0], starts[:, -1] + p, strict=True)
        return np.array([self.values[a:b] for a, b in spans]).reshape(*samples.shape, p)


def classify(methods: pa.Array, training: pa.Array, labels: pa.Array, test: pa.Array) -> pa.Array:
    """Per row, the m classes of `test` (m, p), from a fit to `training` (n, p) and `labels`."""
    trains, tests = _Matrices(training), _Matrices(test)
    if labels.flatten().null_count or not np.array_equal(trains.ends, arrow.list_ends(labels)):
        raise DataError("classify needs one class, not NULL, for each training sample.")
    names, codes = _encode_sorted(labels.flatten())
    present = np.zeros((len(methods), len(names)), dtype=bool)
    present[np.repeat(np.arange(len(methods)), trains.sizes), codes] = True
    n_classes = present.sum(axis=1)
    if (n_classes < 2).any():
        raise DataError("classify needs training samples of at least two classes.")
    widths = np.diff(trains.sample_ends)[trains.ends[:-1]]
    if not widths.all():
        raise DataError("classify needs at least one value for each sample.")
    rows_by_shape = defaultdict(list)
    shapes = np.array([trains.sizes, tests.sizes, widths, n_classes]).T.tolist()
    for row, (method, shape) in enumerate(zip(methods.to_pylist(), shapes, strict=True)):
        rows_by_shape[method, *shape].append(row)
    predicted = np.empty(tests.ends[-1], dtype=np.int64)
    for (method, n, m, p, k), same_shape in rows_by_shape.items():
        pipeline = resolve(method)
        for start in range(0, len(same_shape) if m else 0, MAX_FITS_AT_ONCE):
            rows = same_shape[start : start + MAX_FITS_AT_ONCE]
            training_codes = codes[trains.ends[rows][:, None] + np.arange(n)]
            y = np.take_along_axis(present[rows].cumsum(axis=1) - 1, training_codes, axis=1)
            x = np.concatenate([trains.take(rows, p), tests.take(rows, p)], axis=1)
            classes = _predict_codes(pipeline, x, y, k)
            global_codes = np.take_along_axis(
                present[rows].nonzero()[1].reshape(-1, k), classes, axis=1
            )
            global_codes[classes == FAILED] = FAILED
            predicted[tests.ends[rows][:, None] + np.arange(m)] = global_codes
    return arrow.as_lists(tests.ends, names.take(arrow.as_arrow(predicted, predicted == FAILED)))


def _predict_codes(pipeline: Pipeline, x: Floats, y: Ints, n_classes: int) -> Ints:
    """Each of `x` (rows, samples, p) has the training samples of `y` and then those to classify."""
    indices = np.arange(x.shape[0] * x.shape[1]).reshape(x.shape[:2])
    labels, n = np.full(indices.shape, UNKNOWN), y.shape[1]
    labels[:, :n] = y
    data = Subset(
        Source(x.reshape(indices.size, -1)), Samples.from_classes(labels.ravel(), n_classes)
    )
    splits = [Split(sample_indices[:n], sample_indices[n:], SEED) for sample_indices in indices]
    # A method for raw values decides as its trained model would; bare steps are as written.
    options = PipelineOptions(
        "none", postprocessing="point" if pipeline.starts_with(Prepare) else "none"
    )
    return fit_splits({0: build_pipeline(pipeline, data, options)}, data, splits)[
        0
    ].predicted.reshape(len(x), -1)


def _encode_sorted(labels: pa.Array) -> tuple[pa.Array, Ints]:
    """Sorted, so that a row's classes are numbered the same whatever the other rows hold."""
    encoded = labels.dictionary_encode()
    names, ranks = np.unique(
        np.array(encoded.dictionary.to_pylist(), dtype=object), return_inverse=True
    )
    return arrow.as_arrow(names.tolist()), ranks[arrow.as_numpy(encoded.indices)]


def register(connection: Connection) -> None:
    parameters = ["varchar", "double[][]", "varchar[]", "double[][]"]
    arrow.register_udf(connection, classify, parameters, "varchar[]")

"""AnnData, in memory or as an .h5ad file."""

from pathlib import Path
from typing import Any

from microsql.errors import DataError
from microsql.formats.layout.measures import choose_measure
from microsql.formats.limits import check_shape
from microsql.formats.matrix import Columns, Hints, Matrix, Sheet, build_named_columns
from microsql.formats.readers.frames import as_text, to_dense_array
from microsql.formats.text.files import import_optional_module, wrap_reader_errors

SIGNATURE = b"\x89HDF"
SAMPLED_SAMPLE_COUNT = 5


def is_anndata(source: Any) -> bool:
    return hasattr(source, "obs_names") and hasattr(source, "var_names")


def read_h5ad(path: Path, hints: Hints) -> Matrix:
    anndata = import_optional_module("anndata")
    with wrap_reader_errors("h5ad"):
        # Backed, so that the size is known before the values are read.
        data = anndata.read_h5ad(path, backed="r")
        try:
            return read_anndata(data, hints)
        finally:
            data.file.close()


def read_anndata(data: Any, hints: Hints) -> Matrix:
    """X, the layers and `raw` are measures of the same samples."""
    check_shape(*data.shape)
    has_x = "X" in data.file if data.isbacked else data.X is not None
    layers = {"X": data.X} if has_x else {}
    layers |= {name: data.layers[name] for name in data.layers if name}
    if data.raw is not None:
        layers.setdefault("raw", data.raw.X)
    if not layers:
        raise DataError("The AnnData has neither X nor a layer.")
    notes: list[str] = []
    levels = {name: to_dense_array(layer[:SAMPLED_SAMPLE_COUNT]) for name, layer in layers.items()}
    measure = choose_measure(levels, hints, notes)
    is_raw = measure == "raw" and "raw" not in data.layers
    genes = data.raw.var if is_raw else data.var
    check_shape(len(data.obs), len(genes))
    return Matrix(
        "AnnData",
        to_dense_array(layers[measure][:] if data.isbacked else layers[measure]),
        samples=as_text(data.obs_names),
        features=as_text(genes.index),
        sheet=Sheet(_extract_columns(data.obs)),
        feature_annotations=_extract_columns(genes),
        notes=notes,
        measure=measure,
    )


def _extract_columns(frame: Any) -> Columns:
    return build_named_columns((str(name), as_text(column)) for name, column in frame.items())

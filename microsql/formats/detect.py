"""Which reader a source needs. A file's content decides; only C4.5 is known by its name."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from microsql.errors import DataError
from microsql.formats import limits
from microsql.formats.layout.header import split_header
from microsql.formats.layout.long import can_be_long
from microsql.formats.layout.replicates import resolve_repeated_ids
from microsql.formats.layout.table import read_table
from microsql.formats.layout.table_layout import TableLayout
from microsql.formats.matrix import Hints, Matrix
from microsql.formats.multi_file.listing import derive_sample_ids, get_source_paths, is_multi_file
from microsql.formats.multi_file.stack import read_multi_file
from microsql.formats.readers import (
    arff,
    c45,
    excel,
    exports,
    frames,
    genepattern,
    geo,
    h5ad,
    libsvm,
    matlab,
    orange,
    rcc,
)
from microsql.formats.text.bulk import read_bulk_grid
from microsql.formats.text.files import decompress_to_file, prefix_error, read_first_bytes
from microsql.formats.text.grid import read_grid
from microsql.formats.text.lines import HEAD_LINES, TextFile
from microsql.formats.text.records import Line

DELIMITED = {"\t": "tab", ",": "comma", ";": "semicolon", "|": "bar", " ": "space"}
MAX_NOTE_COUNT = 10


def read_matrix(source: Any, hints: Hints) -> Matrix:
    if paths := get_source_paths(source):
        many = is_multi_file(paths)
        matrix = read_multi_file(paths, hints, _read_path) if many else _read_path(paths[0], hints)
    else:
        matrix = _read_object(source, hints)
    if hints.measure and not matrix.measure:
        raise DataError(f"--measure names {hints.measure!r}, but each sample has only one measure.")
    resolve_repeated_ids(matrix)
    return matrix


def _read_path(path: Path, hints: Hints) -> Matrix:
    with decompress_to_file(path) as plain:
        matrix = _read_file(plain, path, hints)
    if matrix.named_by_file:
        matrix.samples = derive_sample_ids([path.name])
    return matrix


def _read_object(source: Any, hints: Hints) -> Matrix:
    if h5ad.is_anndata(source):
        return h5ad.read_anndata(source, hints)
    if hasattr(source, "collect"):
        source = source.collect()
    if hasattr(source, "iloc") and source.ndim == 1:
        source = source.to_frame().T
    if frames.is_frame(source):
        return _read_frame(source, "frame", hints)
    return frames.read_array(source, hints)


def _read_file(path: Path, original: Path, hints: Hints) -> Matrix:
    start = read_first_bytes(path)
    if start.startswith(matlab.SIGNATURE) and b"MAT" in start[7:]:
        return matlab.read_matlab(path, hints)
    if start.startswith(h5ad.SIGNATURE):
        return h5ad.read_h5ad(path, hints)
    if start.startswith(frames.PARQUET):
        return _read_frame(frames.read_parquet(path), "Parquet", hints)
    if start.startswith(excel.SIGNATURES):
        notes: list[str] = []
        rows = excel.read_worksheet_records(path, hints.worksheet, notes)
        try:
            matrix = _read_records(rows, len(rows), "Excel", hints)
        except DataError as error:
            raise prefix_error(" ".join(notes), error) from None
        matrix.notes[:0] = notes
        return matrix
    return _read_text(TextFile(path), original, hints)


def _read_text(file: TextFile, original: Path, hints: Hints) -> Matrix:
    if geo.is_series(file):
        return geo.read_series(file, hints)
    if geo.is_soft(file):
        return geo.read_soft(file, hints)
    if genepattern.is_gct(file):
        return genepattern.read_gct(file, hints)
    if genepattern.is_res(file):
        return genepattern.read_res(file, hints)
    if genepattern.is_cls(file):
        raise DataError("A CLS file holds only labels. Give it as --labels, with its matrix.")
    if rcc.is_rcc(file):
        return rcc.read_rcc(file, derive_sample_ids([original.name])[0])
    if arff.is_arff(file):
        return arff.read_arff(file, hints)
    if libsvm.is_libsvm(file):
        return libsvm.read_libsvm(file)
    if c45.is_c45(file, original):
        return c45.read_c45(file, original, hints)
    format = f"{DELIMITED[file.delimiter]}-separated text"
    return _read_records(file.iter_records(), file.max_lines, format, hints, file)


def _read_frame(frame: Any, format: str, hints: Hints) -> Matrix:
    annotations = [*hints.annotations, *frames.list_categorical_columns(frame)]
    return read_table(
        frames.build_frame_grid(frame), format, replace(hints, annotations=annotations)
    )


def _read_records(
    records: Iterable[Line], max_rows: int, format: str, hints: Hints, file: TextFile | None = None
) -> Matrix:
    records, hints = exports.extract_table(records, hints)
    headed = split_header(records)
    first = list(islice(headed.body, HEAD_LINES))
    body = chain(first, headed.body)
    if first and orange.is_orange(first[0][1]):
        return orange.read_orange(headed.header, body, max_rows, hints)
    probe = max_rows > limits.MAX_ID_COUNT and read_grid(headed.header, first, len(first), ".")
    is_long = can_be_long(TableLayout(probe, hints)) if probe else False
    grid = file and read_bulk_grid(file, headed.header, first, hints.decimal, is_long)
    grid = grid or read_grid(headed.header, body, max_rows, hints.decimal, can_be_long=is_long)
    grid.notes += headed.notes[:MAX_NOTE_COUNT]
    if len(headed.notes) > MAX_NOTE_COUNT:
        grid.notes.append(f"Set aside {len(headed.notes) - MAX_NOTE_COUNT:,} more such line(s).")
    return read_table(grid, format, hints)

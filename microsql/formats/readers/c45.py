"""C4.5 .data files, with or without their .names file."""

import re
from itertools import chain
from pathlib import Path

import numpy as np

from microsql.errors import DataError
from microsql.formats import names
from microsql.formats.matrix import Hints, Matrix
from microsql.formats.readers.declared import Attribute, build_declared_matrix
from microsql.formats.text.files import decompress_to_file, strip_compression
from microsql.formats.text.grid import read_grid
from microsql.formats.text.lines import TextFile
from microsql.formats.text.numbers import probe_numbers
from microsql.formats.text.records import SEPARATOR, parse_records, split_cells


def is_c45(file: TextFile, original: Path) -> bool:
    if strip_compression(original).suffix.lower() not in (".data", ".test"):
        return False
    first = probe_numbers(split_cells(file.head[0].replace(file.delimiter, SEPARATOR))[:-1])
    return bool(_find_names_file(original)) or np.isfinite(first).sum() > len(first) / 2


def read_c45(file: TextFile, original: Path, hints: Hints) -> Matrix:
    """The class is the last value of each line. A .names file beside it names the others."""
    code = ((n, line.partition("|")[0].rstrip().removesuffix(".")) for n, line in file.iter_lines())
    rows = parse_records(code, file.delimiter)
    first = next(rows, (0, ""))
    rows, width = chain([first], rows), first[1].count(SEPARATOR) + 1
    if names_path := _find_names_file(original):
        with decompress_to_file(names_path) as path:
            attributes = _parse_c45_attributes(TextFile(path))
        if len(attributes) != width:
            raise DataError(
                f"{names_path.name} declares {len(attributes) - 1} attributes, but the lines "
                f"have {width - 1} and a class."
            )
    else:
        attributes = [Attribute(name, True) for name in names.generate_feature_ids(width - 1)]
        attributes.append(Attribute("class", False))
    grid = read_grid([a.name for a in attributes], rows, file.max_lines, hints.decimal)
    format = f"C4.5 with {names_path.name}" if names_path else "C4.5 without a .names file"
    return build_declared_matrix(format, grid, attributes, width - 1, hints)


def _find_names_file(data: Path) -> Path | None:
    """Kent Ridge's x_train.data and x_test.data share x.names."""
    stem = strip_compression(data).stem
    stems = (stem, re.sub(r"(?i)[_.-]?(train|test)(ing)?$", "", stem))
    paths = [data.with_name(name + suffix) for name in stems for suffix in (".names", ".names.gz")]
    return next(filter(Path.is_file, map(Path.expanduser, paths)), None)


def _parse_c45_attributes(file: TextFile) -> list[Attribute]:
    text = "\n".join(line.partition("|")[0].strip() for _, line in file.iter_lines())
    entries = [entry.strip() for entry in re.split(r"\.\s|\.$|(?<!,)\n", text) if entry.strip()]
    if len(entries) < 2:
        raise DataError("It does not list the classes and then the attributes.")
    attributes = []
    for entry in entries[1:]:
        name, _, kind = entry.rpartition(":")
        attributes.append(Attribute(name.strip().replace("\\", ""), "continuous" in kind.lower()))
    classes = [name.strip() for name in entries[0].split(",")]
    return [*attributes, Attribute("class", False, classes)]

"""NanoString's RCC: one lane's attributes and counts, in tagged sections."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np

from microsql.data.column_roles import normalize_name
from microsql.errors import DataError
from microsql.formats.matrix import Matrix, Sheet, build_named_columns, take_rows
from microsql.formats.text.grid import read_grid
from microsql.formats.text.lines import TextFile
from microsql.formats.text.records import Line, parse_records, split_cells, split_filled_cells

COLUMNS = {name.lower(): name for name in ("CodeClass", "Name", "Count")}
PLEXSET_CLASS = re.compile(r"(?i)([a-z]+)(\d)s")


def is_rcc(file: TextFile) -> bool:
    return file.head[0].strip('",; \t').lower() == "<header>"


def read_rcc(file: TextFile, lane: str) -> Matrix:
    """`lane` is the id that the file's name gives."""
    sections: dict[str, list[Line]] = defaultdict(list)
    section: list[Line] = []
    for line in parse_records(file.iter_lines(), file.delimiter):
        if (first := split_cells(line[1])[0].lower()).startswith("<"):
            section = sections[first.strip("<>")]
        else:
            section.append(line)
    if "/code_summary" not in sections or not sections["code_summary"]:
        raise DataError("This RCC file has no whole <Code_Summary>, so it is cut off.")
    (_, header_line), *rows = sections["code_summary"]
    header = [COLUMNS.get(normalize_name(name), name) for name in split_filled_cells(header_line)]
    if not {"Name", "Count"} <= set(header):
        raise DataError("The <Code_Summary> of an RCC file needs the columns Name and Count.")
    grid = read_grid(header, rows, len(rows))
    columns = build_named_columns((name, grid.column(n)) for n, name in enumerate(header))
    del columns["Count"]
    attributes = build_named_columns(
        (prefix + key, [", ".join(value) or None])
        for prefix, name in (("", "sample_attributes"), ("Lane ", "lane_attributes"))
        for key, *value in (split_filled_cells(record) for _, record in sections[name])
    )
    counts = grid.values(range(len(rows)), [header.index("Count")], transpose=True)
    sheet = Sheet(attributes, descriptive=set(attributes))
    matrix = Matrix("NanoString RCC", counts, [lane], columns.pop("Name"), sheet, columns)
    return _split_plexset(matrix, lane) or replace(matrix, named_by_file=True)


def _split_plexset(matrix: Matrix, lane: str) -> Matrix | None:
    """In a PlexSet lane, the code classes Endogenous1s to 8s are eight samples."""
    sets: dict[str, dict[str | None, int]] = defaultdict(dict)
    classes = matrix.feature_annotations.get("CodeClass", [])
    for row, (code_class, gene) in enumerate(zip(classes, matrix.features or [], strict=False)):
        if match := PLEXSET_CLASS.fullmatch(code_class or ""):
            sets[match[2]][gene], classes[row] = row, match[1]
    if not sets:
        return None
    genes = next(iter(sets.values()))
    if None in genes or any(rows.keys() != genes.keys() for rows in sets.values()):
        raise DataError("The probe sets of this PlexSet file have unnamed or different genes.")
    matrix.keep_samples([0] * len(sets))
    return replace(
        matrix,
        values=np.array([matrix.values[0, [rows[g] for g in genes]] for rows in sets.values()]),
        samples=[f"{lane}_{number}" for number in sets],
        features=list(genes),
        feature_annotations=take_rows(matrix.feature_annotations, list(genes.values())),
        notes=[f"Each PlexSet lane holds {len(sets)} samples. Its control probes were set aside."],
    )

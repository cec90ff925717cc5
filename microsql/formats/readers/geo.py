"""Files of the Gene Expression Omnibus: series matrices, GDS SOFT files and platform tables."""

import re
from collections.abc import Iterator

from microsql.errors import DataError
from microsql.formats.limits import require_declared
from microsql.formats.matrix import Columns, Hints, Matrix, Sheet, build_named_columns
from microsql.formats.text.grid import Cells, Grid, read_grid
from microsql.formats.text.lines import TextFile
from microsql.formats.text.records import (
    SEPARATOR,
    Line,
    parse_records,
    split_cells,
    split_filled_cells,
)
from microsql.words import format_examples


def is_series(file: TextFile) -> bool:
    starts = ("!series_", "!sample_")
    return not _has_prefix(file, ("^",)) and _has_prefix(file, starts)


def is_soft(file: TextFile) -> bool:
    return _has_prefix(file, ("^database", "^dataset", "^series", "^platform", "^sample"))


def is_platform(file: TextFile) -> bool:
    return is_soft(file) or _has_prefix(file, ("^annotation", "!platform_"))


def read_series(file: TextFile, hints: Hints) -> Matrix:
    lines = file.iter_lines()
    sheet = _build_series_sheet(_read_until(lines, "!series_matrix_table_begin"))
    grid = _read_table(lines, "!series_matrix_table_end", file, hints)
    if not len(grid.numbers):
        raise DataError(
            "This series has no rows in its expression table, as is usual for sequencing. Its "
            "values are in a supplementary counts file on the series' GEO page: ingest that, with "
            "this file as --labels."
        )
    samples = grid.header[1:]
    listed = sheet.columns.get("geo_accession", samples)
    if list(listed) != samples or any(len(c) != len(samples) for c in sheet.columns.values()):
        raise DataError("The samples of its table are not those of its !Sample lines.")
    values = grid.values(range(len(grid.numbers)), range(1, len(grid.header)), transpose=True)
    return Matrix("GEO series matrix", values, samples, grid.column(0), sheet)


def read_series_sheet(file: TextFile) -> Sheet:
    sheet = _build_series_sheet(_read_until(file.iter_lines(), "!series_matrix_table_begin"))
    if not sheet.columns:
        raise DataError("The series has no !Sample lines.")
    return sheet


def read_soft(file: TextFile, hints: Hints) -> Matrix:
    if not _has_prefix(file, ("^dataset",)):
        raise DataError(
            "Of GEO's SOFT files only data sets (GDS) hold one table of values. For a series, "
            "ingest its series matrix file; for a platform, use `annotate`."
        )
    lines = file.iter_lines()
    head = [line.strip() for _, line in _read_until(lines, "!dataset_table_begin")]
    grid = _read_table(lines, "!dataset_table_end", file, hints)
    measured = [n for n, name in enumerate(grid.header) if re.fullmatch(r"GSM\d+", name, re.I)]
    samples = [grid.header[column] for column in measured]
    for what, found in (("sample", len(samples)), ("feature", len(grid.numbers))):
        if declared := re.search(rf"!dataset_{what}_count = ([0-9]{{1,18}})", "\n".join(head)):
            require_declared(f"{what}s", int(declared[1]), found)
    metadata = sorted(set(range(1, len(grid.header))) - set(measured))
    return Matrix(
        "GEO data set (SOFT)",
        grid.values(range(len(grid.numbers)), measured, transpose=True),
        samples,
        grid.column(0),
        _build_subset_sheet(head, samples),
        build_named_columns((grid.header[column], grid.column(column)) for column in metadata),
    )


def iter_platform_records(file: TextFile) -> Iterator[Line]:
    lines = file.iter_lines()
    for _ in _read_until(lines, "!platform_table_begin"):
        pass
    for number, line in _read_until(lines, "!platform_table_end"):
        yield number, line.replace("\t", SEPARATOR)


def _has_prefix(file: TextFile, starts: tuple[str, ...]) -> bool:
    return any(line[:20].lstrip('" ').lower().startswith(starts) for line in file.head[:10])


def _read_until(lines: Iterator[Line], marker: str) -> Iterator[Line]:
    for line in lines:
        if "!" in line[1][:3] and line[1].strip('"\t ').lower() == marker:
            return
        yield line
    raise DataError(f"It has no line {marker}, so it is cut off. Download it again.")


def _read_table(lines: Iterator[Line], end_marker: str, file: TextFile, hints: Hints) -> Grid:
    rows = parse_records(_read_until(lines, end_marker), "\t")
    _, header = next(rows, (0, ""))
    return read_grid(split_filled_cells(header), rows, file.max_lines, hints.decimal)


def _build_series_sheet(lines: Iterator[Line]) -> Sheet:
    head = list(lines)
    accession = _find_declared_value(r"!series_geo_accession", [line for _, line in head])
    fields = [split_cells(record) for record in _iter_sample_records(iter(head))]
    ids = [row for row in fields if row[0].lower() == "!sample_geo_accession"] or fields[:1]
    n_samples = len(split_filled_cells(SEPARATOR.join(ids[0]))) - 1 if ids else 0
    characteristics: Columns = {}
    others: Columns = {}
    for key, *row in fields:
        name = key[len("!Sample_") :].lower().removesuffix("_ch1")
        if len(row) < n_samples or any(row[n_samples:]):
            raise DataError(f"Its line {key} has {len(row)} cells for {n_samples} samples.")
        for position, cell in enumerate(row[:n_samples]):
            if not name.startswith("characteristics"):
                _add_value(others, name, position, cell, n_samples)
                continue
            # A sample that lacks one characteristic has its others a line higher.
            channel = name.removeprefix("characteristics")
            trait, colon, value = cell.partition(":")
            if not (colon and trait):
                trait, value = "characteristics", cell
            _add_value(characteristics, trait.strip() + channel, position, value.strip(), n_samples)
    columns = build_named_columns([*characteristics.items(), *others.items()])
    descriptive = set(list(columns)[len(characteristics) :])
    return Sheet(columns, descriptive=descriptive, accession=accession)


def _find_declared_value(key: str, head: list[str]) -> str | None:
    found = re.search(rf"(?im)^\W?{key}\W+(G[A-Z]{{2}}\d+)", "\n".join(head))
    return found[1] if found else None


def _iter_sample_records(lines: Iterator[Line]) -> Iterator[str]:
    """The !Sample records, with the pieces of a line that a stray break divided put together."""
    whole: list[str] = []
    for _, line in lines:
        if line.lstrip('" ').startswith("!") or not whole:
            whole.append(line)
        elif line.strip():
            whole[-1] += " " + line
    for line in whole:
        if line.lstrip('" ').lower().startswith("!sample_"):
            # GEO does not double the quotes inside a cell, so the csv rules do not hold.
            yield SEPARATOR.join(re.sub(r'^ *"|" *$', "", cell) for cell in line.split("\t"))


def _add_value(columns: Columns, name: str, position: int, value: str, n_samples: int) -> None:
    """A key that comes twice for one sample keeps both values."""
    if not value:
        return
    if name not in columns:
        name = next((key for key in columns if key.casefold() == name.casefold()), name)
    column = columns.setdefault(name, [None] * n_samples)
    column[position] = f"{column[position]}; {value}" if column[position] else value


def _build_subset_sheet(head: list[str], samples: list[str]) -> Sheet:
    position_of = {sample: position for position, sample in enumerate(samples)}
    columns: Columns = {}
    for block in re.split(r"(?im)^\^subset.*", "\n".join(head))[1:]:
        subset = dict(re.findall(r"(?m)^!subset_(\w+) *= *(.*)", block))
        members = re.findall(r"[^\s,]+", subset.get("sample_id", ""))
        if unexpected := [member for member in members if member not in position_of]:
            raise DataError(f"A subset lists {format_examples(unexpected)}, which the table lacks.")
        for member in members:
            kind, value = subset.get("type", "subset"), subset.get("description", "")
            _add_value(columns, kind, position_of[member], value, len(samples))
    described = dict(re.findall(r"(?m)^#(GSM\d+) = (?:Value for GSM\d+: )?(.*)", "\n".join(head)))
    titles: Cells = [described.get(sample) for sample in samples]
    accession, platform = (_find_declared_value(k, head) for k in ("dataset", "dataset_platform"))
    columns |= {"title": titles}
    return Sheet(columns, descriptive={"title"}, accession=accession, platform=platform)

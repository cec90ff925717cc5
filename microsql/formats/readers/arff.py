"""Weka's ARFF, dense or sparse. SciPy's reader has neither sparse rows nor text attributes."""

import re
from collections.abc import Iterable, Iterator

from microsql.data import column_roles as roles
from microsql.errors import DataError
from microsql.formats.matrix import Hints, Matrix
from microsql.formats.readers.declared import Attribute, build_declared_matrix
from microsql.formats.text.grid import read_grid
from microsql.formats.text.lines import TextFile
from microsql.formats.text.records import SEPARATOR, Line, parse_records, split_cells

ARFF_ATTRIBUTE = re.compile(r"""@attribute\s+('(?:\\.|[^'])*'|"[^"]*"|[^\s{]+)\s*(.+)""", re.I)
ARFF_WEIGHT = re.compile(r"[,\s]\s*\{\s*[\d.eE+-]+\s*\}$")
ARFF_QUOTED = re.compile(r"""(^|[,{\s])'((?:\\.|[^'\\])*)'""")


def is_arff(file: TextFile) -> bool:
    return next(_iter_code_lines(file), (0, ""))[1].lower().startswith(("@relation", "@attribute"))


def _iter_code_lines(file: TextFile) -> Iterator[Line]:
    return ((n, line.strip()) for n, line in file.iter_lines() if line.lstrip()[:1] != "%")


def read_arff(file: TextFile, hints: Hints) -> Matrix:
    lines = _iter_code_lines(file)
    attributes = []
    for number, line in lines:
        if line.lower().startswith("@data"):
            break
        if found := ARFF_ATTRIBUTE.match(line):
            attributes.append(_parse_arff_attribute(*found.groups()))
        elif not line.lower().startswith("@relation"):
            raise DataError(f"Line {number} is not an ARFF declaration: {line[:60]!r}.")
    else:
        raise DataError("It has no @data line, so it is cut off.")
    weighted: list[int] = []
    rows = _iter_arff_records(_strip_weights(lines, weighted), attributes)
    grid = read_grid([a.name for a in attributes], rows, file.max_lines - len(attributes), ".")
    nominal = [n for n, attribute in enumerate(attributes) if attribute.values]
    named = [n for n, attribute in enumerate(attributes) if attribute.name in roles.LABEL]
    is_last = nominal and (nominal[-1] == len(attributes) - 1 or len(nominal) == 1)
    label = named[-1] if named else nominal[-1] if is_last else None
    matrix = build_declared_matrix("ARFF", grid, attributes, label, hints)
    if weighted:
        matrix.notes.append(f"Ignored the instance weights of {len(weighted):,} sample(s).")
    return matrix


def _strip_weights(lines: Iterable[Line], weighted: list[int]) -> Iterator[Line]:
    for number, line in lines:
        if line.endswith("}") and (weight := ARFF_WEIGHT.search(line)):
            weighted.append(number)
            yield number, line[: weight.start()].rstrip(", ")
        else:
            yield number, line


def _parse_arff_attribute(name: str, kind: str) -> Attribute:
    values = []
    if kind.startswith("{"):
        listed = parse_records([(0, _normalize_quotes(kind[1:].rpartition("}")[0]))], ",")
        values = split_cells(next(listed, (0, ""))[1])
    is_numeric = kind.lower().startswith(("numeric", "real", "integer"))
    unquoted = name[1:-1].replace("\\'", "'") if name[0] in "'\"" else name
    return Attribute(unquoted, is_numeric, values)


def _normalize_quotes(line: str) -> str:
    """ARFF quotes with either mark."""

    def replace_quotes(match: re.Match[str]) -> str:
        return match[1] + '"' + re.sub(r"\\(.)", r"\1", match[2]).replace('"', '""') + '"'

    return ARFF_QUOTED.sub(replace_quotes, line) if "'" in line else line


def _iter_arff_records(lines: Iterable[Line], attributes: list[Attribute]) -> Iterator[Line]:
    """A sparse row lists `position value` pairs. The rest are zero, or the first class."""
    defaults = [attribute.values[0] if attribute.values else "0" for attribute in attributes]
    for number, line in lines:
        if not line.startswith("{"):
            delimiter = "," if "," in line else "\t"
            yield from parse_records([(number, _normalize_quotes(line))], delimiter)
            continue
        row = defaults.copy()
        pairs = re.findall(r'([0-9]{1,9})\s+("[^"]*"|[^,}]+)', _normalize_quotes(line))
        if not line.endswith("}") or any(int(position) >= len(row) for position, _ in pairs):
            raise DataError(f"Line {number} is not a sparse row of {len(row)} attributes.")
        for position, value in pairs:
            row[int(position)] = value.strip('" ')
        yield number, SEPARATOR.join(row)

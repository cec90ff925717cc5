"""Published signatures: genes with fixed weights, or lists of up- and down-regulated genes."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from microsql.data.column_roles import NamePattern
from microsql.errors import DataError, SettingError
from microsql.formats import names
from microsql.formats.readers.gene_lists import GeneListFile, read_gene_list_file
from microsql.genes.identifiers import Genes

DEFAULT_NAME = "unnamed"
UP, DOWN = r"up([ _-]?regulated)?|pos(itive)?", r"d(ow)?n([ _-]?regulated)?|neg(ative)?"
DIRECTION = re.compile(rf"(?i)(?P<up>{UP}|\+)|{DOWN}|[-\u2212]")
DIRECTED_LIST = re.compile(
    rf"(?i)(?:(?P<name>.*?)[ _.-]+)?(?P<direction>{UP}|{DOWN})([ _]genes)?:?"
)
INTERCEPT = re.compile(r"(?i)\(?(intercept|constant)\)?")
NAME_HEADING = NamePattern(r"(signature|score|model|(gene)?set)(name|id)?|name")
WEIGHT_HEADING = NamePattern(r".*(weight|coef).*|beta|w")
RATIO_HEADING = NamePattern(r"(hazard|odds)ratio|hr|or")
FORMATS = (
    "Give a table with the columns gene and weight, or gene and direction (up or down); or lists "
    "named up and down, or NAME_UP and NAME_DN, as columns or in a GMT file."
)


class Signature(NamedTuple):
    name: str
    weights: dict[str, float]
    """By gene id."""
    is_directional: bool
    """Whether the weights are just signs, and the score is mean(up) - mean(down)."""


class Entry(NamedTuple):
    signature: str
    gene: str
    weight: str
    """A number or a direction."""


def read_signature_file(source: object) -> GeneListFile:
    """Read a path, or take {gene: weight}, {"up": genes, "down": genes} or {name: either}."""
    if not isinstance(source, Mapping):
        return read_gene_list_file(source)
    is_named = all(isinstance(value, Mapping) for value in source.values())
    rows = [["signature", "gene", "weight"]]
    for name, entries in (source if is_named else {DEFAULT_NAME: source}).items():
        for key, value in entries.items():
            if DIRECTION.fullmatch(str(key)) and isinstance(value, list | tuple | set | str):
                genes = [value] if isinstance(value, str) else sorted(map(str, value))
                rows += [[str(name), gene, key] for gene in genes]
            else:
                rows.append([str(name), str(key), str(value)])
    if len(rows) == 1:
        raise SettingError(f"The setting signatures has no genes: {source!r}.")
    return GeneListFile(DEFAULT_NAME, rows)


def parse_signatures(file: GeneListFile, genes: Genes) -> list[Signature]:
    """The file's signatures. `genes` are the features of a data set, which show the id column.

    Raises `DataError` if a gene has no weight or direction, or two.
    """
    stem = file.name.partition(".")[0] or file.name
    entries = list(_parse_table(file, genes, stem)) or list(_parse_lists(file, genes, stem))
    by_name: dict[str, list[Entry]] = {}
    for entry in dict.fromkeys(entries):
        if entry.gene and not INTERCEPT.fullmatch(entry.gene):
            by_name.setdefault(entry.signature, []).append(entry)
    if not by_name:
        raise DataError(f"{file.name} has no signature. {FORMATS}")
    return [_build_signature(name, own, file.name) for name, own in by_name.items()]


def _parse_table(file: GeneListFile, genes: Genes, stem: str) -> Iterator[Entry]:
    if re.search(r"(?i)\.gm[tx]\b", file.name) or _has_list_rows(file):
        return
    id_heading, columns = file.parse_table(genes)
    ids = columns.pop(id_heading)
    titles = next((columns.pop(key) for key in list(columns) if key in NAME_HEADING), None)
    if titles and len(set(titles)) == len(titles) > 1:
        titles = None  # These are the genes' long names.
    numeric = [key for key, cells in columns.items() if _are_numbers(cells)]
    directed = [key for key, cells in columns.items() if all(map(DIRECTION.fullmatch, cells))]
    facts = (names.STATISTIC, names.FEATURE_METADATA, names.FEATURE_ID, names.ROW_ID)
    headings = (
        [key for key in columns if key in WEIGHT_HEADING]
        or [key for key in numeric if key in RATIO_HEADING][:1]
        or directed[:1]
        or [key for key in numeric if not any(key in kind for kind in facts)]
    )
    for heading in headings:
        for row, (gene, cell) in enumerate(zip(ids, columns[heading], strict=True)):
            parts = [titles[row] if titles else "", heading * (len(headings) > 1)]
            is_ratio = heading in RATIO_HEADING and _parse_number(cell) > 0
            weight = str(math.log(_parse_number(cell))) if is_ratio else cell
            # With a column for each signature, an empty cell is a gene that it does not have.
            if cell or len(headings) == 1:
                yield Entry(" ".join(filter(None, parts)) or stem, gene, weight)


def _has_list_rows(file: GeneListFile) -> bool:
    """Whether each row is a list's name and then its genes."""
    has_names = all(DIRECTED_LIST.fullmatch(row[0]) for row in file.rows)
    return has_names and not any(map(DIRECTED_LIST.fullmatch, file.rows[0][1:]))


def _parse_lists(file: GeneListFile, genes: Genes, stem: str) -> Iterator[Entry]:
    is_gmt = ".gm" in file.name.lower()
    if _has_list_rows(file) and not is_gmt:
        lists = [(row[0], row[1:]) for row in file.rows]
    elif all(map(DIRECTED_LIST.fullmatch, file.rows[0])) and not is_gmt:
        lists = [
            (title, [row[j] for row in file.rows[1:] if j < len(row)])
            for j, title in enumerate(file.rows[0])
        ]
    else:
        lists = list(file.parse_lists(genes).items())
    for title, ids in lists:
        if match := DIRECTED_LIST.fullmatch(title):
            yield from (Entry(match["name"] or stem, gene, match["direction"]) for gene in ids)
        elif is_gmt:
            yield from (Entry(title, gene, "up") for gene in ids)


def _build_signature(name: str, entries: list[Entry], file_name: str) -> Signature:
    [(gene, count)] = Counter(entry.gene for entry in entries).most_common(1)
    if count > 1:
        raise DataError(f"The signature {name!r} in {file_name} has {count} weights for {gene}.")
    directions = {entry.gene: DIRECTION.fullmatch(entry.weight) for entry in entries}
    if all(directions.values()):
        signs = {gene: 1.0 if one and one["up"] else -1.0 for gene, one in directions.items()}
        return Signature(name, signs, is_directional=True)
    for entry in entries:
        if not math.isfinite(_parse_number(entry.weight)):
            raise DataError(
                f"The weight of {entry.gene} in {file_name} is {entry.weight!r}; expected a number."
            )
    weights = {entry.gene: _parse_number(entry.weight) for entry in entries}
    return Signature(name, weights, is_directional=False)


def _are_numbers(cells: list[str]) -> bool:
    return any(cells) and not any(math.isnan(_parse_number(cell)) for cell in cells if cell)


def _parse_number(cell: str) -> float:
    """NaN for other text. Papers use the minus sign, and some spreadsheets a decimal comma."""
    try:
        return float(cell.replace("\u2212", "-").replace(",", "."))
    except ValueError:
        return math.nan

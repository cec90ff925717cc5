"""Telling the files that hold samples from the logs, summaries and sheets around them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from statistics import median

from microsql.errors import DataError
from microsql.formats import names
from microsql.formats.layout.measures import MEASURE
from microsql.formats.text.files import name_errors, open_decompressed, strip_compression

Layout = tuple[str, ...]

NO_TABLE = re.compile(
    r"(?i).*\.(json|ya?ml|log|logs|parcel|md|html?|pdf|png|svg|[bs]am|cram|bai|f(ast)?[qa]|h5|bin"
    r"|bw|gtf|sh|r|py|md5|summary)|(readme|manifest|md5).*"
)
# Where a program counts both genes and transcripts.
OF_GENES = re.compile(r"(?i)(^|[._]|per)genes?\.")
START_BYTES = 8192


def detect_layout(path: Path) -> Layout:
    """The first line that is no comment, with the headings that say what a column holds."""
    start = b""
    with suppress(DataError), name_errors(path), open_decompressed(path) as file:
        start = file.read(START_BYTES)
    lines = start.decode("ascii", "ignore").replace("\0", "").splitlines()
    first = next((line for line in lines if line.strip() and line[0] != "#"), "")
    return tuple(_classify_file(cell.strip('" ')) for cell in re.split(r"[\t,; ]", first)[:20])


def _classify_file(cell: str) -> str:
    if re.fullmatch(r"[\d.eE+-]+", cell):
        return "number"
    is_known = cell in MEASURE or cell in names.FEATURE_METADATA or names.is_heading(cell)
    return cell if is_known or cell.startswith("<") else "text"


def group_by_layout(layouts: dict[Path, Layout]) -> list[list[Path]]:
    """Sets of files that look alike, the likeliest to be the samples first."""
    sets = defaultdict(list)
    for path, cells in layouts.items():
        if not NO_TABLE.fullmatch(strip_compression(path).name):
            # Tables of several samples are alike whatever their number.
            signature = tuple(cell for cell, _ in groupby(cells))
            sets[bool(OF_GENES.search(path.name)), signature].append(path)
    max_count = max(map(len, sets.values()), default=0)
    scores = {
        key: (len(files) > max_count / 2, key[0], median(file.stat().st_size for file in files))
        for key, files in sets.items()
    }
    return [sets[key] for key in sorted(scores, key=scores.__getitem__, reverse=True)]


def find_similarly_named(others: Sequence[Path], chosen: Sequence[Path]) -> list[Path]:
    """Files that should hold a sample, as their names show. They may be empty or damaged."""
    stems = {names.get_stem(file.name) for file in chosen}
    ending = names.find_common_suffix(strip_compression(file).name for file in chosen)
    is_distinctive = len(chosen) > 1 and len(re.findall(r"[._-]", ending)) > 1 and len(stems) > 1
    return [
        file
        for file in others
        if names.get_stem(file.name) in stems
        or (is_distinctive and strip_compression(file).name.endswith(ending))
        or (
            file.suffix == chosen[0].suffix
            and file.parent == chosen[0].parent
            and not file.stat().st_size
        )
    ]

"""Instrument exports whose table has to be cut out first: qPCR sections and Olink's wide layout."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, dropwhile, islice, takewhile

from microsql.data.column_roles import NamePattern, normalize_name
from microsql.errors import DataError
from microsql.formats.matrix import Hints
from microsql.formats.text.lines import MAX_PREAMBLE_LINES
from microsql.formats.text.records import SEPARATOR, Line, split_cells

QPCR_SECTION = NamePattern(
    r"results?|samplesetup|(amplification|raw|multicomponent)data|melt\w+|reagentinformation"
)
QPCR_SETTING = NamePattern(r"analysistype.*|endogenouscontrol.*|rqminmax.*|referencesample.*")
SECTION_HEADING = re.compile(r"\s*\[([^\]]+)\]\s*$")
OLINK_NON_SAMPLE = NamePattern(
    r"|panel(version)?|assay(warning)?|uniprot(id)?|olinkid|(max|plate)?lod|[lu]loq|unit"
    r"|missingdatafreq|normali[sz]ation"
)


def extract_table(records: Iterable[Line], hints: Hints) -> tuple[Iterator[Line], Hints]:
    """The records of the plain table in an export, and what is known of it. Others pass through."""
    records = iter(records)
    head = list(islice(records, MAX_PREAMBLE_LINES))
    rows = {normalize_name(_get_first_cell(line)): line for line in reversed(head)}
    if {"assay", "olinkid"} <= rows.keys():
        return _extract_olink_table(rows["assay"], rows["olinkid"], chain(head, records), hints)
    last_cells = {normalize_name(text[-100:].rpartition(SEPARATOR)[2]) for _, text in head}
    if {"assay", "olinkid"} <= last_cells:
        raise DataError(
            "This Olink export has its row labels (Assay, OlinkID) and sample ids in the last "
            "column. Move that column to the front."
        )
    if any(_get_section(line) in QPCR_SECTION for line in head):
        return _iter_qpcr_results(chain(head, records)), hints
    return chain(head, records), hints


def _get_first_cell(line: Line) -> str:
    return line[1][:100].partition(SEPARATOR)[0]


def _get_section(line: Line) -> str:
    heading = line[1][0] == "[" and SECTION_HEADING.match(_get_first_cell(line))
    return heading[1].lower() if heading else ""


def _iter_qpcr_results(records: Iterator[Line]) -> Iterator[Line]:
    records = dropwhile(lambda line: _get_section(line) not in ("result", "results"), records)
    if not next(records, None):
        raise DataError("This qPCR export has no [Results] section. Export it with the results.")
    for line in takewhile(lambda line: not _get_section(line), records):
        if _get_first_cell(line) not in QPCR_SETTING:
            yield line


def _extract_olink_table(
    assays: Line, olink_ids: Line, records: Iterator[Line], hints: Hints
) -> tuple[Iterator[Line], Hints]:
    """Only assays have an OlinkID. The other columns, such as QC deviations, are annotations."""
    header, ids = ["SampleID", *split_cells(assays[1])[1:]], split_cells(olink_ids[1])
    features = [name for name, olink_id in zip(header[1:], ids[1:], strict=False) if olink_id]
    annotations = [*hints.annotations, *filter(None, set(header[1:]) - set(features))]
    below = dropwhile(lambda line: line[0] <= assays[0], records)
    body = (line for line in below if _get_first_cell(line) not in OLINK_NON_SAMPLE)
    hints = replace(hints, samples_in="rows", annotations=annotations, default_measure="NPX")
    return chain([(assays[0], SEPARATOR.join(header))], body), hints

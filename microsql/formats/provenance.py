"""Where a data set was published, as far as its files say."""

import re
from collections.abc import Iterable
from dataclasses import replace

from microsql.data.dataset import Dataset
from microsql.formats.matrix import Sheet

ACCESSION = re.compile(r"(?<![a-z])(G(SE|DS)\d+|E-[A-Z]{4}-\d+)", re.IGNORECASE)
PLATFORM_COLUMNS = ("platform_id", "platform", "instrument_model")
MAX_PLATFORM_COUNT = 5


def add_provenance(dataset: Dataset, sheets: Iterable[Sheet | None]) -> Dataset:
    """What a file declares comes before what its name or its annotations suggest."""
    given = [sheet for sheet in sheets if sheet]
    named = ACCESSION.search(dataset.source or "")
    columns = {key.lower(): cells for key, cells in dataset.sample_annotations.items()}
    listed = (sorted(set(filter(None, columns.get(key, ())))) for key in PLATFORM_COLUMNS)
    platforms = ", ".join(n for names in listed if len(names) <= MAX_PLATFORM_COUNT for n in names)
    accessions = (*(sheet.accession for sheet in given), named and named[0].upper())
    platform = next(filter(None, (*(sheet.platform for sheet in given), platforms)), None)
    return replace(dataset, accession=next(filter(None, accessions), None), platform=platform)

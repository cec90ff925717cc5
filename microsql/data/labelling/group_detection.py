"""Columns and ids whose names say that they hold the patient or the batch."""

import re

from microsql.data import column_roles as roles
from microsql.data.column_profile import Texts, is_categorical
from microsql.data.dataset import Dataset
from microsql.data.labelling.assignment import extract

# Tumour and normal tissue of one patient are often 12A and 12B.
PATIENT_WITH_LETTER = r"^(.*\d)[ _-]?[a-z]$|.+"
BARCODES = {
    r"TCGA[-._]\w\w[-._][A-Z0-9]{4}": "the patient in each TCGA barcode",
    r"TARGET[-._]\d\d[-._][A-Z0-9]{6}": "the patient in each TARGET barcode",
    r"GTEX[-._][A-Z0-9]{3,6}": "the donor in each GTEx id",
}
GROUP_PATTERN_WORDS = {PATIENT_WITH_LETTER: "{!r}, without its last letter", **BARCODES}
MIN_GROUP_COUNT = 5
MAX_SUFFIX_COUNT = 4


def detect_group_column(
    dataset: Dataset, label: str | None = None
) -> tuple[str | None, str | None]:
    """The column and pattern that show a patient with several samples, which must stay together."""
    columns = [
        name
        for name, cells in dataset.sample_annotations.items()
        if name != label and cells != dataset.labels
    ]
    # A pattern leaves the few ids that it does not match alone.
    barcodes = [
        (3, "sample", pattern)
        for pattern in BARCODES
        if sum(bool(re.search(pattern, sample, re.IGNORECASE)) for sample in dataset.samples) > 3
    ]
    sure = [
        (3, name, pattern)
        for name in columns
        for pattern in (None, PATIENT_WITH_LETTER)
        if name in roles.PATIENT
        and (not pattern or _has_tissue_suffixes(dataset.sample_annotations[name]))
    ]
    likely = [(MIN_GROUP_COUNT, n, None) for n in columns if roles.get_role(n) == "patient"]
    for min_count, name, pattern in (*sure, *barcodes, *likely):
        filled = list(filter(None, extract(dataset, name, pattern)))
        if min_count <= len(set(filled)) < len(filled):
            return name, pattern
    return None, None


def _has_tissue_suffixes(cells: Texts) -> bool:
    """Whether a few last letters mark tissues. In a barcode or a random code they are the id."""
    ids = [cell.upper() for cell in cells if cell]
    is_barcode = any(re.search(pattern, name) for pattern in BARCODES for name in ids[:10])
    return (
        not is_barcode and len({name[-1] for name in ids if name[-1].isalpha()}) <= MAX_SUFFIX_COUNT
    )


def detect_batch_column(dataset: Dataset, label: str | None) -> str | None:
    """A column that is called the batch, or else the plate, and whose values repeat."""
    found = [
        (match[1], len(name), name)
        for name, cells in dataset.sample_annotations.items()
        if (match := roles.BATCH.search(roles.split_words(name))) and name != label
        if is_categorical(cells)
    ]
    return min(found)[-1] if found else None

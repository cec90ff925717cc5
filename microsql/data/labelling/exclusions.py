"""Samples whose recorded outcome is not used: normal tissue, and missing-value codes."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from microsql.arrays import Bools
from microsql.data.clinical import EXCLUSION, read_numbers
from microsql.data.column_profile import find_missing_codes
from microsql.data.column_roles import TISSUE_TYPE
from microsql.data.dataset import Dataset
from microsql.words import format_examples, split_list

# The patient and the sample type, of which 01 to 09 are tumours and 10 to 19 normal tissue.
BARCODE = re.compile(r"(?i)(?:TCGA|TARGET)[-._](\w\w[-._][A-Z0-9]{4,6})[-._]([01])\d")
NORMAL = re.compile(r"(?i)normal|adjacent|non.?(tumou?r|cancer)|healthy")
TUMOUR = re.compile(r"(?i)tumou?r|cancer|carcinoma|metasta")


def exclude_samples(dataset: Dataset, notes: list[str]) -> Dataset:
    """After an outcome was set: records the reasons in the annotation EXCLUSION."""
    reasons = np.full(len(dataset.samples), None, object)
    annotations, follow_up = dataset.sample_annotations, dataset.follow_up
    columns = [dataset.target] if dataset.target else []
    if follow_up and not follow_up.start:
        columns = split_list(follow_up.time, annotations)
    for name in columns:
        numbers = read_numbers(name, annotations[name])
        codes = [code for code in find_missing_codes(numbers) if code > 0 or dataset.target]
        reasons[np.isin(numbers, codes)] = f"a missing-value code in {name!r}"
    reasons[_find_normal_tissue(dataset)] = "normal tissue with the outcome of a patient's tumour"
    for reason in sorted(set(filter(None, reasons))):
        ids = np.array(dataset.samples)[reasons == reason]
        notes.append(
            f"{len(ids):,} sample(s) get no outcome, for {reason}: {format_examples(ids)}."
        )
    if not any(reasons):
        return dataset
    labels = tuple(None if r else label for r, label in zip(reasons, dataset.labels, strict=True))
    annotations = {**annotations, EXCLUSION: tuple(reasons)}
    return replace(dataset, labels=labels, sample_annotations=annotations)


def _find_normal_tissue(dataset: Dataset) -> Bools:
    """Among tumours, unless the outcome is a property of the sample, such as its tissue."""
    barcodes = [BARCODE.search(sample) for sample in dataset.samples]
    is_normal, is_tumour = (np.array([bool(b and b[2] == d) for b in barcodes]) for d in "10")
    if not dataset.follow_up:
        patients = [barcode and barcode[1].upper() for barcode in barcodes]
        outcomes = dataset.sample_annotations[dataset.target] if dataset.target else dataset.labels
        of_tumour = {patients[row]: outcomes[row] for row in np.flatnonzero(is_tumour)}
        is_normal &= all(
            of_tumour.get(patients[row], outcomes[row]) == outcomes[row]
            and (dataset.target or outcomes[row] in of_tumour.values())
            for row in np.flatnonzero(is_normal)
            if outcomes[row]
        )
    for name, cells in dataset.sample_annotations.items():
        if dataset.follow_up and name in TISSUE_TYPE and not is_normal.any():
            is_normal, is_tumour = _search_cells(NORMAL, cells), _search_cells(TUMOUR, cells)
    return is_normal & (is_tumour & ~is_normal).any()


def _search_cells(pattern: re.Pattern[str], cells: Sequence[str | None]) -> Bools:
    return np.array([bool(pattern.search(cell or "")) for cell in cells])

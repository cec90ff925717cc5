"""The label, groups and batches that a data set shows where the user named none."""

from collections.abc import Collection
from dataclasses import replace

from microsql.data.dataset import Dataset
from microsql.data.labelling.class_detection import detect_label_column
from microsql.data.labelling.group_detection import (
    GROUP_PATTERN_WORDS,
    detect_batch_column,
    detect_group_column,
)
from microsql.data.labelling.options import Labelling


def complete_labelling(
    dataset: Dataset,
    labelling: Labelling,
    marked_label: str | None,
    ignored: Collection[str],
    shared_key: str | None,
) -> Labelling:
    """`labelling` with its defaults.

    `marked_label` is the column that the file's format marks as the class, and `ignored` are never
    the label. `shared_key` is the sheet's id column, if several samples share one of its rows.
    """
    if not labelling.has_outcome:
        candidates = {
            k: cells for k, cells in dataset.sample_annotations.items() if k not in ignored
        }
        labelling = replace(labelling, label=marked_label or detect_label_column(candidates))
    if not labelling.group and not labelling.group_pattern:
        group, pattern = detect_group_column(dataset, labelling.label)
        labelling = replace(labelling, group=group or shared_key, group_pattern=pattern)
    return replace(
        labelling, batch=labelling.batch or detect_batch_column(dataset, labelling.label)
    )


def describe_origin(column: str | None, pattern: str | None) -> str | None:
    """Where labels or groups come from, for a receipt."""
    if pattern in GROUP_PATTERN_WORDS:
        return GROUP_PATTERN_WORDS[pattern].format(column)
    if pattern:
        return f"the pattern {pattern}" + (f" in {column!r}" if column else "")
    return repr(column) if column else None

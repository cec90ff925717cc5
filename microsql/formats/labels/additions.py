"""Joining a further table, about the samples or about the genes, to a data set."""

from dataclasses import replace
from typing import Any

from microsql.data.dataset import Dataset
from microsql.data.labelling.assignment import apply_labelling
from microsql.data.labelling.class_detection import detect_label_column, suggest_label_options
from microsql.data.labelling.options import Labelling
from microsql.errors import DataError
from microsql.formats.labels.matching import JoinedSheet, join_sheet
from microsql.formats.labels.platforms import with_platform
from microsql.formats.labels.sheets import orient_sheet, read_sheet
from microsql.formats.matrix import Sheet, as_annotations, is_unknown
from microsql.words import format_examples


def annotate_dataset(
    dataset: Dataset, source: Any, symbol: str | None, notes: list[str]
) -> Dataset:
    """The ids show which of the two the table is about."""
    sheet = read_sheet(source)
    cells = {cell for column in sheet.columns.values() for cell in column}
    n_genes, n_samples = len(cells & {*dataset.features}), len(cells & {*dataset.samples})
    # Where both have numbers for ids, a sheet's ages and row numbers pass for a few genes.
    n_rows = len(next(iter(sheet.columns.values())))
    if symbol or n_genes > max(n_samples, min(n_rows, len(dataset.features)) / 2):
        return with_platform(dataset, sheet, symbol, notes)
    try:
        return _add_sheet(dataset, sheet, notes)[0]
    except DataError as sample_error:
        try:
            return with_platform(dataset, sheet, symbol, notes)
        except DataError as gene_error:
            raise DataError(f"{gene_error} {sample_error}") from None


def with_labels(
    dataset: Dataset, source: Any, labelling: Labelling, notes: list[str]
) -> tuple[Dataset, Labelling]:
    """The sheet's evident label is taken, unless the user asks for a change of another kind."""
    sheet = read_sheet(source)
    dataset, join = _add_sheet(dataset, sheet, notes, labelling)
    if labelling == Labelling(positive=labelling.positive):
        candidates = join.columns.keys() - {*sheet.descriptive, join.key}
        annotations = {k: v for k, v in dataset.sample_annotations.items() if k in candidates}
        if not (label := sheet.label or detect_label_column(annotations)):
            raise DataError(f"The sheet has no evident labels. {suggest_label_options(dataset)}")
        labelling = replace(labelling, label=label)
    join.require_agreement(labelling.label, labelling.target, labelling.group)
    return dataset, labelling


def _add_sheet(
    dataset: Dataset, sheet: Sheet, notes: list[str], labelling: Labelling | None = None
) -> tuple[Dataset, JoinedSheet]:
    """A column that the data set has already takes the sheet's values, where it gives any."""
    before, sheet = dataset.sample_annotations, orient_sheet(sheet, dataset.samples)
    join = join_sheet(sheet, dataset.samples, before, notes, labelling)
    added = dict(as_annotations(join.columns, is_unknown))
    changed = []
    for name in sorted(added.keys() & before.keys()):
        pairs = list(zip(added[name], before[name], strict=True))
        added[name] = tuple(new or old for new, old in pairs)
        changed += [name] * any(new and old and new != old for new, old in pairs)
    if changed:
        notes.append(f"The sheet's values replace those stored in {format_examples(changed)}.")
    dataset = replace(dataset, sample_annotations={**before, **added})
    if added.keys() & dataset.outcome_columns and not (labelling and labelling.has_outcome):
        horizon = (dataset.follow_up.horizon or "none") if dataset.follow_up else None
        dataset = apply_labelling(dataset, Labelling(target=dataset.target, horizon=horizon), notes)
        notes.append("The outcome was read again from the new values.")
    return dataset, join

"""From a file or an object in memory to a data set with its labels."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from microsql.data import column_roles as roles
from microsql.data.assays import ASSAY_WORDS, UNMEASURED, parse_assay_option
from microsql.data.column_profile import PLACEHOLDER
from microsql.data.dataset import Dataset
from microsql.data.labelling.assignment import apply_labelling
from microsql.data.labelling.class_detection import make_missing_label_error, require_usable_outcome
from microsql.data.labelling.defaults import complete_labelling, describe_origin
from microsql.data.labelling.options import Labelling
from microsql.errors import DataError
from microsql.formats.assay_detection import detect_assay
from microsql.formats.detect import read_matrix
from microsql.formats.labels.matching import JoinedSheet, join_sheet
from microsql.formats.labels.sheets import orient_sheet, read_sheet
from microsql.formats.matrix import Hints, Matrix, Sheet, as_annotations, is_unknown
from microsql.formats.multi_file.listing import get_source_name
from microsql.formats.provenance import add_provenance
from microsql.words import format_examples


@dataclass(frozen=True)
class Reading:
    """A data set, with the origin of its values, labels and groups, and what was set aside."""

    dataset: Dataset
    origins: Mapping[str, str | None] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @property
    def choices(self) -> list[str]:
        """The notes on what was read where an option would read something else."""
        return [note for note in self.notes if "(see --" in note]


def read_dataset(
    source: Any,
    *,
    known_features: Collection[str] = (),
    labels: Any = None,
    label: str | None = None,
    samples_in: str | None = None,
) -> Dataset:
    """Read a path or several, a polars or pandas frame, an array or an AnnData, of even one sample.

    Labels are optional: unless `label` names them or the source makes them evident, all are
    None. `known_features` are ids that the caller expects, such as a model's. They settle which
    way round a table is, and which column has its ids. `labels` is a sample sheet. Where the
    source has no ids, features are g0001, g0002, ... and samples s001, s002, ...
    """
    hints = Hints(samples_in=samples_in, known_features=known_features)
    return read(source, labels, Labelling(label=label), hints, require_labels=False).dataset


def read(
    source: Any, labels: Any, labelling: Labelling, hints: Hints, *, require_labels: bool
) -> Reading:
    sheet = None if labels is None else read_sheet(labels, hints.cls_from)
    matrix = read_matrix(source, _complete_hints(hints, sheet, labelling))
    dataset = _build_dataset(matrix, get_source_name(source), hints.assay)
    notes, metadata, join = matrix.notes, matrix.sheet, JoinedSheet({})
    if sheet:
        sheet = orient_sheet(sheet, dataset.samples)
        join = join_sheet(sheet, dataset.samples, dataset.sample_annotations, notes, labelling)
        dataset, metadata = _add_sheet(dataset, matrix, sheet, join)
    dataset = add_provenance(dataset, (matrix.sheet, sheet))
    _require_named_columns(dataset, matrix.id_headings, hints)
    ignored = metadata.descriptive | (set() if require_labels else metadata.tentative)
    shared_key = join.key if join.is_shared else None
    labelling = complete_labelling(dataset, labelling, metadata.label, ignored, shared_key)
    join.require_agreement(labelling.label, labelling.target, labelling.group)
    cells = set(filter(None, metadata.columns.get(labelling.label or "", [])))
    if placeholders := sorted(filter(PLACEHOLDER.fullmatch, cells)):
        notes.append(f"Read {format_examples(map(repr, placeholders))} as no label.")
    origin = describe_origin(labelling.label or labelling.target, labelling.label_pattern)
    label = roles.normalize_name(labelling.label or "")
    if origin and sheet and label in map(roles.normalize_name, sheet.columns):
        location = get_source_name(labels) or "the given labels"
        origin = f"{location}, by position" if sheet.by_position else f"{origin} in {location}"
    if labelling.has_follow_up:
        origin = "the follow-up"
    if require_labels and not origin:
        join.require_agreement(*(name for name in join.conflicts if name in roles.LABEL))
        raise make_missing_label_error(dataset, metadata.descriptive)
    dataset = apply_labelling(dataset, labelling, notes)
    if require_labels and origin:
        require_usable_outcome(dataset, origin, labelling.label)
    origins = {
        "read as": matrix.format,
        "labels from": origin if dataset.outcome.kind == "class" else None,
        "groups from": dataset.groups and describe_origin(labelling.group, labelling.group_pattern),
        "batches from": dataset.batches and describe_origin(labelling.batch, None),
    }
    return Reading(dataset, {key: text or None for key, text in origins.items()}, tuple(notes))


def _build_dataset(matrix: Matrix, file_name: str | None, option: str | None) -> Dataset:
    """The unlabelled data set, with the assay that `option` names or else the file shows."""
    assay = parse_assay_option(option or detect_assay(matrix, file_name or ""), matrix.values)
    matrix.sheet.descriptive.add(UNMEASURED)
    if not assay:
        matrix.sheet.columns.pop(UNMEASURED, None)
    elif not option:
        matrix.notes.append(f"Read the values as {ASSAY_WORDS[assay]} (see --assay).")
    return replace(matrix.to_dataset(), source=file_name, assay=assay)


def _complete_hints(hints: Hints, sheet: Sheet | None, labelling: Labelling) -> Hints:
    """The label and group are never measurements, and a sheet shows where the samples are."""
    follow_up = (*(labelling.time or "").split(","), (labelling.event or "").partition("=")[0])
    options = (labelling.label, labelling.target, labelling.batch, labelling.group, *follow_up)
    in_sheet = {"none", *map(roles.normalize_name, sheet.columns if sheet else ())}
    named = [name for name in options if name and roles.normalize_name(name) not in in_sheet]
    hints = replace(hints, annotations=[*hints.annotations, *named], sample_annotations=named)
    if not sheet:
        return hints
    if sheet.by_position:
        return replace(hints, n_samples=len(sheet.columns["class"]))
    cells = {cell for column in sheet.columns.values() for cell in column if cell}
    return replace(hints, known_samples=cells)


def _require_named_columns(dataset: Dataset, id_headings: list[str], hints: Hints) -> None:
    """A mistyped name would leave a covariate among the features."""
    known = (*dataset.sample_annotations, *dataset.feature_annotations, *id_headings)
    kept = {name.casefold() for name in known}
    if absent := [name for name in hints.annotations if name.strip().casefold() not in kept]:
        raise DataError(f"--annotation names {format_examples(absent)}, which the table lacks.")
    if absent := [name for name in hints.features if name not in dataset.features]:
        raise DataError(f"--feature names {format_examples(absent)}, which is not numeric.")


def _add_sheet(
    dataset: Dataset, matrix: Matrix, sheet: Sheet, join: JoinedSheet
) -> tuple[Dataset, Sheet]:
    """The sheet's columns and the file's own. The label is then sought in the sheet."""
    own = matrix.sheet.columns
    kept = {f"{key} in file" if key in join.columns else key: cells for key, cells in own.items()}
    metadata = Sheet(join.columns | kept, sheet.label, {*sheet.descriptive, *kept, join.key or ""})
    samples = join.get_sample_ids(dataset.samples) if matrix.named_by_file else dataset.samples
    annotations = as_annotations(metadata.columns, is_unknown)
    return replace(dataset, samples=tuple(samples), sample_annotations=annotations), metadata

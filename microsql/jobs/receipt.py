"""What a change to a data set did, in a form to print."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from microsql.data.assays import ASSAY_WORDS, UNMEASURED, could_be_ct
from microsql.data.clinical import read_target
from microsql.data.column_profile import NUMBER, normalize_cells, profile_column, quote_values
from microsql.data.dataset import Dataset, suggest_drop_option
from microsql.data.labelling.assignment import count_text
from microsql.data.scale import SCALE_WORDS, infer_scale
from microsql.display import notebook
from microsql.formats.layout.covariates import find_ambiguous_features
from microsql.words import format_examples

MIN_CLASS_SIZE = 3


@dataclass(frozen=True, repr=False)
class Receipt:
    """`outcome` is `added`, `replaced`, `updated` or `unchanged`."""

    dataset: str
    outcome: str
    n_samples: int
    n_features: int
    class_counts: Mapping[str, int]
    scale: str
    missing_cells: int
    details: Mapping[str, str]
    notes: tuple[str, ...]

    @property
    def _title(self) -> str:
        shape = f"{self.n_samples:,} samples x {self.n_features:,} features"
        return f"{self.dataset}: {shape} ({self.outcome})"

    def _repr_html_(self) -> str:
        notes = notebook.render_paragraphs(f"Note: {note}" for note in self.notes)
        return notebook.render_section(self._title, notebook.render_facts(self.details), notes)

    def __repr__(self) -> str:
        lines = [f"  {key:<20} {text}" for key, text in self.details.items()]
        notes = [f"  Note: {note}" for note in self.notes]
        return "\n".join([self._title, *lines, *notes])


def build_receipt(
    name: str,
    outcome: str,
    dataset: Dataset,
    origins: Mapping[str, str | None],
    notes: Sequence[str],
) -> Receipt:
    low, high = np.fmin.reduce(dataset.values), np.fmax.reduce(dataset.values)
    n_constant, n_empty = int((low == high).sum()), int(np.isnan(low).sum())
    n_unlabelled = int((~dataset.outcome.is_known).sum()) - len(dataset.censored_rows)
    details = {
        **origins,
        "classes": dataset.outcome.kind == "class" and (count_text(dataset.class_counts) or "none"),
        "positive class": len(dataset.classes) == 2 and dataset.positive,
        "target": _describe_target(dataset),
        "follow-up": _describe_follow_up(dataset),
        "unlabelled samples": n_unlabelled and f"{n_unlabelled:,}, which studies leave out",
        "groups": dataset.groups and f"{len(set(dataset.groups)):,}, which no split divides",
        "batches": dataset.batches and count_text(Counter(dataset.batches), 8),
        "features": _get_edge_features(dataset.features),
        "scale": f"{_describe_scale(dataset)}, "
        f"from {np.fmin.reduce(low):.6g} to {np.fmax.reduce(high):.6g}",
        "missing cells": _describe_missing_cells(dataset),
        "constant features": n_constant and f"{n_constant:,}",
        "empty features": n_empty and f"{n_empty:,}",
        "empty samples": format_examples((dataset.samples[row] for row in dataset.empty_rows), 20),
        "sample annotations": format_examples(dataset.sample_annotations, 12),
        "feature annotations": format_examples(dataset.feature_annotations, 12),
        "cite": dataset.citation,
    }
    return Receipt(
        dataset=name,
        outcome=outcome,
        n_samples=len(dataset.samples),
        n_features=len(dataset.features),
        class_counts=dataset.class_counts,
        scale=dataset.scale,
        missing_cells=dataset.missing_cells,
        details={key: str(text) for key, text in details.items() if text},
        notes=(*notes, *_collect_warnings(name, dataset)),
    )


def _describe_missing_cells(dataset: Dataset) -> str:
    text = f"{dataset.missing_cells:,}"
    if dataset.assay and dataset.missing_cells and not dataset.is_converted:
        text += ", taken as below the detection limit"
        text += f" unless listed in {UNMEASURED!r}" * (UNMEASURED in dataset.sample_annotations)
    return text


def _describe_scale(dataset: Dataset) -> str:
    if not dataset.assay:
        return f"looks like {SCALE_WORDS[infer_scale(dataset.values)]}"
    if dataset.is_converted:
        return f"log2 expression from {ASSAY_WORDS[dataset.assay]}"
    return ASSAY_WORDS[dataset.assay] + " (lower is more RNA)" * (dataset.scale == "ct")


def _describe_target(dataset: Dataset) -> str | None:
    if not dataset.target:
        return None
    values = read_target(dataset.target, dataset.sample_annotations)
    if not (values := values[~np.isnan(values)]).size:
        return f"{dataset.target!r}, without values"
    low, median, high = np.quantile(values, [0, 0.5, 1])
    return f"{dataset.target!r}, from {low:.6g} to {high:.6g}, median {median:.6g}"


def _describe_follow_up(dataset: Dataset) -> str | None:
    if not (follow_up := dataset.follow_up):
        return None
    time, event = follow_up.read(dataset.sample_annotations)
    cells = np.array(dataset.sample_annotations[follow_up.event])
    text = f"{follow_up.start!r} to " * bool(follow_up.start) + repr(follow_up.time)
    text += f", up to {np.fmax.reduce(time):.6g} {follow_up.unit or '(see --time-unit)'}; "
    text += f"{np.nansum(event):,.0f} events, where {follow_up.event!r} is "
    text += quote_values(map(str, cells[event == 1]))
    if censored_count := len(dataset.censored_rows):
        text += f"; {censored_count:,} censored before the horizon have no class"
        text += ", but count in prognosis"
    if unknown_count := np.isnan(time).sum():
        text += f"; {unknown_count:,} have none"
    return text


def _describe_coded_numbers(dataset: Dataset) -> str:
    """The bounds and missing-value codes among numeric annotations, and how studies read them."""
    readings = []
    for name, cells in dataset.annotations_beside_follow_up.items():
        if (profile := profile_column(cells)).kind == "number":
            for text, value in dict(
                zip(normalize_cells(cells), profile.values, strict=True)
            ).items():
                if text and np.isnan(value):
                    readings.append(f"{text} in {name!r} as missing")
                elif text and not NUMBER.fullmatch(text) and re.search("[<>+]|old|over", text):
                    readings.append(f"{text} in {name!r} as {value:g}")
    return format_examples(readings, 8)


def _get_edge_features(features: Sequence[str]) -> str:
    """A covariate that was read as a feature most often stands first or last."""
    return format_examples(
        [*features[:4], "...", *features[-3:]] if len(features) > 8 else features, 8
    )


def _collect_warnings(name: str, dataset: Dataset) -> list[str]:
    warnings = []
    if coded := _describe_coded_numbers(dataset):
        warnings.append(f"Studies read {coded}.")
    if not dataset.assay and could_be_ct(dataset.values):
        warnings.append(
            "The values have the range of Ct, but are taken to rise with expression. For qPCR, "
            "use `relabel --assay ct`; for proteomics, `relabel --assay protein`."
        )
    if dataset.empty_rows:
        warnings.append("The empty samples have no value, or only zeros. Studies leave them out.")
    if small := {k: n for k, n in dataset.class_counts.items() if n < MIN_CLASS_SIZE}:
        warnings.append(
            f"Too small to study: {count_text(small)}. {suggest_drop_option(name, small)}"
        )
    if copies := _find_label_copies(dataset):
        warnings.append(
            f"These features are constant within each class: {format_examples(copies)}. If one is "
            "the label in numbers, ingest again with --annotation NAME --replace."
        )
    if outliers := find_ambiguous_features(dataset.features):
        warnings.append(
            f"These features are named unlike the others: {format_examples(outliers, 6)}. If one "
            "is a covariate, ingest again with --annotation NAME --replace."
        )
    return warnings


def _find_label_copies(dataset: Dataset) -> list[str]:
    rows = np.flatnonzero(dataset.codes >= 0)
    if len(dataset.classes) < 2 or len(rows) < 10:
        return []
    firsts = rows[np.unique(dataset.codes[rows], return_index=True)[1]]
    levels = np.sort(dataset.values[firsts], axis=0)
    columns = np.flatnonzero(np.all(np.diff(levels, axis=0) > 0, axis=0))
    for row in rows:
        first = firsts[dataset.codes[row]]
        columns = columns[dataset.values[row, columns] == dataset.values[first, columns]]
    return [dataset.features[column] for column in columns]

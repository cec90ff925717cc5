"""Which annotation holds the classes, and advice where none does."""

import re
import shlex
from collections import Counter
from collections.abc import Collection, Mapping

import numpy as np

from microsql.data import column_roles as roles
from microsql.data.column_profile import (
    MAX_NUMERIC_LEVEL_COUNT,
    Texts,
    is_categorical,
    profile_column,
)
from microsql.data.dataset import Dataset
from microsql.data.labelling.assignment import count_text, normalize_spellings
from microsql.data.labelling.follow_up import require_events
from microsql.errors import AmbiguousError, DataError
from microsql.words import format_examples


def describe_classes(columns: Mapping[str, Texts]) -> str:
    """A line for each column that could be the label, with its class counts."""
    lines = [
        f"\n  {name}: {count_text(Counter(filter(None, normalize_spellings(cells, []))), 6)}"
        for name, cells in columns.items()
        if is_categorical(cells)
    ]
    return "".join(lines[:40])


def detect_label_column(columns: Mapping[str, Texts]) -> str | None:
    """The column that is called the class, else the only one that could be it."""
    candidates = [name for name, cells in columns.items() if is_categorical(cells)]
    named = [name for name in candidates if name in roles.LABEL]
    likely = [n for n in candidates if n not in roles.NUISANCE and n not in roles.PATIENT]
    # A new cohort may be too small for its classes to repeat.
    unrepeated = [name for name in columns if name in roles.LABEL and len(columns[name]) < 4]
    chosen = named or likely or unrepeated
    return chosen[0] if len(chosen) == 1 else None


def require_usable_outcome(dataset: Dataset, origin: str, label: str | None) -> None:
    """Refuse an outcome that no study could use. `label` is the column of the classes."""
    if dataset.follow_up:
        require_events(dataset.follow_up, dataset.sample_annotations)
    if dataset.target and len(np.unique(dataset.outcome.levels[dataset.outcome.is_known])) < 3:
        raise DataError(
            f"The target {dataset.target!r} has fewer than three different values. For classes, "
            f"use --label {shlex.quote(dataset.target)}."
        )
    if dataset.outcome.kind != "class":
        return
    n_classes, n_labelled = len(dataset.classes), sum(dataset.class_counts.values())
    if n_classes < 2:
        found = f"only one class, {count_text(dataset.class_counts)}" if n_classes else "no class"
        raise DataError(f"The labels from {origin} have {found}. {suggest_label_options(dataset)}")
    is_unique = n_classes > max(3, 0.75 * n_labelled)
    is_number = label and profile_column(dataset.labels).kind in ("number", "order")
    is_sparse = n_classes > MAX_NUMERIC_LEVEL_COUNT and min(dataset.class_counts.values()) < 2
    if is_number and (is_unique or is_sparse):
        raise DataError(
            f"The labels from {origin} are {n_classes} different numbers for {n_labelled} samples, "
            f"so they are not classes. To predict the number, use "
            f"--target {shlex.quote(label or '')}."
        )
    if is_unique:
        raise DataError(
            f"The labels from {origin} have {n_classes} different values for {n_labelled} samples "
            f"({format_examples(dataset.classes, 3)}), so they are not classes. "
            f"{suggest_label_options(dataset)}"
        )


def make_missing_label_error(dataset: Dataset, descriptive: Collection[str]) -> AmbiguousError:
    columns = dataset.sample_annotations.items()
    candidates = [k for k, cells in columns if k not in descriptive and is_categorical(cells)]
    return AmbiguousError(
        f"{dataset.source or 'The data'} has no evident labels. "
        f"{suggest_label_options(dataset, descriptive)}",
        "label",
        sorted(candidates, key=lambda name: name in roles.NUISANCE or name in roles.PATIENT),
    )


def suggest_label_options(dataset: Dataset, descriptive: Collection[str] = ()) -> str:
    annotations = dataset.sample_annotations
    listed = describe_classes({k: v for k, v in annotations.items() if k not in descriptive})
    if listed:
        return f"Choose the label with --label, from:{listed}"
    kind = "titles" if "title" in annotations else "ids"
    texts = annotations.get("title", dataset.samples)
    pattern = "|".join(_find_partitioning_words(texts))
    return (
        "No annotation divides the samples into two or more classes. Give a sample sheet or CLS "
        f"file with --labels, or take the class from the sample {kind} "
        f"({format_examples(texts, 4)}) with --label-pattern "
        + (f"'{pattern}'." if pattern else "and a regular expression such as 'control|treated'.")
    )


def _find_partitioning_words(texts: Texts) -> list[str]:
    """Words of which each text has just one, the commonest first."""
    words = [dict.fromkeys(re.findall(r"[^\W\d_]{2,}", (text or "").lower())) for text in texts]
    chosen: list[str] = []
    for word, n in Counter(word for found in words for word in found).most_common():
        if 1 < n < len(texts) and sum(word in found for found in words) == n:
            chosen.append(word)
            words = [found for found in words if word not in found]
    return [] if words else chosen

"""The outcomes of several data sets, expressed in the same columns and codes."""

from collections.abc import Mapping
from dataclasses import replace
from math import isnan
from typing import Any

from microsql.data.clinical import read_target
from microsql.data.dataset import Dataset
from microsql.data.time_units import align_follow_up
from microsql.errors import DataError


def unify_outcomes(datasets: Mapping[str, Dataset]) -> dict[str, Dataset]:
    """Give all data sets the same `target` and `follow_up`, so that their rows can be stacked.

    A data set without any outcome gets empty cells. Where some classes come from follow-up and
    others do not, the follow-up stays as plain annotations.
    """
    require_one_outcome_kind(datasets)
    datasets = align_follow_up(datasets)
    parts = datasets.values()
    if targets := list(dict.fromkeys(part.target for part in parts if part.target)):
        return {name: _rename_target(part, " / ".join(targets)) for name, part in datasets.items()}
    follow_up = next((part.follow_up for part in parts if part.follow_up), None)
    if any(part.classes and not part.follow_up for part in parts):
        follow_up = None
    return {name: _set_outcome(part, follow_up=follow_up) for name, part in datasets.items()}


def require_one_outcome_kind(datasets: Mapping[str, Dataset]) -> None:
    """Raise a `DataError` unless all data sets that have an outcome have one of the same kind."""
    kinds = {
        name: part.outcome.kind
        for name, part in datasets.items()
        if part.target or part.follow_up or part.classes
    }
    if len(set(kinds.values())) > 1:
        found = ", ".join(f"{name} has a {kind} outcome" for name, kind in kinds.items())
        raise DataError(
            f"Data sets with different kinds of outcome cannot be combined: {found}. Give them "
            "the same kind with `microsql relabel`."
        )


def _rename_target(dataset: Dataset, target: str) -> Dataset:
    if dataset.target in (None, target):
        return _set_outcome(dataset, target=target)
    values = read_target(dataset.target, dataset.sample_annotations)
    cells = tuple(None if isnan(value) else f"{value:.15g}" for value in values)
    annotations = {**dataset.annotations_beside_follow_up, target: cells}
    return replace(dataset, sample_annotations=annotations, target=target)


def _set_outcome(dataset: Dataset, **role: Any) -> Dataset:
    changed = replace(dataset, **role)
    if dataset.target or dataset.follow_up:
        return changed
    empty = dict.fromkeys(changed.outcome_columns, (None,) * len(dataset.samples))
    return replace(changed, sample_annotations={**dataset.sample_annotations, **empty})

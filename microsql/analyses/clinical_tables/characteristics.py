"""The sample annotations that describe the patients, and their distribution by outcome."""

from collections.abc import Iterator
from itertools import islice, product
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from microsql.arrays import Bools, Floats
from microsql.data.assays import UNMEASURED
from microsql.data.clinical import EXCLUSION
from microsql.data.column_profile import Texts, normalize_cells, profile_column
from microsql.data.column_roles import get_role, restates_outcome
from microsql.data.dataset import Dataset
from microsql.outcomes.continuous import ContinuousOutcome
from microsql.outcomes.survival import get_survival

MAX_CHARACTERISTIC_COUNT = 30
MAX_LEVEL_COUNT = 20
MAX_CODE_COUNT = 5
"""A number with so few values, such as a grade, is described as a category."""
ROLE_ORDER = ("clinical", "technical", None)
"""Annotations with other roles hold ids or follow-up."""


class Characteristic(NamedTuple):
    name: str
    values: Floats
    """(n,): numbers, or indices into `levels`. NaN marks a missing value."""
    levels: tuple[str, ...] = ()


def read_covariates(dataset: Dataset) -> list[Characteristic]:
    """The data set's covariates, with each level as the annotation spells it."""
    annotations = dataset.sample_annotations
    return [
        Characteristic(
            one.name,
            one.read(annotations[one.name]),
            _restore_case(one.levels, annotations[one.name]),
        )
        for one in dataset.covariates
    ]


def list_characteristics(dataset: Dataset) -> list[Characteristic]:
    """The covariates, and then other annotations that are numbers or categories but no ids."""
    covariates = read_covariates(dataset)
    others = islice(_find_annotations(dataset), max(MAX_CHARACTERISTIC_COUNT - len(covariates), 0))
    return [_convert_codes(one) for one in (*covariates, *others)]


def _find_annotations(dataset: Dataset) -> Iterator[Characteristic]:
    skipped = {EXCLUSION, UNMEASURED, *(one.name for one in dataset.covariates)}
    annotations = dataset.annotations_beside_follow_up
    columns = {
        name: cells
        for role in ROLE_ORDER
        for name, cells in annotations.items()
        if name not in skipped and get_role(name) == role and not restates_outcome(name)
    }
    # Cohorts and batches are usually annotations too, but need not be.
    listed = list(annotations.values())
    for name, roles in {"cohort": dataset.cohorts, "batch": dataset.batches}.items():
        if roles and not any(_is_same_partition(roles, cells) for cells in listed):
            columns.setdefault(name, roles)
            listed.append(roles)
    for name, cells in columns.items():
        if cells == dataset.labels or _has_patient_ids(dataset, cells):
            continue
        profile = profile_column(cells)
        if profile.kind in ("number", "category") and len(profile.levels) <= MAX_LEVEL_COUNT:
            yield Characteristic(name, profile.values, _restore_case(profile.levels, cells))


def _has_patient_ids(dataset: Dataset, cells: Texts) -> bool:
    """Whether the cells repeat as the groups do, or are among the ids of groups or samples."""
    groups = dataset.groups or ()
    if len(set(groups)) < len(groups) and _is_same_partition(groups, cells):
        return True
    texts = {cell for cell in cells if cell and not cell.isdigit()}
    return 2 * len(texts & {*groups, *dataset.samples}) > len(texts)


def _is_same_partition(first: Texts, second: Texts) -> bool:
    return len(set(first)) == len(set(second)) == len(set(zip(first, second, strict=True)))


def _restore_case(levels: tuple[str, ...], cells: Texts) -> tuple[str, ...]:
    spellings = dict(zip(normalize_cells(cells), cells, strict=True))
    return tuple((spellings.get(level) or level).strip() for level in levels)


def _convert_codes(characteristic: Characteristic) -> Characteristic:
    name, values, levels = characteristic
    codes = np.unique(values[~np.isnan(values)])
    if levels or len(codes) > MAX_CODE_COUNT:
        return characteristic
    indices = np.where(np.isnan(values), np.nan, codes.searchsorted(values))
    return Characteristic(name, indices, tuple(f"{code:g}" for code in codes))


def tabulate_baseline(dataset: Dataset, characteristics: list[Characteristic]) -> pl.DataFrame:
    """The rows of `baseline_characteristics`, for all samples and by outcome and cohort."""
    outcomes, groups = _describe_outcome(dataset)
    strata = product(_split(dataset.cohorts or (), len(groups)), _split(groups, len(groups)))
    rows = []
    for (cohort, in_cohort), (group, in_group) in strata:
        if not (is_member := in_cohort & in_group).any():
            continue
        summaries = (
            {"characteristic": name, **summary}
            for name, values, levels in (*characteristics, *outcomes)
            for summary in _summarize(values[is_member], levels)
        )
        key = {"cohort": cohort, "outcome_group": group, "n_samples": int(is_member.sum())}
        rows += [key | row | {"position": index} for index, row in enumerate(summaries, 1)]
    return pl.DataFrame(rows, infer_schema_length=None)


def _describe_outcome(dataset: Dataset) -> tuple[list[Characteristic], list[str]]:
    """The outcome as characteristics, and each sample's outcome group."""
    outcome, described = dataset.outcome, []
    if isinstance(outcome, ContinuousOutcome):
        is_high = outcome.values > np.median(outcome.values)
        groups = np.where(is_high, "above median", "at or below median").tolist()
        return [Characteristic(str(dataset.target), outcome.values)], groups
    if dataset.follow_up:
        unit = f" ({dataset.follow_up.unit})" * bool(dataset.follow_up.unit)
        described.append(Characteristic(f"follow-up time{unit}", get_survival(outcome).time))
    levels = dataset.classes or ("censored", "event")
    codes = dataset.codes if dataset.classes else get_survival(outcome).event.astype(int)
    described.append(Characteristic("outcome", codes.astype(float), levels))
    return described, [levels[code] for code in codes]


def _split(names: Texts, sample_count: int) -> list[tuple[str | None, Bools]]:
    """All samples, under None, and then those of each name."""
    cells = np.array(names, object)
    subsets = [(name, cells == name) for name in sorted(filter(None, set(names)))]
    return [(None, np.ones(sample_count, bool)), *subsets]


def _summarize(values: Floats, levels: tuple[str, ...]) -> list[dict[str, Any]]:
    known = values[~np.isnan(values)]
    row: dict[str, Any] = {"n_missing": len(values) - len(known)}
    if levels:
        counts = np.bincount(known.astype(int), minlength=len(levels)).tolist()
        return [row | {"level": a, "n_with_level": b} for a, b in zip(levels, counts, strict=True)]
    if len(known):
        quartiles = np.quantile(known, [0.25, 0.5, 0.75]).tolist()
        row |= zip(("lower_quartile", "median", "upper_quartile"), quartiles, strict=True)
        row |= {"mean": known.mean(), "sd": known.std(ddof=1) if len(known) > 1 else None}
    return [row]

"""Resolving --time, --event and --horizon against the columns of a clinical sheet."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import compress
from math import isfinite

import numpy as np

from microsql.arrays import Floats
from microsql.data import clinical, column_roles
from microsql.data.clinical import DAYS_PER_UNIT, FollowUp, infer_time_unit
from microsql.data.column_profile import Texts, normalize_cells, profile_column, quote_values
from microsql.data.labelling.options import Labelling, find_name
from microsql.errors import DataError, SettingError, make_unknown_name_error
from microsql.words import format_examples, split_list

Annotations = Mapping[str, Texts]

YES_OR_NO = re.compile(r"[01]([.,]0+)?(e\+?0+)?|t(rue)?|f(alse)?|y(es)?|no?")
MAX_INVALID_PROPORTION = 0.1
# Missing times follow the status if their proportions differ by this much, at this level.
MAX_MISSING_DIFFERENCE, MISSING_TEST_LEVEL = 0.1, 0.01


def resolve_follow_up(
    stored: FollowUp | None, options: Labelling, annotations: Annotations
) -> FollowUp:
    """What `options` omits stays as `stored`, but --time with --event starts a new follow-up."""
    if not stored or (options.time and options.event):
        if not options.time or not options.event:
            raise SettingError("Follow-up needs both --time and --event.")
        stored = FollowUp("", "", None)
    follow_up = _resolve_event(stored, options.event, annotations) if options.event else stored
    if options.time:
        names = [find_name("column", n, annotations) for n in split_list(options.time, annotations)]
        follow_up = _resolve_times(follow_up, names, annotations)
    if options.time_unit:
        if options.time_unit not in DAYS_PER_UNIT:
            raise make_unknown_name_error("time unit", options.time_unit, DAYS_PER_UNIT)
        follow_up = replace(follow_up, unit=options.time_unit)
    if options.horizon is not None:
        follow_up = replace(follow_up, horizon=_parse_horizon(options.horizon))
    return follow_up


def _resolve_event(follow_up: FollowUp, option: str, annotations: Annotations) -> FollowUp:
    """`option` is COLUMN or COLUMN=VALUE,VALUE."""
    name, _, listed = (option, "", "") if option in annotations else option.partition("=")
    name = find_name("column", name, annotations)
    present = set(filter(None, normalize_cells(annotations[name])))
    values = list(filter(None, split_list(listed, set(filter(None, annotations[name])))))
    if absent := set(filter(None, normalize_cells(values))) - present:
        raise DataError(f"{name!r} has no {quote_values(absent)}, only {quote_values(present)}.")
    words = column_roles.split_words(name)
    if not values and all(map(YES_OR_NO.fullmatch, present)):
        if column_roles.EVENT_AMBIGUITY.search(words):
            raise DataError(
                f"In a column called {name!r}, either of {quote_values(present)} could mean an "
                f"event. {clinical.suggest_event_values(name)}"
            )
        if column_roles.EVENT_ABSENCE.search(words):
            values = sorted(filter(clinical.NO_EVENT.fullmatch, present)) or ["0"]
    return replace(follow_up, event=name, event_values=tuple(values))


def _resolve_times(follow_up: FollowUp, names: list[str], annotations: Annotations) -> FollowUp:
    """Of dates, the earliest column is the start. The event's column is put first."""
    start, units = None, set(filter(None, map(infer_time_unit, names)))
    if any(profile_column(annotations[name]).kind == "date" for name in names):
        if len(names) < 2:
            raise DataError(f"{names[0]!r} holds dates. Name two columns: --time START,END.")
        days = clinical.read_dates({name: annotations[name] for name in names})
        start, units = names[(days == np.fmin.reduce(days)).sum(axis=1).argmax()], {"days"}
        names = [name for name in names if name != start]
    if len(units) > 1:
        raise DataError(f"The columns {quote_values(names)} have different units of time.")
    sign = np.nan_to_num(2 * follow_up.read_events(annotations) - 1)
    has_time = {name: list(map(bool, normalize_cells(annotations[name]))) for name in names}
    names = sorted(names, key=lambda name: (-(sign @ has_time[name]), "death" not in name.lower()))
    return replace(follow_up, time=",".join(names), unit=min(units, default=None), start=start)


def _parse_horizon(horizon: float | str) -> float | None:
    if horizon == "none":
        return None
    try:
        if isfinite(value := float(horizon)) and value > 0:
            return value
    except (TypeError, ValueError):
        pass
    raise SettingError(f"The horizon must be a time above 0, or `none`, not {horizon!r}.")


def complete_follow_up(follow_up: FollowUp, annotations: Annotations, notes: list[str]) -> FollowUp:
    """Join the other half of a time that is split by status, or refuse the biased remainder."""
    used, bias = (
        split_list(follow_up.time, annotations),
        _describe_missing_times(follow_up, annotations),
    )
    halves = [
        name
        for name, cells in annotations.items()
        if column_roles.END_OF_FOLLOW_UP.search(column_roles.split_words(name))
        and name != follow_up.event
        and infer_time_unit(name) == infer_time_unit(used[0])
        and any(cells)
        and (profile_column(cells).kind == "date") == bool(follow_up.start)
    ]
    others = [name for name in halves if name not in used]
    if others and (bias or (len(used) == 1 and used[0] in halves)):
        with suppress(DataError):
            names = [*filter(None, [follow_up.start]), *used, *others]
            joined = replace(_resolve_times(follow_up, names, annotations), unit=follow_up.unit)
            of_event = normalize_cells(annotations[split_list(joined.time, annotations)[0]])
            is_split = not any(compress(of_event, joined.read_events(annotations) == 0))
            if (bias or is_split) and not _describe_missing_times(joined, annotations):
                notes.append(f"The sheet splits the time by status, so --time is {joined.time!r}.")
                return joined
    if not bias:
        return follow_up
    raise DataError(
        f"{bias} As the missing times follow the event status, the remaining samples would be "
        "biased. Name the column with the other times too, as in --time A,B."
    )


def _describe_missing_times(follow_up: FollowUp, annotations: Annotations) -> str | None:
    """A sentence if the proportion of missing times differs by event status (Fisher's test)."""
    event = follow_up.read_events(annotations)
    is_missing = np.isnan(follow_up.read_times(annotations, event))
    table = np.array([np.bincount(is_missing[event == status], minlength=2) for status in (1, 0)])
    proportions = table[:, 1] / np.maximum(table.sum(axis=1), 1)
    if not table.sum(axis=1).all() or np.ptp(proportions) <= MAX_MISSING_DIFFERENCE:
        return None
    if np.ptp(proportions) < 1:
        from scipy.stats import fisher_exact

        if fisher_exact(table).pvalue > MISSING_TEST_LEVEL:
            return None
    return (
        f"{follow_up.time!r} has no time for {table[0, 1]:,} of {table[0].sum():,} samples with an "
        f"event, and {table[1, 1]:,} of {table[1].sum():,} without."
    )


def check_follow_up(
    follow_up: FollowUp, annotations: Annotations, samples: Sequence[str], notes: list[str]
) -> None:
    """Name the samples with invalid times, and refuse a follow-up that has many."""
    recorded = follow_up.read_times(annotations, follow_up.read_events(annotations))
    if invalid := np.array(samples)[(recorded < 0) | np.isinf(recorded)].tolist():
        problem = f"{len(invalid):,} sample(s) have a negative or infinite time"
        problem += f" in {follow_up.time!r}: {format_examples(invalid, 20)}."
        if len(invalid) > max(3, MAX_INVALID_PROPORTION * len(samples)):
            raise DataError(f"{problem} Correct them, or leave them empty.")
        notes.append(f"{problem} They are left without follow-up.")


def require_events(follow_up: FollowUp, annotations: Annotations) -> None:
    """Refuse a follow-up that no study could use. Samples for `predict` need no event."""
    times, events = follow_up.read(annotations)
    if not (times := times[events == 1]).size:
        raise DataError(f"No sample has both a time in {follow_up.time!r} and an event.")
    labels = follow_up.labels(annotations)
    if follow_up.horizon and (absent := [name for name in follow_up.classes if name not in labels]):
        raise DataError(
            f"No sample would be in the class {absent[0]!r}. Choose another --horizon, in the "
            f"units of the times. In {follow_up.time!r} the events come from {times.min():g} to "
            f"{times.max():g}, half of them by {np.median(times):g}."
        )


def select_visits(time: Floats, event: Floats, visits: Sequence[list[int]]) -> list[int | None]:
    """Of each patient's rows `visits`, that of the first event, or else the latest.

    A status that is the same in all rows of every patient describes the last visit.
    """
    valid = [sorted((r for r in rows if time[r] >= 0), key=time.__getitem__) for rows in visits]
    is_by_visit = any(len(set(event[rows])) > 1 for rows in valid)
    return [
        next((row for row in rows if is_by_visit and event[row]), rows[-1] if rows else None)
        for rows in valid
    ]

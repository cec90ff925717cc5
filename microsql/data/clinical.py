"""Clinical annotations, from text to numbers: follow-up, a continuous target and covariates."""

from __future__ import annotations

import re
import shlex
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from microsql.arrays import Bools, Floats
from microsql.data.column_profile import (
    MAX_NUMERIC_LEVEL_COUNT,
    NUMBER,
    QUALIFIED_NUMBER,
    Texts,
    encode_levels,
    find_missing_codes,
    is_numeric,
    normalize_cells,
    parse_dates,
    parse_numbers,
    quote_values,
    require_clear_marks,
)
from microsql.data.column_roles import TIME_UNIT, split_words
from microsql.data.ids import normalize_text
from microsql.errors import DataError
from microsql.words import split_list

EXCLUSION = "no outcome because"
"""The annotation that gives the reason why a sample's recorded outcome is not used."""
DAYS_PER_UNIT = {"days": 1.0, "weeks": 7.0, "months": 365.25 / 12, "years": 365.25}

# The digit in cBioPortal's 1:DECEASED decides, whatever the word.
EVENT = re.compile(
    r"1([.,]0+)?(e\+?0+)?|1 ?:.*|t(rue)?|y(es)?|dead|died|deceased|death|dod|event|relapsed?"
    r"|recur(red|rence)|progress(ed|ion)|metastasis"
)
NO_EVENT = re.compile(
    r"0([.,]0+)?(e\+?0+)?|0 ?:.*|f(alse)?|no?|alive|living|censored|ned|awd"
    r"|no.?(event|relapse|recurrence|progression|metastasis)"
    r"|(event|disease|relapse|recurrence|progression).?free"
)
INFINITY = re.compile(r"[+-]?inf(inity)?")


@dataclass(frozen=True)
class FollowUp:
    """The annotations that hold a follow-up, and the time, if any, at which it becomes a class."""

    time: str
    """One column, or several joined by commas. The first is then that of the event."""
    event: str
    horizon: float | None
    event_values: tuple[str, ...] = ()
    """The values of `event` that mean an event, if they are not the usual spellings."""
    unit: str | None = None
    """A key of DAYS_PER_UNIT. By default it is the one that the name in `time` has, if any."""
    start: str | None = None
    """The column of start dates, if `time` holds end dates."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "unit", self.unit or infer_time_unit(self.time))

    @property
    def classes(self) -> tuple[str, str]:
        return f"event by {self.horizon:g}", f"no event by {self.horizon:g}"

    @property
    def identity(self) -> tuple:
        """What a data set's digest covers. A field that has its default adds nothing."""
        required = (self.time, self.event, self.horizon, self.event_values)
        is_default = self.start is None and self.unit == infer_time_unit(self.time)
        return required if is_default else (*required, self.unit, self.start)

    def get_columns(self, names: Collection[str]) -> list[str]:
        """All annotations that it reads, given the `names` of those that exist."""
        return [*filter(None, [self.start]), *split_list(self.time, names), self.event]

    def read(self, annotations: Mapping[str, Texts]) -> tuple[Floats, Floats]:
        """Each sample's time in `unit`, and 1 for an event or 0.

        Both are NaN where either is missing, the time is negative, or the sample is excluded.
        """
        event = self.read_events(annotations)
        time = self.read_times(annotations, event)
        is_known = np.isfinite(time + event) & (time >= 0) & ~is_excluded(annotations, len(time))
        return np.where(is_known, time, np.nan), np.where(is_known, event, np.nan)

    def labels(self, annotations: Mapping[str, Texts]) -> list[str | None]:
        """None for a sample that was censored before the horizon, or has no follow-up."""
        if self.horizon is None:
            return [None] * len(annotations[self.event])
        early, late = self.classes
        return [
            early if event and time <= self.horizon else late if time >= self.horizon else None
            for time, event in zip(*self.read(annotations), strict=True)
        ]

    def read_times(self, annotations: Mapping[str, Texts], event: Floats) -> Floats:
        """The recorded times, invalid ones included.

        An event has the time in the first column, and a censored sample the latest in the others.
        """
        columns = split_list(self.time, annotations)
        if self.start:
            start, *ends = read_dates({name: annotations[name] for name in (self.start, *columns)})
            first, *others = ((end - start) / DAYS_PER_UNIT[self.unit or "days"] for end in ends)
        else:
            first, *others = (read_numbers(name, annotations[name]) for name in columns)
        latest = np.fmax.reduce(others or [first])
        return np.where(np.isnan(latest) | ((event == 1) & ~np.isnan(first)), first, latest)

    def read_events(self, annotations: Mapping[str, Texts]) -> Floats:
        """1 for an event, 0 for none, and NaN for a missing status."""
        cells = normalize_cells(annotations[self.event])
        present = set(filter(None, cells))
        events = set(map(normalize_text, self.event_values)) or set(
            filter(EVENT.fullmatch, present)
        )
        unknown = [cell for cell in present - events if not NO_EVENT.fullmatch(cell)]
        if unknown and not self.event_values:
            raise DataError(
                f"Cannot tell whether {quote_values(unknown)} in {self.event!r} means an event. "
                f"{suggest_event_values(self.event)}"
            )
        return np.array([np.nan if cell is None else cell in events for cell in cells], float)


def suggest_event_values(column: str) -> str:
    example = shlex.quote(f"{column}=VALUE,VALUE")
    return f"Name the values that mean an event, as in --event {example}."


def infer_time_unit(column: str) -> str | None:
    """The key of DAYS_PER_UNIT that the name `column` has, as in `os_months`, or None."""
    match = TIME_UNIT.search(split_words(column))
    return match and list(DAYS_PER_UNIT)[(match.lastindex or 1) - 1]


def is_excluded(annotations: Mapping[str, Texts], sample_count: int) -> Bools:
    """Whether each sample has a reason in the annotation EXCLUSION."""
    return np.array(list(map(bool, annotations.get(EXCLUSION, [None] * sample_count))), bool)


def read_target(column: str, annotations: Mapping[str, Texts]) -> Floats:
    """A continuous outcome, with NaN where it is missing, infinite or excluded."""
    values = read_numbers(column, annotations[column])
    return np.where(np.isinf(values) | is_excluded(annotations, len(values)), np.nan, values)


def read_numbers(column: str, cells: Texts) -> Floats:
    """The cells as numbers, with NaN for a missing one. Any other text is a DataError."""
    texts = normalize_cells(cells)
    numbers = parse_numbers(texts)
    for row in np.flatnonzero(np.isnan(numbers)):
        if (text := texts[row]) and not INFINITY.fullmatch(text):
            raise DataError(f"The values in {column!r} must be numbers, but one is {text[:60]!r}.")
        numbers[row] = float(text or "nan")
    require_clear_marks(texts)
    return numbers


def read_dates(columns: Mapping[str, Texts]) -> Floats:
    """Day numbers (columns, samples), in the one date format that fits all the columns."""
    readings = parse_dates([text for cells in columns.values() for text in normalize_cells(cells)])
    if not readings or not all(np.allclose(r, readings[0], 0, 0, True) for r in readings):
        problem = "may have the day or the month first" if readings else "have no common format"
        raise DataError(f"The dates in {quote_values(columns)} {problem}. Write YYYY-MM-DD.")
    return readings[0].reshape(len(columns), -1)


@dataclass(frozen=True)
class Covariate:
    name: str
    levels: tuple[str, ...] = ()
    """Those of a category, in lower case. A number has none."""
    missing_codes: tuple[float, ...] = ()
    """Numbers that stand for a missing value, such as an age of 999."""

    @classmethod
    def from_cells(cls, name: str, cells: Texts) -> Covariate:
        texts = normalize_cells(cells)
        counts = Counter(filter(None, texts))
        if len(counts) < 2 and counts.total() in (0, len(cells)):
            raise DataError(f"The covariate {name!r} is the same for every sample. Leave it out.")
        if is_numeric(counts):
            return cls(name, missing_codes=find_missing_codes(parse_numbers(texts)))
        words = [text for text in counts if not NUMBER.fullmatch(text)]
        if len(counts) - len(words) > max(MAX_NUMERIC_LEVEL_COUNT, len(words)):
            raise DataError(
                f"The covariate {name!r} has numbers, but also {quote_values(words)}. "
                "Make those numbers, or leave them empty."
            )
        if len(counts) > max(3, counts.total() / 3):
            raise DataError(
                f"The covariate {name!r} has {len(counts)} different values for {counts.total()} "
                f"samples ({quote_values(counts)}), so it is neither a number nor a category."
            )
        return cls(name, tuple(sorted(counts)))

    def read(self, cells: Texts) -> Floats:
        """Numbers, or indices into `levels`. NaN marks a missing value."""
        texts = normalize_cells(cells)
        is_valid = self.levels.__contains__ if self.levels else QUALIFIED_NUMBER.fullmatch
        if invalid := [text for text in texts if text and not is_valid(text)]:
            expected = f"one of {quote_values(self.levels, 20)}" if self.levels else "a number"
            raise DataError(
                f"The covariate {self.name!r} must be {expected}, or empty, but has "
                f"{quote_values(invalid)}."
            )
        if self.levels:
            return encode_levels(texts, self.levels)
        numbers = read_numbers(self.name, cells)
        return np.where(np.isin(numbers, self.missing_codes), np.nan, numbers)

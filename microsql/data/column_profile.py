"""The one profile of an annotation's values: numbers, an order, dates, categories or ids."""

import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

import numpy as np

from microsql.arrays import Floats
from microsql.data.ids import normalize_text
from microsql.errors import DataError

Texts = Sequence[str | None]
ColumnKind = Literal["constant", "number", "order", "date", "category", "id"]

# What sheets have in place of a value. As a class, ND and a lone sign may mean something.
PLACEHOLDER = re.compile(
    r"(?i)\[[a-z |]{4,}\]|'?--+|\.|n\.a\.?|unk(nown)?|missing|unspecified|undetermined|no data"
    r"|not[ _]?(available|applicable|reported|evaluated|evaluable|known|collected|provided"
    r"|recorded|assessed|determined|specified|performed|tested|done)|unavailable"
)
NOT_RECORDED = re.compile(rf"{PLACEHOLDER.pattern}|\[(not|unk|disc|compl).*\]|[^\w+]*|n[./]?[ad]")
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|\.\d+)(e[+-]?\d{1,2})?")
# A number with a bound or a unit, as in >89, 90+, 90 or older and 63 years.
QUALIFIED_NUMBER = re.compile(
    r"(?:[<>\u2264\u2265]=?|over|above|under|below|(?:older|greater|more|less) than)? ?"
    rf"(?P<number>{NUMBER.pattern}) ?(?P<unit>%|[cm]m|kg|y|yrs?|years?(?: old)?|months?|days?)?"
    r" ?(?:\+|(?:or|and) (?:older|over|above|more|greater|younger|less))?"
)
MISSING_CODES = (-9999, -999, -666, -99, -88, -9, -1, 99, 888, 998, 999, 9999, 99999)
TIME_OF_DAY = re.compile(r"[t ]\d\d?:\d\d.*")
DATE_FORMATS = (
    *("%Y %m %d", "%m %d %Y", "%d %m %Y", "%m %d %y", "%d %m %y", "%d %b %Y", "%d %b %y"),
    *("%d %B %Y", "%b %d %Y", "%B %d %Y", "%d%b%Y", "%Y %m"),
)
MAX_NUMERIC_LEVEL_COUNT = 10
MAX_CLASS_COUNT = 2000


@dataclass(frozen=True, eq=False)
class ColumnProfile:
    kind: ColumnKind
    values: Floats
    """(n,), NaN if missing: numbers, days, running numbers, or indices into `levels`."""
    levels: tuple[str, ...] = ()
    """The distinct values, case-folded and sorted, unless they are numbers or dates."""


def profile_column(cells: Texts) -> ColumnProfile:
    """What kind of values `cells` holds, whatever the column's name.

    Codes such as 1, 2, 3 are of kind `number`. An `order` is a running number that never repeats,
    alone or after one prefix, as in GSM101. Missing-value codes such as 999 become NaN.
    """
    texts = normalize_cells(cells)
    levels = tuple(sorted(set(filter(None, texts))))
    is_unique = len(levels) == len(texts) - texts.count(None) > MAX_NUMERIC_LEVEL_COUNT
    if len(levels) < 2:
        return ColumnProfile("constant", encode_levels(texts, levels), levels)
    if is_numeric(levels):
        numbers = parse_numbers(texts)
        numbers[np.isin(numbers, find_missing_codes(numbers))] = np.nan
        is_running = is_unique and np.all(np.diff(np.sort(numbers))[: len(levels) - 1] == 1)
        return ColumnProfile("order" if is_running else "number", numbers)
    if readings := parse_dates(texts):
        return ColumnProfile("date", min(readings, key=np.nanstd))
    if is_unique and len({re.sub(r"\d{1,15}", "#", level, count=1) for level in levels}) == 1:
        digits = (re.search(r"\d{1,15}", text or "") for text in texts)
        return ColumnProfile("order", np.array([float(d[0]) if d else np.nan for d in digits]))
    kind: ColumnKind = "category" if is_categorical(texts) else "id"
    return ColumnProfile(kind, encode_levels(texts, levels), levels)


def is_categorical(cells: Texts) -> bool:
    """Whether there are at least two values, with on average 1.5 samples or more each."""
    filled = list(filter(None, cells))
    # The ids of a long table show in their first thousands that they are no classes.
    if len(set(filled[: MAX_CLASS_COUNT * 3])) > MAX_CLASS_COUNT:
        return False
    return len(set(filled)) > 1 and len(set(map(str.casefold, filled))) <= 2 * len(filled) / 3


def is_numeric(levels: Collection[str]) -> bool:
    """Whether the distinct normalised values are numbers, some with a bound or all in one unit.

    A few values such as `<50` and `>=50`, or `1+` and `2+`, are categories.
    """
    qualified = [QUALIFIED_NUMBER.fullmatch(text) for text in levels if not NUMBER.fullmatch(text)]
    units = {match["unit"][0] for match in qualified if match and match["unit"]}
    is_varied = len(levels) > min(MAX_NUMERIC_LEVEL_COUNT, 4 * len(qualified))
    return not qualified or (all(qualified) and len(units) < 2 and is_varied)


def normalize_cells(cells: Texts) -> list[str | None]:
    """The cells case-folded, with None for a placeholder such as `not reported`."""
    texts = {cell: normalize_text(cell or "") for cell in set(cells)}
    # Beside a +, as of a receptor's status, a - is a value.
    has_plus = any("+" in text and not re.search(r"\d\d|e\+\d", text) for text in texts.values())
    missing = set(filter(NOT_RECORDED.fullmatch, texts.values())) - ({"-"} if has_plus else set())
    return [None if texts[cell] in missing else texts[cell] for cell in cells]


def encode_levels(texts: Texts, levels: Sequence[str]) -> Floats:
    """The index of each text in `levels`, or NaN."""
    indices: dict[str | None, int] = {level: index for index, level in enumerate(levels)}
    return np.array([indices.get(text, np.nan) for text in texts], float)


def parse_numbers(texts: Texts) -> Floats:
    """Normalised cells as numbers, a bound as its value, and NaN for any other text."""
    matches = (QUALIFIED_NUMBER.fullmatch(text or "") for text in texts)
    return np.array([float(m["number"].replace(",", ".")) if m else np.nan for m in matches])


def require_clear_marks(texts: Texts) -> None:
    """Refuse numbers such as 1,234, or 1.234 beside 987, whose mark may separate thousands."""
    numbers = [text for text in texts if text and NUMBER.fullmatch(text)]
    largest_whole = max((float(text) for text in numbers if text.isdigit()), default=0)
    for mark in ",.":
        marked = [text for text in numbers if mark in text]
        if not marked or not all(re.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}", t) for t in marked):
            continue
        if mark == "," or 10 * max(map(float, marked)) < largest_whole < 1000:
            raise DataError(
                f"The {mark!r} in {quote_values(marked)} may separate thousands or decimals. "
                "Write numbers without a mark between thousands, and with a decimal point."
            )


def find_missing_codes(numbers: Floats) -> tuple[float, ...]:
    """Those of MISSING_CODES that cannot be values of this column, whether or not it has them.

    Such a code is further from the other values than their range, or a third as far if it repeats.
    A negative code is also missing among many values that are all positive.
    """
    others = np.unique(numbers[np.isfinite(numbers) & ~np.isin(numbers, MISSING_CODES)])
    if len(others) < 2:
        return ()
    low, high = others[0], others[-1]
    is_positive = low > 0 and len(others) > MAX_NUMERIC_LEVEL_COUNT and np.all(others % 1 == 0)
    is_varied = len(others) > MAX_NUMERIC_LEVEL_COUNT

    def is_missing(code: int) -> bool:
        is_repeated = is_varied and np.count_nonzero(numbers == code) > 1
        margin = (high - low) / (3 if is_repeated else 1)
        is_plausible = code == -1 and not is_varied
        is_far = max(low - code, code - high) > margin and not is_plausible
        return bool(is_far or (code < 0 and is_positive))

    return tuple(map(float, filter(is_missing, MISSING_CODES)))


def parse_dates(texts: Texts) -> list[Floats]:
    """Normalised cells as day numbers: one array (n,) for each format that fits every date."""
    dates = {
        text: re.sub(r"[\W_]+", " ", TIME_OF_DAY.sub("", text)) for text in filter(None, set(texts))
    }
    readings = []
    for date_format in DATE_FORMATS if dates else ():
        with suppress(ValueError):
            days: dict[str | None, int] = {
                text: datetime.strptime(date, date_format).toordinal()
                for text, date in dates.items()
            }
            readings.append(np.array([days.get(text, np.nan) for text in texts], float))
    return readings


def quote_values(texts: Iterable[str], max_count: int = 5) -> str:
    """The first distinct values in quotes, for an error message."""
    distinct = sorted(set(texts))
    quoted = ", ".join(repr(text[:60]) for text in distinct[:max_count])
    return quoted + ", ..." * (len(distinct) > max_count)

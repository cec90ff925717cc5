"""Cells of text as numbers, with either decimal mark."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from microsql.arrays import Floats, Ints
from microsql.errors import AmbiguousError

SPREADSHEET_ERRORS = (
    *("#n/a", "#value!", "#div/0!", "#num!", "#ref!", "#name?", "#null!"),
    *("#nv", "#wert!", "#zahl!", "#n/d", "#valeur!"),
)
MISSING = {"", "?", "na", "n/a", "nan", "null", "<na>", *SPREADSHEET_ERRORS}
MISSING_CELL = rf"(?i)^\s*({'|'.join(map(re.escape, sorted(MISSING)))}|[+\-\u{{2212}}]nan)\s*$"
# What instruments write for no signal. As a label, ND may mean something else.
NO_AMPLIFICATION = r"(?i)^(undet(ermined|\.)?|no[ _]?(c[tqp]|amp))$"
NO_SIGNAL = rf"{NO_AMPLIFICATION}|^(undetected|not[ _]detected|n\.?d\.?|filtered|< ?lo[dq])$"
FORMATTED_NUMBER = r"(?i)^[\s\d.,'e+\-\u{2212}]+(inf(inity)?\s*)?$|^inf(inity)?\s+$"
PROBED_CELLS = 20_000
MAX_INDEX_COLUMN_COUNT = 6
LOGARITHM = r"^\D?([1-3]?\d|4[0-5])[.,]"
GROUPED = r"^[+-]?[1-9]\d{0,2}([, '\u{a0}\u{202f}]\d{3})+(\.\d+)?$"


def is_missing(cell: str | None) -> bool:
    return cell is None or cell.lower() in MISSING


def are_whole(numbers: Floats) -> bool:
    present = numbers[~np.isnan(numbers)]
    return bool(present.size) and bool(np.all(present == np.rint(present)))


def is_consecutive(numbers: Floats) -> bool:
    """Whether these are row numbers, as R and pandas write them."""
    return len(numbers) > 7 and numbers[0] in (0, 1) and bool(np.all(np.diff(numbers) == 1))


def format_cell_number(number: float) -> str | None:
    return None if np.isnan(number) else repr(float(number)).removesuffix(".0")


def parse_numbers(cells: pl.Series, decimal: str | None) -> tuple[Floats, Ints]:
    """The numbers, NaN elsewhere, and the positions of the cells that hold other text.

    Commas between thousands are accepted only once the decimal mark is known.
    """
    if decimal == ",":
        cells = cells.str.replace_many([",", "."], [".", ","])
    parsed = cells.cast(pl.Float64, strict=False)
    numbers = parsed.to_numpy(writable=True)
    failed = parsed.is_null().arg_true()
    if not len(failed):
        return numbers, np.empty(0, np.int64)
    positions, others = failed.to_numpy().astype(np.int64), cells.gather(failed).fill_null("")
    is_text = ~others.str.contains(MISSING_CELL).to_numpy()
    text_at, text = positions[is_text], others.filter(is_text)
    is_formatted = text.str.contains(FORMATTED_NUMBER).to_numpy()
    if is_formatted.any():
        numbers[text_at[is_formatted]] = _parse_formatted(text.filter(is_formatted), decimal)
    return numbers, text_at[np.isnan(numbers[text_at])]


def _parse_formatted(cells: pl.Series, decimal: str | None) -> Floats:
    """Numbers with spaces, a typeset minus or marks between thousands. NaN if they are none."""
    cleaned = cells.str.strip_chars().str.replace("\u2212", "-")
    is_grouped = cleaned.str.contains(GROUPED) & (~cleaned.str.contains(",") | bool(decimal))
    if is_grouped.any():
        cleaned = cleaned.str.replace_all(r"[^\d.+-]", "").zip_with(is_grouped, cleaned)
    return cleaned.cast(pl.Float64, strict=False).to_numpy()


def probe_numbers(cells: Sequence[str]) -> Floats:
    """For telling a header from data, where it is enough to know which cells are numbers."""
    return parse_numbers(pl.Series(cells, dtype=pl.String).str.replace(",", "."), None)[0]


def detect_decimal_mark(cells: pl.Series, width: int) -> str | None:
    """The mark that the first cells, in rows of `width`, use; None if they do not show it."""
    probe = cells.head(PROBED_CELLS)
    marked = probe.filter(probe.str.contains("[.,]")).str.strip_chars()
    marked = marked.filter(marked.str.contains(r"^[+\-\u{2212}]?[\d.,]*\d([eE][+-]?\d+)?$"))
    if not len(marked):
        return None
    is_ambiguous = marked.str.contains(r"^\D?[1-9]\d{0,2}[.,]\d{3}$")
    clear = marked.filter(~is_ambiguous)
    if len(clear):
        commas = clear.str.contains(r"^[^,]*,[^,.]*$|\..*\.").sum()
        return "," if commas > len(clear) / 2 else "."
    # Three decimals throughout leave few whole numbers; marks between thousands leave many.
    commas = marked.str.contains(",").sum()
    is_logarithm = marked.str.contains(LOGARITHM).all()
    # A few columns of well numbers and the like are no evidence about the measure beside them.
    columns = [probe.gather_every(width, n) for n in range(width)] if width < len(probe) / 8 else []
    unmarked = [cells for cells in columns if cells.str.contains(r"^[\s\d-]*$").all()]
    if is_logarithm and 0 < len(unmarked) <= MAX_INDEX_COLUMN_COUNT:
        probe = pl.concat(cells for cells in columns if cells.str.contains("[.,]").any())
    small = probe.str.contains(r"^\s*[+\-\u{2212}]?\d{1,3}\s*$").sum()
    hundreds = probe.str.contains(r"^\s*\d{3}\s*$").sum()
    if small < len(marked) / 3 and hundreds <= len(marked) / 8:
        if commas <= len(marked) / 2:
            return "."
        # Only logarithms stay so low.
        if is_logarithm:
            return ","
    if not commas and len(marked) < 10:
        return None
    raise AmbiguousError(
        f"A value such as {marked[0]!r} could have three decimals or a mark between thousands. "
        "Name the decimal mark with --decimal . or --decimal ,",
        "decimal",
        [".", ","],
    )

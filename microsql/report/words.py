"""Numbers and names as a reader meets them."""

import re
from collections.abc import Mapping
from math import isnan
from typing import Any

# Control characters, and those that reverse the direction of the text around them.
INVISIBLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]")
MINUS, DASH = "\N{MINUS SIGN}", "\N{EN DASH}"


def replace_invisible(text: str) -> str:
    return INVISIBLE.sub("\N{REPLACEMENT CHARACTER}", text)


def format_quantity(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def format_decimal(value: float | None, digits: int = 2) -> str:
    if value is None or isnan(value):
        return DASH
    return f"{round(value, digits) + 0:.{digits}f}".replace("-", MINUS)


def format_table_p_value(value: float | None) -> str:
    return "<0.001" if value is not None and value < 0.001 else format_decimal(value, 3)


def format_significant(value: float | None) -> str:
    """Three significant digits, or all of a large number's, for values in the user's own unit."""
    if value is None or isnan(value):
        return DASH
    return (f"{value:,.0f}" if abs(value) >= 999.5 else f"{value:.3g}").replace("-", MINUS)


def format_interval(
    row: Mapping[str, Any], name: str, *, is_stacked: bool = False, digits: int | None = 2
) -> str:
    """The column `name` with its limits, as in `0.81 (0.70 to 0.89)`, or those on a second line.

    The limits are in NAME_low and NAME_high, or else in `low` and `high`. Without `digits`, and for
    an RMSE, the numbers have three significant digits.
    """
    if row[name] is None:
        return DASH
    prefix = f"{name}_" if f"{name}_low" in row else ""
    estimate, low, high = (
        format_significant(value)
        if digits is None or name == "rmse"
        else format_decimal(value, digits)
        for value in (row[name], row[f"{prefix}low"], row[f"{prefix}high"])
    )
    return f"{estimate}\n{low} to {high}" if is_stacked else f"{estimate} ({low} to {high})"


def capitalize_first(text: str) -> str:
    """Unlike `str.capitalize`, it keeps the other letters, as in AUC."""
    return text[:1].upper() + text[1:]

"""Keeping sample and patient ids out of a report."""

import re
from collections.abc import Callable, Iterable

import polars as pl

from microsql.messages.registry import NOTE, WITHHELD

TOPICS_WITH_IDS = ("samples", NOTE)


def withhold_ids_in_findings(
    findings: pl.DataFrame, read_ids: Callable[[], Iterable[str]]
) -> pl.DataFrame:
    """`findings` with `anonymous_message` as the `message`.

    A migrated run has only its text, in which each whole word that `read_ids` gives is replaced.
    """
    messages, pattern = [], None
    for topic, message, anonymous in findings["topic", "message", "anonymous_message"].rows():
        if anonymous is None and topic in TOPICS_WITH_IDS:
            pattern = pattern or _compile_id_pattern(read_ids())
            messages.append(pattern.sub(WITHHELD, message))
        else:
            messages.append(anonymous or message)
    return findings.with_columns(message=pl.Series(messages, dtype=pl.String))


def replace_ids_with_numbers(data: pl.DataFrame) -> pl.DataFrame:
    """A figure's data, in which the column `sample` counts the samples as they first appear."""
    if "sample" not in data.columns:
        return data
    ids = data["sample"].drop_nulls().unique(maintain_order=True)
    return data.with_columns(pl.col("sample").cast(pl.Enum(ids)).to_physical().cast(pl.Int64) + 1)


def _compile_id_pattern(ids: Iterable[str]) -> re.Pattern[str]:
    alternatives = "|".join(map(re.escape, sorted(ids, key=len, reverse=True)))
    return re.compile(rf"(?<![\w.])(?:{alternatives})(?![\w%]|\.\d)")

"""The notes of `merge`."""

from collections.abc import Sequence

from microsql.messages.numbers import format_count
from microsql.messages.registry import register_message
from microsql.words import join_words


@register_message()
def describe_merged_scales() -> str:
    return "Their scales differ, so counts and intensities were normalised and logged."


@register_message()
def describe_merged_duplicates(pair_count: int) -> str:
    return f"One patient's samples share a group: {format_count(pair_count, 'pair')}."


@register_message()
def describe_merged_without_follow_up(datasets: Sequence[str]) -> str:
    return (
        f"The classes of {join_words(datasets)} do not come from follow-up, so the others' "
        "follow-up is kept as annotations only."
    )

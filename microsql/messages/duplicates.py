"""Samples of one patient."""

from collections.abc import Sequence

from microsql.messages.numbers import METRIC_LABELS, format_count, format_number, format_p_value
from microsql.messages.registry import register_message
from microsql.words import format_examples


@register_message()
def describe_patient_groups(
    groups: Sequence[Sequence[str]], column: str | None, by_values: bool
) -> str:
    origins = [column] * bool(column) + ["values that show them to be replicates"] * by_values
    shown = "; ".join(" and ".join(members[:3]) for members in groups[:3])
    return (
        f"{sum(map(len, groups)):,} samples are kept together in "
        f"{format_count(len(groups), 'group')}, each taken for one patient, from "
        f"{' and '.join(map(str, origins))}; for example {shown}. "
        "`relabel --group none` undoes that."
    )


@register_message()
def describe_patient_groups_dropped() -> str:
    return "The groups that were found earlier are dropped, as one of them is a class."


@register_message()
def describe_near_copies(pairs: Sequence[Sequence[str]]) -> str:
    return (
        "Some samples are near copies: "
        f"{format_examples(map(' and '.join, pairs), separator='; ')}. A copy in the training set "
        "inflates the estimate. Drop one, or give both the same group."
    )


@register_message()
def describe_neighbour_leakage(
    method: str, metric: str, n_clusters: int, score: float, clustered_score: float, p_value: float
) -> str:
    return (
        f"With near neighbours kept in one fold ({format_count(n_clusters, 'cluster')}), the "
        f"{METRIC_LABELS[metric]} of {method} falls from {format_number(score)} to "
        f"{format_number(clustered_score)} ({format_p_value(p_value)}). If they are samples of one "
        "patient, the lower score applies to new patients: name the patients with "
        "`relabel --group`."
    )

"""A score far below chance in another cohort."""

from collections.abc import Sequence

from microsql.messages.numbers import METRIC_LABELS, Estimate, format_estimate
from microsql.messages.registry import register_message


@register_message("classes")
def describe_likely_inversion(
    subject: str, metric: str, estimate: Estimate, same_class: Sequence[str]
) -> str:
    cause = "two classes are" if metric == "auc" else "events and censoring are"
    advice = f"the same-class pairs ({', '.join(same_class)})" if same_class else "their coding"
    return (
        f"In {subject}, the {METRIC_LABELS[metric]} of {format_estimate(estimate)} is far below "
        f"0.5, so {cause} probably inverted between the cohorts. Check {advice}."
    )

"""Numbers as they appear in sentences."""

from collections.abc import Sequence

Estimate = Sequence[float | None] | None
"""An estimate and the two limits of its confidence interval."""


METRIC_LABELS = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "auc": "AUC",
    "c_index": "C-index",
    "horizon_auc": "time-dependent AUC",
    "brier": "Brier score",
    "r2": "R2",
    "rmse": "RMSE",
    "spearman": "Spearman correlation",
}


def format_time(time: float, unit: str | None) -> str:
    return f"{time:g} {unit}" if unit else f"time {time:g}"


def format_number(value: float | None, spec: str = "z.2f") -> str:
    return "undefined" if value is None else format(value, spec)


def format_estimate(estimate: Estimate, spec: str = "z.2f") -> str:
    """As in `0.81 (95% CI 0.70 to 0.89)`."""
    if estimate is None or estimate[0] is None:
        return "undefined"
    value, low, high = (format_number(number, spec) for number in estimate)
    return f"{value} (95% CI {low} to {high})"


def format_p_value(p_value: float) -> str:
    return f"p = {p_value:.2g}"


def format_count(count: int, noun: str) -> str:
    """As in `1 gene` and `2,048 genes`."""
    return f"{count:,} {noun}{'s' * (count != 1)}"

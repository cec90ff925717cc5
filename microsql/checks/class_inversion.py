"""Whether a score in another cohort is so far below chance that its outcome may be inverted."""

from collections.abc import Mapping, Sequence
from typing import Any

from microsql.findings import Finding
from microsql.inference.intervals import get_interval

MAX_INVERTED_SCORE = 0.35


def check_inversion(scores: Mapping[str, Any], same_class: Sequence[str]) -> list[Finding]:
    """`scores` is a row of `cohort_scores`. The whole confidence interval must be below 0.5."""
    metric = "auc" if scores["classes"] else "c_index"
    score = get_interval(scores, metric)
    if score is None or score.high >= 0.5 or score.estimate > MAX_INVERTED_SCORE:
        return []
    values = {"metric": metric, "estimate": score, "same_class": list(same_class)}
    return [Finding("likely_inversion", values, scores["tested_on"])]

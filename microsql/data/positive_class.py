"""Which class a reader would call positive, where none was chosen."""

import re
from collections.abc import Collection


def _compile_word_pattern(alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])({alternatives})s?(?![a-z])")


# The first that matches decides, so that `tumour-free` is negated before it is a tumour.
CLASS_NAME_SCORES = (
    (
        -3,
        _compile_word_pattern(
            "normal|control|ctrl|ctl|healthy|vehicle|mock|sham|placebo|wt|wild.?type"
        ),
    ),
    (-3, _compile_word_pattern("con|hc|nc|ned")),
    (
        -2,
        _compile_word_pattern(
            "non?|not|none|never|without|free|negative|absent|false|adjacent|adj|nat"
        ),
    ),
    (-2, re.compile(r"(neg|free|\w ?[-\u2212])$|^non|^(para|peri)\W?(can|carc|tum|neo|les)")),
    (
        -2,
        _compile_word_pattern(
            "un(treat|affect|infect|mutat|expos|stimulat|involv|methylat)ed|inactive"
        ),
    ),
    (
        -1,
        _compile_word_pattern(
            "benign|alive|living|survivor|remission|baseline|parental|naive|reference|low|pre"
        ),
    ),
    (
        1,
        _compile_word_pattern(
            "case|yes|true|positive|present|high|dead|deceased|died|mutant|mutated|disease"
        ),
    ),
    (1, re.compile(r"(pos|\+)$|tumou?r|cancer|carcinoma|malignan")),
)
EVENT = re.compile("relaps|recurr|metasta|progress")
NEGATING_PREFIX = re.compile(r"(un|in|a|an|anti|para|peri|pre|no)\W?")


def infer_positive_class(classes: Collection[str]) -> str:
    """The class that is named most like a disease or an event, and of equals the last."""
    spelled = {name: re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", name).lower() for name in classes}
    return max(classes, key=lambda name: (_score_class_name(spelled[name], spelled.values()), name))


def _score_class_name(name: str, others: Collection[str]) -> int:
    if any(name.endswith(o) and NEGATING_PREFIX.fullmatch(name[: -len(o)]) for o in others if o):
        return -2
    leaning = next((score for score, pattern in CLASS_NAME_SCORES if pattern.search(name)), 0)
    return 2 if leaning >= 0 and EVENT.search(name) else leaning

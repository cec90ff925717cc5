"""Which class of one data set is which class of another, where their names settle it."""

import re
from collections.abc import Sequence

# For each question, the words for its two answers. Yes, no, 1 and 0 do not say what was asked.
ANSWER_WORDS = {
    "marker": (r"\+|\w*pos|positive", r"-|\w*neg|negative"),
    "response": (
        r"respon(der|se|sive|ding)|sensitive|p?cr|pr|crpr|r",
        r"resistant|refractory|progressive|pd|rd|nr",
    ),
    "relapse": (r"relapsed?|recur(rence|rent|red)", r"remission|ned"),
    "death": (r"dead|death|died|deceased|dod", r"alive|living|survivor"),
    "mutation": (r"mut(ant|ated|ation)?", r"wt|wild ?type"),
    "disease": (
        r"case|disease|patient|affected|tumou?r|cancer|carcinoma|malignant",
        r"control|ctrl|normal|healthy|benign|adjacent",
    ),
    "sex": (r"female|f|woman|women", r"male|m|man|men"),
}
NEGATION = re.compile(r"\b(non ?|un|(no|not|without|poor) )| free\b")


def suggest_class_pairs(first: Sequence[str], second: Sequence[str]) -> list[str]:
    """A=B for those classes that only one side has and whose names mean the same."""
    left, right = (
        {name: _parse_meaning(name) for name in own if name not in other}
        for own, other in ((first, second), (second, first))
    )
    pairs = [(a, b) for a in left for b in right if left[a] == right[b]]
    pairs = [(a, b) for a, b in pairs if sum(a == c or b == d for c, d in pairs) == 1]
    left_over = [name for name in left if name not in dict(pairs)]
    right_over = [name for name in right if name not in dict(pairs).values()]
    # Of two classes each, one pair settles the other, unless both names mean something else.
    if len(first) == len(second) == 2 and len(left_over) == len(right_over) == 1:
        parsed = left[left_over[0]], right[right_over[0]]
        if not all(question in ANSWER_WORDS for question, _ in parsed):
            pairs.append((left_over[0], right_over[0]))
    return [f"{a}={b}" for a, b in pairs]


def _parse_meaning(name: str) -> tuple[str, bool]:
    """The question that `name` answers, or else its bare letters, and the answer."""
    text = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name.strip()).lower().replace("\u2212", "-")
    text = " ".join(re.findall(r"[^\W_]+|[+-]$", text))
    text, negation_count = NEGATION.subn("", text)
    for question, patterns in ANSWER_WORDS.items():
        is_yes, is_no = (bool(re.search(rf"(^| )({words})s?( |$)", text)) for words in patterns)
        if is_yes != is_no:
            return question, is_yes != bool(negation_count)
    return "=" + text.replace(" ", ""), not negation_count

"""The function that renders each code. A module of this package joins by registering its own."""

import importlib
import json
import pkgutil
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple, TypeVar

import polars as pl

from microsql.findings import Finding

NOTE = "note"
"""The topic of findings that are listed after the answer."""
TOPIC_RANKS = {
    "verdict": -3,
    "headline": -2,
    "chance": -1,
    "preparation": 1,
    NOTE: 3,
} | dict.fromkeys(("train", "model", "command"), 2)
"""The answer opens with the verdict and the estimate. Other topics have rank 0."""
SCHEMA = dict.fromkeys(
    ("code", "subject", "topic", "message", "anonymous_message", "details"), pl.String
)
ID_KEYS = frozenset({"samples", "pairs", "groups"})
"""The names of the values that hold sample or patient ids, in lists of any depth."""
WITHHELD = "[ids withheld]"
_ID_MARK = "\0"
_ID_LIST = re.compile(r"\0(?:(?:,|;| and| with| =) \0| \(\0\)| and [\d,]+ more)*")

Renderer = TypeVar("Renderer", bound=Callable[..., str])


class _Message(NamedTuple):
    topic: str
    render: Callable[..., str]


_messages: dict[str, _Message] = {}


def register_message(topic: str = NOTE) -> Callable[[Renderer], Renderer]:
    """Decorate `describe_CODE`, which takes a finding's values, and its `subject` if it has one.

    `topic` is that of the sentence in the answer.
    """

    def register(function: Renderer) -> Renderer:
        code = function.__name__.removeprefix("describe_")
        if code in _messages:
            raise ValueError(f"The finding code {code!r} is registered twice.")
        _messages[code] = _Message(topic, function)
        return function

    return register


def render_finding(finding: Finding) -> str:
    """The finding as one or more sentences."""
    subject = {} if finding.subject is None else {"subject": finding.subject}
    return get_messages()[finding.code].render(**subject, **finding.values)


def render_without_ids(finding: Finding) -> str:
    """`render_finding`, with WITHHELD for each list of the ids in the values named in ID_KEYS."""

    def mask(value: Any) -> Any:
        return _ID_MARK if isinstance(value, str) else [*map(mask, value)]

    masked = {key: mask(finding.values[key]) for key in ID_KEYS & finding.values.keys()}
    text = render_finding(replace(finding, values={**finding.values, **masked}))
    return _ID_LIST.sub(WITHHELD, text)


def tabulate_findings(findings: Iterable[Finding]) -> pl.DataFrame:
    """Rows of the table `findings`, in the order of their topics. `details` has the values."""
    rows = [
        (
            finding.code,
            finding.subject,
            get_messages()[finding.code].topic,
            render_finding(finding),
            render_without_ids(finding),
            json.dumps(finding.values, default=_to_builtin),
        )
        for finding in findings
    ]
    rows.sort(key=lambda row: TOPIC_RANKS.get(row[2] or NOTE, 0))
    return pl.DataFrame(rows, SCHEMA, orient="row").with_row_index("position", 1)


@cache
def get_messages() -> dict[str, _Message]:
    """Every registered code."""
    package = importlib.import_module(__package__)
    for module in pkgutil.walk_packages(package.__path__, f"{__package__}."):
        importlib.import_module(module.name)
    return _messages


def _to_builtin(value: object) -> object:
    """NumPy's scalars and arrays have `tolist`, and a nested finding is a dataclass."""
    return value.tolist() if hasattr(value, "tolist") else vars(value)

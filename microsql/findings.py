"""What a check or an analysis found, as data. `microsql.messages` turns it into text."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

SIGNIFICANCE = 0.05
"""The level of every test whose result is reported."""
FDR = 0.05
"""The false discovery rate below which a gene or gene set counts as associated."""


@dataclass(frozen=True)
class Finding:
    code: str
    """Its kind, in snake case. Each code has one function in `microsql.messages`."""
    values: Mapping[str, Any] = field(default_factory=dict)
    """The keyword arguments of that function: numbers, text, lists and mappings, as in JSON."""
    subject: str | None = None
    """The annotation, feature, method or cohort that it concerns."""

"""What a report is made of. Every string here is plain text, and is escaped when it is shown."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import polars as pl

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Chart:
    name: str
    """Unique in a report, and safe as a file's name."""
    title: str
    caption: str
    """How to read it."""
    data: pl.DataFrame
    draw: Callable[[Figure, pl.DataFrame], None]
    """Sizes and fills an empty figure from `data`."""
    prefix: str = ""
    """The start of `name` that tells a data set's figure from another's."""


@dataclass(frozen=True)
class Table:
    title: str
    caption: str
    cells: pl.DataFrame
    """Strings as they are to be shown. A cell's later lines are set smaller."""
    text_columns: int = 1
    """How many columns hold words; the rest hold numbers."""
    folded: bool = False
    """Whether it stays closed until the reader opens it."""
    name: str = ""
    """What the checklist refers to it by."""


@dataclass(frozen=True)
class Heading:
    title: str


Part = Chart | Table | Heading | str | list[str]
"""A string is a paragraph, and a list is set as bullet points."""


@dataclass(frozen=True)
class Section:
    title: str
    parts: Sequence[Part]

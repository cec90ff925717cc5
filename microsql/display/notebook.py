"""Results as Jupyter shows them. Users' text stays text."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from html import escape
from typing import TYPE_CHECKING

from microsql.display.cells import format_cell

if TYPE_CHECKING:
    import polars as pl

MAX_ROW_COUNT = 60
# Jupyter would set whatever stands between two dollar signs as a formula.
NO_FORMULAS = "tex2jax_ignore mathjax_ignore"


def render_section(title: str, *parts: str) -> str:
    """`parts` come from the other functions here."""
    return f'<div class="{NO_FORMULAS}"><h4>{escape(title)}</h4>{"".join(parts)}</div>'


def render_paragraphs(texts: Iterable[str]) -> str:
    return "".join(f"<p>{escape(text)}</p>" for text in texts)


def render_facts(details: Mapping[str, str]) -> str:
    rows = (
        f"<tr>{_render_cell('th', key)}{_render_cell('td', text)}</tr>"
        for key, text in details.items()
    )
    return f"<table>{''.join(rows)}</table>"


def render_table(frame: pl.DataFrame) -> str:
    """One whose only column is `sentence` is prose. polars' own display cuts long text short."""
    if frame.columns == ["sentence"]:
        return render_paragraphs(frame["sentence"])
    head = "".join(_render_cell("th", name) for name in frame.columns)
    rows = (
        "".join(_render_cell("td", value) for value in row)
        for row in frame.head(MAX_ROW_COUNT).rows()
    )
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    more = [f"The first {MAX_ROW_COUNT} of {len(frame):,} rows."] * (len(frame) > MAX_ROW_COUNT)
    table = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    return table + render_paragraphs(more)


def _render_cell(tag: str, value: object) -> str:
    side = "left" if isinstance(value, str) else "right"
    return f'<{tag} style="text-align: {side}">{escape(format_cell(value))}</{tag}>'

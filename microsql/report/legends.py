"""Legends outside the axes, where they hide nothing."""

from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from microsql.report.labels import measure_text_width

LEGEND_ROW = 0.165


def add_legend_below(figure: Figure, entries: Sequence[tuple[str, dict[str, Any]]]) -> None:
    """Each entry is a label and the properties of its line."""
    names = [name for name, _ in entries]
    fitting = int(figure.get_figwidth() / (max(map(measure_text_width, names)) + 0.55))
    rows = -(-len(names) // max(fitting, 1))
    handles = [Line2D([], [], **look) for _, look in entries]
    columns = -(-len(names) // rows)
    length = _handle_length(handles)
    figure.legend(handles, names, loc="outside lower center", ncols=columns, handlelength=length)


def add_legend_beside(figure: Figure, lines: Sequence[Line2D], title: str | None = None) -> None:
    names = [str(line.get_label()) for line in lines]
    figure.set_figheight(max(figure.get_figheight(), LEGEND_ROW * (len(names) + 2)))
    figure.legend(
        lines,
        names,
        title=title,
        loc="outside right upper",
        handlelength=_handle_length(lines),
        alignment="left",
    )


def _handle_length(lines: Sequence[Line2D]) -> float:
    return 1 if all(line.get_linestyle() == "None" for line in lines) else 2.6

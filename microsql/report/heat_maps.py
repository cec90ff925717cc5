"""Tables of numbers as coloured cells."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from microsql.arrays import Floats
from microsql.report.labels import CLASS_ROOM, measure_text_width, shorten_labels
from microsql.report.marks import list_distinct
from microsql.report.style import INK, SMALL

LUMINANCE = (0.2126, 0.7152, 0.0722)


def pivot_to_matrix(frame: pl.DataFrame, down: str, across: str, value: str) -> Floats:
    """A long frame as an array, in the order of `ordered`, with NaN where it has no value."""
    rows, columns = (
        {key: i for i, key in enumerate(list_distinct(frame[by]))} for by in (down, across)
    )
    values = np.full((len(rows), len(columns)), np.nan)
    for row, column, cell in frame.select(down, across, pl.col(value).alias("_")).iter_rows():
        values[rows[row], columns[column]] = np.nan if cell is None else cell
    return values


def label_columns(axes: Axes, names: Sequence[str], width: float) -> None:
    """Names are slanted unless each fits its share of `width` inches."""
    slant: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
    look = slant if measure_column_labels(names, width) else {}
    axes.set_xticks(range(len(names)), shorten_labels(names, CLASS_ROOM), **look)
    axes.tick_params(axis="x", length=0)


def measure_column_labels(names: Sequence[str], width: float) -> float:
    """The height that slanting adds to `label_columns`."""
    widths = [0, *map(measure_text_width, shorten_labels(names, CLASS_ROOM))]
    closest = max(left + right for left, right in pairwise(widths)) / 2
    column = width / len(names)
    fits = closest + 0.04 < column and max(widths) < 1.3 * column
    return 0 if fits else 0.65 * max(widths)


def draw_heat_map(
    axes: Axes,
    values: Floats,
    limits: tuple[float, float],
    text: Callable[[int, int], str],
    *,
    marked: np.ndarray | None = None,
) -> ScalarMappable:
    """`text(row, column)` is written in each cell, and marked cells stand out."""
    edges = [np.arange(size + 1) - 0.5 for size in values.shape[::-1]]
    mesh = axes.pcolormesh(
        *edges, values, cmap="Blues", vmin=limits[0], vmax=limits[1], edgecolor="white", lw=0.5
    )
    axes.set_ylim(len(values) - 0.5, -0.5)
    axes.spines[:].set_visible(False)
    marked = np.zeros(values.shape, bool) if marked is None else marked
    is_dark = (mesh.to_rgba(values)[..., :3] @ LUMINANCE < 0.5) & ~np.isnan(values)
    for row, column in np.ndindex(values.shape):
        axes.text(
            column,
            row,
            text(row, column),
            color="white" if is_dark[row, column] else INK,
            weight="bold" if marked[row, column] else "normal",
            size=SMALL,
            ha="center",
            va="center_baseline",
            in_layout=False,
        )
    # Where most of a column is marked, frames would only be clutter.
    for row, column in np.argwhere(marked & (marked.sum(axis=0) <= max(len(values) / 2, 3))):
        frame = Rectangle((column - 0.46, row - 0.44), 0.92, 0.88, fill=False, ec=INK, lw=0.8)
        axes.add_artist(frame).set(in_layout=False, zorder=2)
    return mesh


def draw_colour_bar(figure: Figure, mesh: ScalarMappable, axes: Sequence[Axes], label: str) -> None:
    """Of one size, whatever the figure's height."""
    shrink = min(1.0, 1.8 / figure.get_figheight())
    bar = figure.colorbar(
        mesh, ax=axes, label=label, shrink=shrink, aspect=16, pad=0.1 / figure.get_figwidth()
    )
    bar.ax.spines[:].set_visible(False)

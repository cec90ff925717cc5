"""Methods by data sets as heat maps, with the best of each column marked."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from microsql.arrays import Floats
from microsql.report.heat_maps import (
    draw_heat_map,
    label_columns,
    measure_column_labels,
    pivot_to_matrix,
)
from microsql.report.labels import label_inches
from microsql.report.marks import label_rows, list_distinct
from microsql.report.style import create_panels
from microsql.report.words import format_decimal

CELL_WIDTH, CELL_HEIGHT, NARROWEST_PANEL = 0.3, 0.185, 1.6
NARROWEST_SCALE = 0.05
DARKEST = 0.5
"""The share of the colour scale in use, so that black text stays easy to read."""


def draw_scores(
    figure: Figure,
    scores: pl.DataFrame,
    measures: Mapping[str, str],
    down: str = "method",
    across: str = "dataset",
) -> None:
    """`measures` maps columns to titles. Rows with nothing `across` are a last column of means."""
    if scores[across].drop_nulls().n_unique() == 1:
        scores = scores.drop_nulls(across)
    rows = list_distinct(scores[down])
    columns = ["Mean" if name is None else str(name) for name in list_distinct(scores[across])]
    margin = label_inches(rows) + 0.3
    room = max(len(columns) * CELL_WIDTH, min(NARROWEST_PANEL + 0.15 * len(columns), 2.8))
    slant = measure_column_labels(columns, room)
    # A slanted name reaches out to the left of its panel.
    width = margin + len(measures) * (room + 0.15 + 0.4 * slant)
    height = len(rows) * CELL_HEIGHT + 0.7 + slant
    grid = create_panels(figure, height, columns=len(measures), width=width, sharey=True)
    for axes, (measure, title) in zip(grid, measures.items(), strict=True):
        _draw_measure(axes, pivot_to_matrix(scores, down, across, measure))
        label_columns(axes, columns, room)
        axes.tick_params(length=0)
        axes.set(
            title=title, xlabel=across.replace("dataset", "data set").replace("_", " ").capitalize()
        )
        if scores[across].has_nulls():
            axes.axvline(len(columns) - 1.5, color="white", lw=3, zorder=1.1)
    label_rows(grid[0], rows)
    grid[0].set_ylabel(down.capitalize())


def _draw_measure(axes: Axes, values: Floats) -> None:
    shown = (100 * values).round(1)
    is_best = (shown == np.fmax.reduce(shown)) & (len(values) > 1)

    def format_percent(row: int, column: int) -> str:
        return format_decimal(shown[row, column], 1).replace("100.0", "100")

    # One very poor method should not leave all the others the same shade.
    known = values[~np.isnan(values)]
    low, high = np.quantile(known, [0.08, 1]) if len(known) else (0, 1)
    span = max(high - low, NARROWEST_SCALE)
    start = (low + high - span) / 2
    draw_heat_map(axes, values, (start, start + span / DARKEST), format_percent, marked=is_best)

"""Pieces that several figures draw."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes

from microsql.arrays import Floats
from microsql.report.labels import ROOM, shorten_labels
from microsql.report.style import BLUE, GREY

CHANCE: dict[str, Any] = {"color": GREY, "linestyle": ":", "linewidth": 0.9}
"""The style of a line that marks chance, or perfect agreement."""


def list_distinct(column: pl.Series) -> list[Any]:
    """Its distinct values, as they first appear."""
    return column.unique(maintain_order=True).to_list()


def label_rows(axes: Axes, names: Sequence[str], room: float = ROOM) -> None:
    """The first name is at the top."""
    axes.set_yticks(range(len(names)), shorten_labels(names, room))
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)


def label_shared_rows(grid: Sequence[Axes], names: Sequence[str], room: float = ROOM) -> None:
    """`label_rows` for the first panel. With `sharey`, each would build a tick for every row."""
    label_rows(grid[0], names, room)
    for axes in grid[1:]:
        axes.set(yticks=[], ylim=grid[0].get_ylim())


def draw_roc_frame(axes: Axes, across: str, up: str) -> None:
    axes.plot([0, 1], [0, 1], color=GREY, lw=0.7, ls=":")
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), xlabel=across, ylabel=up)


def draw_intervals(
    axes: Axes, rows: Any, estimates: pl.DataFrame, name: str = "estimate", **style: Any
) -> None:
    """A forest plot's marks at `rows`, for the column `name` and NAME_low and NAME_high."""
    style = {"color": BLUE, "marker": "o", "linestyle": "none"} | style
    estimate, low, high = (estimates[name + end].to_numpy() for end in ("", "_low", "_high"))
    axes.hlines(rows, low, high, color=style["color"], lw=1)
    axes.plot(estimate, rows, **style)


def space_positions(targets: Floats, gap: float, low: float, high: float) -> Floats:
    """Positions near `targets` and in its order, `gap` apart, and between `low` and `high`."""
    order = np.argsort(targets, kind="stable")
    steps = np.arange(len(targets)) * min(gap, (high - low) / max(len(targets) - 1, 1))
    starts = targets[order] - steps
    middle = (np.maximum.accumulate(starts) + np.minimum.accumulate(starts[::-1])[::-1]) / 2
    return (middle.clip(low, high - steps[-1]) + steps)[np.argsort(order)]


def round_numbers(low: float, high: float) -> list[int]:
    """Those of 1, 2, 5, 10, 20 and so on that lie in the range."""
    numbers = (step * 10**power for power in range(len(str(int(high)))) for step in (1, 2, 5))
    return [number for number in numbers if low <= number <= high]


def log_ticks(axes: Axes, ticks: Sequence[int]) -> None:
    """A logarithmic x axis with plain numbers."""
    axes.set_xscale("log")
    axes.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
    axes.minorticks_off()

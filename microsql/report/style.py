"""The one look of every figure."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

WIDTH = 7.2
"""Inches: two columns of a journal's page."""
NARROW = 4.6

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
BLUE, VERMILION, GREEN, ORANGE = "#0072b2", "#d55e00", "#009e73", "#e69f00"
PINK, SKY, INK = "#cc79a7", "#56b4e9", "#222222"
GREY, FAINT = "#767676", "#ececec"
COLOURS = (BLUE, VERMILION, GREEN, PINK, ORANGE, SKY, INK)
DASHES = ("-", (0, (4, 1.5)), (0, (1, 1.2)), (0, (5, 1.2, 1, 1.2)))
MARKERS = "os^Dv"
SMALL, LABEL_SIZE = 7, 7.5
PREFERRED_FONTS = ("Arial", "Liberation Sans", "DejaVu Sans")
FONTS = [name for name in PREFERRED_FONTS if name in fontManager.get_font_names()]
"""Those that are installed. The last comes with matplotlib."""

RC: dict[str, Any] = {
    # A second family supplies the characters that the first lacks, but slows every measurement.
    "font.family": ["sans-serif", *FONTS[1:][-1:]],
    "font.sans-serif": list(PREFERRED_FONTS),
    "font.size": 8,
    "text.parse_math": False,
    "text.hinting": "none",
    "text.color": INK,
    "axes.titlesize": 8.5,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.titlepad": 4,
    "axes.labelcolor": INK,
    "axes.edgecolor": GREY,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "figure.labelsize": 8,
    "figure.constrained_layout.wspace": 0.04,
    "grid.color": FAINT,
    "grid.linewidth": 0.6,
    "lines.linewidth": 1.2,
    "lines.markersize": 4,
    "lines.markeredgewidth": 0.8,
    "legend.frameon": False,
    "legend.fontsize": LABEL_SIZE,
    "legend.columnspacing": 1.4,
    **{f"{axis}tick.color": GREY for axis in "xy"},
    **{f"{axis}tick.labelcolor": INK for axis in "xy"},
    **{f"{axis}tick.labelsize": LABEL_SIZE for axis in "xy"},
    **{f"{axis}tick.major.size": 2.5 for axis in "xy"},
    **{f"{axis}tick.major.width": 0.6 for axis in "xy"},
    "image.interpolation": "none",
    # Text stays text, which journals ask for and editors can change.
    "svg.fonttype": "none",
    "svg.hashsalt": "microsql",
    "pdf.fonttype": 42,
}


@contextmanager
def use_report_style() -> Iterator[None]:
    """Our settings in place of the user's, for the time being."""
    with matplotlib.style.context(RC, after_reset=True), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


def get_line_style(index: int, **changes: Any) -> dict[str, Any]:
    """The look of a curve. Any two of the first 28 differ in colour or else in dash and marker."""
    cycle, color_index = divmod(index, len(COLOURS))
    return {
        "color": COLOURS[color_index],
        "linestyle": DASHES[cycle % len(DASHES)],
        "marker": MARKERS[index % len(MARKERS)],
        "markerfacecolor": "white" if cycle % 2 else COLOURS[color_index],
        **changes,
    }


def get_marker_style(index: int) -> dict[str, Any]:
    return get_line_style(index, linestyle="none")


def create_panels(
    figure: Figure,
    height: float,
    rows: int = 1,
    columns: int = 1,
    width: float = WIDTH,
    **grid: Any,
) -> list[Axes]:
    figure.set_size_inches(width, height)
    return list(figure.subplots(rows, columns, squeeze=False, **grid).flat)


def create_small_multiples(
    figure: Figure, rows: int, columns: int, size: tuple[float, float], titles: tuple[str, str]
) -> list[Axes]:
    """Like panels under one pair of axis titles; `size` is the figure's width and a panel's height.

    Their margins are fixed, as laying out many panels takes longer than drawing them.
    """
    left, right, top, bottom, between = 0.58, 0.1, 0.36, 0.44, 0.3
    width, height = size[0], rows * (size[1] + between) - between + top + bottom
    figure.set_layout_engine(None)
    margins = {"left": left / width, "right": 1 - right / width, "wspace": 0.03 * columns}
    margins |= {"top": 1 - top / height, "bottom": bottom / height, "hspace": between / size[1]}
    figure.supxlabel(titles[0], x=(1 + (left - right) / width) / 2, y=0.05 / height)
    figure.supylabel(titles[1], x=0.04 / width)
    grid = create_panels(figure, height, rows, columns, width, gridspec_kw=margins)
    for axes in grid:
        # Else matplotlib measures every tick, to place a label that is empty.
        axes.xaxis.set_label_coords(0, 0)
        axes.yaxis.set_label_coords(0, 0)
    return grid

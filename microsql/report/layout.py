"""Constrained layout, with each panel's labels measured once.

Measuring text is most of the time that a figure takes. matplotlib does it in both passes of the
layout, and again to position the axis labels each time that a figure is saved.
"""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox, offset_copy


class _CachedBounds:
    """`Axes.get_tightbbox`, with the margins around the axes that its first call found."""

    def __init__(self, axes: Axes) -> None:
        self._axes, self._measure = axes, axes.get_tightbbox
        self._margins: np.ndarray | None = None

    def __call__(self, *arguments: Any, **options: Any) -> Bbox:
        corners = self._axes.bbox.get_points()
        if self._margins is None:
            bounds = self._measure(*arguments, **options) or self._axes.bbox
            self._margins = bounds.get_points() - corners
            _anchor_axis_labels(self._axes)
        return Bbox(corners + self._margins)


def apply_layout(figure: Figure) -> None:
    """Lay `figure` out and remove its layout engine, so that saving it does not repeat that."""
    if not (engine := figure.get_layout_engine()):
        return
    # A colour bar keeps its aspect ratio, so its margins depend on its size.
    panels = [axes for axes in figure.axes if axes.get_subplotspec()]
    for axes in panels:
        for axis in (axes.xaxis, axes.yaxis):
            if not axis.get_label_text():
                axis.set_label_coords(0, 0)
        vars(axes)["get_tightbbox"] = _CachedBounds(axes)
    engine.execute(figure)
    figure.set_layout_engine(None)
    for axes in panels:
        del vars(axes)["get_tightbbox"]


def _anchor_axis_labels(axes: Axes) -> None:
    """Keep each label at its present distance from its edge of the axes."""
    figure = axes.get_figure(root=True)
    for axis, dimension in ((axes.xaxis, 1), (axes.yaxis, 0)):
        if figure and axis.get_label_text():
            anchor, inches = np.full(2, 0.5), np.zeros(2)
            anchor[dimension] = axis.get_label_position() in ("top", "right")
            pixels = axis.label.get_transform().transform(axis.label.get_position())
            inches[dimension] = (pixels - axes.transAxes.transform(anchor))[dimension] / figure.dpi
            transform = offset_copy(axes.transAxes, figure, inches[0], inches[1])
            axis.set_label_coords(anchor[0], anchor[1], transform)

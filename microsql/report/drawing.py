"""A report's charts as matplotlib figures, and as files' contents."""

import io
from base64 import b64encode
from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure

from microsql.display import notebook
from microsql.report.document import OPTIMISTIC, Document
from microsql.report.layout import apply_layout
from microsql.report.parts import Chart
from microsql.report.style import SMALL, VERMILION, use_report_style

NOTEBOOK_DPI = 120
# Without their dates, the same run gives the same bytes.
METADATA: dict[str, dict] = {
    "svg": dict.fromkeys(("Date", "Creator", "Format", "Type")),
    "pdf": {"CreationDate": None},
}


class ShownFigure(Figure):
    """Jupyter shows a plain figure only once pyplot has been used."""

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        with use_report_style():
            self.savefig(buffer, format="png", dpi=NOTEBOOK_DPI)
        return buffer.getvalue()


class Figures(dict[str, Any]):
    def _repr_html_(self) -> str:
        image = '<img src="data:image/png;base64,{}">'.format
        return "".join(
            notebook.render_section(name, image(b64encode(figure._repr_png_()).decode()))
            for name, figure in self.items()
        )


def draw_chart(document: Document, chart: Chart) -> ShownFigure:
    return _create_figure(chart, is_optimistic=document.run["optimistic"])


def render_chart(
    chart: Chart, outputs: Sequence[tuple[str, int, str | None]], *, is_optimistic: bool
) -> list[bytes]:
    """A file's content for each of `outputs`, which are arguments of `render_figure`."""
    figure = _create_figure(chart, is_optimistic=is_optimistic)
    return [render_figure(figure, *output) for output in outputs]


def _create_figure(chart: Chart, *, is_optimistic: bool) -> ShownFigure:
    with use_report_style():
        figure = ShownFigure(layout="constrained")
        chart.draw(figure, chart.data)
        if is_optimistic:
            stamp = figure.suptitle(OPTIMISTIC, x=0.99, ha="right", size=SMALL, color=VERMILION)
            stamp.set_y(1 - 0.04 / figure.get_figheight())
    return figure


def render_figure(figure: Figure, format: str, dpi: int, creator: str | None = None) -> bytes:
    metadata = METADATA.get(format, {}) | ({"Creator": creator} if creator else {})
    buffer = io.BytesIO()
    with use_report_style():
        apply_layout(figure)
        figure.savefig(buffer, format=format, dpi=dpi, metadata=metadata)
    return buffer.getvalue()

"""Reading a report as a browser or a reader would."""

import pickle
from html.parser import HTMLParser

from matplotlib.backends.backend_agg import FigureCanvasAgg

from microsql.report.document import read_document
from microsql.report.layout import apply_layout
from microsql.report.page import render_page
from microsql.report.style import use_report_style


class Page(HTMLParser):
    def __init__(self, html):
        """From a page's path or its text."""
        super().__init__()
        self.elements, self.texts = [], []
        self.feed(html if isinstance(html, str) else html.read_text(encoding="utf-8"))
        self.text = " ".join(" ".join(self.texts).split())

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        if self.lasttag != "style":
            self.texts.append(data)

    @property
    def figures(self):
        return [attributes["id"] for tag, attributes in self.elements if tag == "figure"]

    @property
    def methods(self):
        return self.text[self.text.index("We analysed") :]


def render_without_figures(warehouse, run_id=None):
    """The page with its figures left empty, as drawing takes most of the time."""
    document = read_document(warehouse._file, run_id)
    # A second process gets the charts by pickle.
    pickle.dumps(document.charts)
    return Page(
        render_page(document, {chart.name: b'<svg width="1pt"/>' for chart in document.charts})
    )


def measure_overflow(figure):
    """How many inches of the drawing lie outside the figure."""
    with use_report_style():
        canvas = FigureCanvasAgg(figure)
        apply_layout(figure)
        titles = [axes._left_title for axes in figure.axes if axes.get_title("left")]
        boxes = [figure.get_tightbbox(canvas.get_renderer())]
        boxes += [
            t.get_window_extent().transformed(figure.dpi_scale_trans.inverted()) for t in titles
        ]
    width, height = figure.get_size_inches()
    return max(max(-box.x0, -box.y0, box.x1 - width, box.y1 - height) for box in boxes)

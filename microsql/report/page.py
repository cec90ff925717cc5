"""A report as one HTML page that needs no other file."""

import re
from collections.abc import Mapping
from pathlib import Path

import jinja2
from markupsafe import Markup

from microsql.report.document import OPTIMISTIC, Document
from microsql.report.parts import Chart, Heading, Table
from microsql.report.words import replace_invisible


def render_page(document: Document, svgs: Mapping[str, bytes]) -> str:
    """`svgs` has each chart's drawing, by name."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.tests["chart"] = lambda part: isinstance(part, Chart)
    environment.tests["table"] = lambda part: isinstance(part, Table)
    environment.tests["heading"] = lambda part: isinstance(part, Heading)
    drawings = {name: _embed_svg(svg.decode()) for name, svg in svgs.items()}
    template = environment.get_template("page.html")
    return replace_invisible(
        template.render(document=document, drawings=drawings, optimistic=OPTIMISTIC)
    )


def _embed_svg(svg: str) -> tuple[Markup, float]:
    """The svg element and its width in points. matplotlib has escaped the text in it."""
    element = svg[svg.index("<svg") :]
    width = float(element.split('width="', 1)[1].partition("pt")[0])
    # Every figure numbers its groups from 1, and a page's ids must differ.
    return Markup(re.sub(r'<g id="[^"]*"', "<g", element)), width

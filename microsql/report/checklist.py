"""The TRIPOD+AI checklist, with where this report answers each item."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import polars as pl

from microsql.report.parts import Chart, Section, Table
from microsql.report.references import References
from microsql.report.source import Source
from microsql.report.words import DASH
from microsql.warehouse.frames import read_frame


def build_checklist_section(
    source: Source, sections: Sequence[Section], references: References
) -> Section:
    """`sections` are all those that come before it."""
    labels, items = _label_parts(sections), read_frame(source.connection, "from tripod_checklist")
    rows = [
        {
            "Item": item,
            "Topic": topic,
            "In this report": ", ".join(label for name in names for label in labels[name]) or DASH,
            "To be supplied by the authors": for_authors
            or (DASH if any(labels[name] for name in names) else "Report it, if it applies."),
        }
        for item, topic, names, for_authors in items.rows()
    ]
    caption = (
        f"The items of the TRIPOD+AI statement {references['collins']}, in paraphrase. Submit the "
        "statement's own form."
    )
    table = Table("TRIPOD+AI checklist", caption, pl.DataFrame(rows), 4, folded=True)
    return Section("Checklist", [table])


def _label_parts(sections: Sequence[Section]) -> dict[str, list[str]]:
    """By name, what the page calls each section, table and figure."""
    labels, counts = defaultdict(list), Counter[str]()
    labels["answer"], labels["methods"] = ["Answer"], ["Methods"]
    for section in sections:
        for part in section.parts:
            if isinstance(part, Table) and part.folded:
                labels[part.name].append(f"“{part.title}”")
            elif isinstance(part, Table | Chart):
                kind = "Table" if isinstance(part, Table) else "Figure"
                counts[kind] += 1
                name = part.name.removeprefix(part.prefix) if isinstance(part, Chart) else part.name
                labels[name].append(f"{kind} {counts[kind]}")
    return labels

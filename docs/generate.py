"""Write the reference pages and the estimators' stub from the code: `python docs/generate.py`."""

import inspect
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

import microsql
from microsql.api import Warehouse
from microsql.cli import app
from microsql.estimators.generation import generate_stub
from microsql.studies.catalogue import MAIN, build_catalogue

MARK = "<!-- docs/generate.py writes the rest of this page. -->\n"
STUB = Path(microsql.__file__).parent / "estimators" / "__init__.pyi"
COLUMNS = """
    select view_name, views.comment,
        list([column_name, data_type, columns.comment] order by column_index)
    from duckdb_views() as views join duckdb_columns() as columns on view_oid = table_oid
    where not views.internal group by all order by view_name
"""


def format_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(c.replace('|', '&#124;') for c in line)} |" for line in lines)


def generate_commands() -> Iterator[str]:
    for name, command in app.commands.items():
        yield f"## {name}"
        yield re.sub(r"^(Example: )(.*)", r"\1`\2`", inspect.cleandoc(command.help), flags=re.M)
        rows = [
            (
                f"`{own.opts[0] if own.opts[0].startswith('-') else own.name.upper()}`",
                own.help or "",
            )
            for own in command.params
            if own.name != "db"
        ]
        if rows:
            yield format_table(["argument", "meaning"], rows)


def generate_library() -> Iterator[str]:
    for name, method in inspect.getmembers(Warehouse, inspect.isfunction):
        if not name.startswith("_"):
            parameters = list(inspect.signature(method).parameters.values())[1:]
            bare = inspect.Signature([own.replace(annotation=own.empty) for own in parameters])
            yield from [f"### {name}", f"`{name}{bare}`", inspect.getdoc(method) or ""]


def generate_views() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as directory:
        rows = microsql.open(Path(directory, "empty.duckdb")).sql(COLUMNS).rows()
    yield ", ".join(f"[{name}](#{name})" for name, _, _ in rows)
    for name, description, columns in rows:
        cells = [(f"`{column}`", kind.lower(), meaning) for column, kind, meaning in columns]
        yield from [f"### {name}", description, format_table(["column", "type", "meaning"], cells)]


def generate_methods() -> Iterator[str]:
    for section, grouped in groupby(build_catalogue(), key=lambda entry: entry.section):
        entries = list(grouped)
        # The ensemble study's pipelines have only their notation to show.
        pipelines = [e for e in entries if e.kind == "pipeline" and section != MAIN]
        rows = [
            (f"`{e.name}`", e.kind, e.outcomes, e.description, e.parameters)
            for e in entries
            if e not in pipelines
        ]
        yield f"## {section}"
        yield format_table(["name", "kind", "outcomes", "description", "parameters"], rows)
        if pipelines:
            rows = [(f"`{e.name}`", f"`{e.description}`") for e in pipelines]
            yield format_table(["pipeline", "stands for"], rows)


PAGES = {
    "cli.md": generate_commands,
    "python.md": generate_library,
    "sql.md": generate_views,
    "methods.md": generate_methods,
}


def generate_page(page: str) -> str:
    written = Path(__file__).with_name(page).read_text(encoding="utf-8").partition(MARK)[0]
    return "\n".join([written + MARK, *(f"{part}\n" for part in PAGES[page]())])


if __name__ == "__main__":
    STUB.write_text(generate_stub(), encoding="utf-8")
    for page in PAGES:
        Path(__file__).with_name(page).write_text(generate_page(page), encoding="utf-8")

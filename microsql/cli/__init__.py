"""The command line: parse, call one library method, print."""

import atexit
import gc
import io
import os
import shlex
import sys
from typing import Any

import click

from microsql import set_gene_table
from microsql.cli import datasets, ensemble, models, reports, runs, sql, start
from microsql.cli.common import db_option
from microsql.cli.failures import explain_error
from microsql.cli.interrupts import EXIT_STATUS, handle_interrupts
from microsql.cli.output import print_note, show_library_notes
from microsql.version import __version__

MODULES = (start, datasets, runs, sql, reports, models, ensemble)
GC_ALLOCATION_COUNT = 200_000


class Commands(click.Group):
    def list_commands(self, context: click.Context) -> list[str]:
        """In the order of their use, not of the alphabet."""
        return list(self.commands)

    def resolve_command(self, context: click.Context, arguments: list[str]) -> Any:
        if arguments[0] in runs.STUDIES:
            context.fail(f"{arguments[0]} is a study. Start it with: run {shlex.join(arguments)}")
        return super().resolve_command(context, arguments)

    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except KeyboardInterrupt:
            context.exit(EXIT_STATUS)


@click.group(
    cls=Commands,
    commands=[command for module in MODULES for command in module.commands.commands.values()],
    context_settings={"max_content_width": 110, "show_default": True},
)
@db_option
@click.option(
    "--gene-table",
    type=click.Path(exists=True, dir_okay=False),
    help="A table of gene symbols and accessions. Default: $MICROSQL_GENE_TABLE, else built in.",
)
@click.version_option(__version__, message="microsql %(version)s", help="Print the version.")
def app(db: object, gene_table: str | None) -> None:
    """Fast, leak-free prediction studies on gene-expression data. Start with `demo`."""
    if gene_table:
        set_gene_table(gene_table)


def main() -> None:
    # Workers are our own threads. This also saves starting, and then limiting, those of BLAS.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Arrow's own allocator reserves a gigabyte, which a batch job's cap on memory counts as used.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # Nearly all objects come from imports and live to the end. Collecting them, above all at
    # exit, takes a fifth of a short command.
    gc.set_threshold(GC_ALLOCATION_COUNT)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A pipe's default encoding may lack a label's letters. Writing line by line lets click
        # see that the reader has gone.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)
    show_library_notes()
    try:
        with handle_interrupts():
            app()
    except SystemExit:
        raise
    except BaseException as error:  # A panic of polars is no Exception.
        if (message := explain_error(error)) is None:
            raise
        print_note(f"Error: {message}")
        sys.exit(1)

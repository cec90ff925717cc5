"""Querying the warehouse."""

from contextlib import closing
from pathlib import Path

import click

from microsql.cli.common import db_option, format_option, open_warehouse
from microsql.cli.output import show_batches

commands = click.Group()


@commands.command()
@click.argument("query", help="DuckDB SQL, with microsql's functions available.")
@format_option
@db_option
def sql(query: str, format: str, db: Path | None) -> None:
    """Run a query on the warehouse.

    Example: microsql sql "from auc_regression where method = 'knn'" --format csv
    """
    with closing(open_warehouse(db).sql_batches(query)) as batches:
        show_batches(batches, format)

"""Deriving the ensemble study's shipped choices."""

from pathlib import Path
from typing import Any

import click

from microsql.cli.common import PATH, db_option, format_option, open_warehouse
from microsql.cli.output import show_frame
from microsql.cli.progress import show_progress_bar

commands = click.Group()


@commands.command()
@click.option(
    "--dataset",
    "datasets",
    metavar="SPEC",
    multiple=True,
    help="A data set in place of the paper's. Repeatable.",
)
@click.option("--out", type=PATH, metavar="FILE", help="Also write the choices to a JSON file.")
@format_option
@db_option
def derive_ensemble(format: str, db: Path | None, **options: Any) -> None:
    """Derive the ensemble study's sub-bands and weights.

    Those of tw, oldtw and wf are chosen with one data set left out. microsql comes with the result,
    so the ensemble study runs without this command.

    Example: microsql derive-ensemble --out choices.json
    """
    with show_progress_bar("derive-ensemble") as progress:
        choices = open_warehouse(db).derive_ensemble(progress=progress, **options)
    show_frame(choices, format)

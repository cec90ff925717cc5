"""Reports and figures."""

from pathlib import Path
from typing import Literal

import click

from microsql.cli.common import PATH, db_option, open_warehouse, parse_key_values
from microsql.cli.output import print_note, print_text
from microsql.errors import SettingError

commands = click.Group()


@commands.command()
@click.argument("run", type=int, required=False, help="A run's id. Default: the latest.")
@click.option("--out", type=PATH, metavar="FILE", help="The page. Default: beside the warehouse.")
@click.option(
    "--figures",
    type=PATH,
    metavar="DIRECTORY",
    help="Also save each figure here, with its numbers as CSV.",
)
@click.option(
    "--format",
    type=click.Choice(["svg", "pdf", "png"]),
    help="The format of --figures. Default: svg.",
)
@click.option(
    "--example",
    metavar="KEY=VALUE",
    multiple=True,
    help="The cell and gene that a ROC report shows: dataset, method, train_fraction, "
    "n_genes, standardized, fuzzy or gene. Repeatable.",
)
@click.option(
    "--sample-ids",
    is_flag=True,
    help="Include sample and patient ids. By default neither the page nor a file has any.",
)
@db_option
def report(
    run: int | None,
    out: Path | None,
    figures: Path | None,
    format: Literal["svg", "pdf", "png"] | None,
    example: tuple[str, ...],
    sample_ids: bool,
    db: Path | None,
) -> None:
    """Write a run's report as one HTML page. It works offline.

    Example: microsql report 2 --out golub.html --figures golub --format pdf
    """
    if format and not figures:
        raise SettingError(
            "--format is that of the saved figures, so it needs --figures DIRECTORY."
        )
    choices = parse_key_values(example, "--example")
    path = open_warehouse(db).report(
        run, out, figures=figures, format=format or "svg", example=choices, sample_ids=sample_ids
    )
    if figures:
        print_note(f"The figures and their numbers are in {figures}.")
    print_note("Open this page in a browser:")
    print_text(str(path))

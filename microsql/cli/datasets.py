"""Adding, changing and listing data sets."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from microsql.cli.common import (
    PATH,
    db_option,
    format_option,
    open_warehouse,
    parse_key_values,
    replace_option,
)
from microsql.cli.output import print_text, show_frame
from microsql.cli.reading import assay_option, cls_from_option, measure_option, track_file_reading

commands = click.Group()

dataset_argument = click.argument("dataset", help="The data set.")
samples_in_option = click.option(
    "--samples-in",
    type=click.Choice(["rows", "columns"]),
    help="The table's orientation. Default: detected.",
)
decimal_option = click.option(
    "--decimal", metavar="MARK", help="The decimal mark, where 1,234 is ambiguous."
)
worksheet_option = click.option(
    "--worksheet", metavar="NAME", help="The sheet of a workbook. Default: the first visible."
)
label_option = click.option("--label", metavar="COLUMN", help="The column with a class outcome.")
label_pattern_option = click.option(
    "--label-pattern",
    metavar="REGEX",
    help="Take the class from this part of --label, else of the title or id.",
)
group_option = click.option(
    "--group",
    metavar="COLUMN",
    help="The column, such as the patient, whose samples stay in one fold; or `none`. "
    "By default patients are detected from the annotations, the ids and the values.",
)
group_pattern_option = click.option(
    "--group-pattern",
    metavar="REGEX",
    help="Take the group from this part of --group, else of the title or id.",
)
batch_option = click.option(
    "--batch",
    metavar="COLUMN",
    help="The technical batch, whose effect studies remove; or `none`. "
    "Default: a column called batch or plate.",
)
OUTCOME_OPTIONS = (
    click.option("--target", metavar="COLUMN", help="The column with a continuous outcome."),
    click.option(
        "--time",
        metavar="COLUMN",
        help="The column with the time to the event or to censoring. A,B joins a time that is "
        "split by status, or takes start and end dates.",
    ),
    click.option(
        "--event",
        metavar="COLUMN",
        help="The column with the event indicator, such as 1 and 0, or Dead and Alive. "
        "Name other codes for an event as in status=2.",
    ),
    click.option(
        "--time-unit",
        type=click.Choice(["days", "weeks", "months", "years"]),
        help="The unit of --time. Default: the one in its column's name.",
    ),
    click.option(
        "--horizon",
        metavar="TIME",
        help="Make the class whether the event came by this time, in the unit of --time; "
        "or `none`. Without it, the outcome is survival.",
    ),
)
positive_option = click.option("--positive", metavar="CLASS", help="The positive class.")


def outcome_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options that name a continuous or survival outcome to `command`."""
    for option in reversed(OUTCOME_OPTIONS):
        command = option(command)
    return command


@commands.command()
@click.argument(
    "file",
    type=PATH,
    nargs=-1,
    required=True,
    help="The expression values: one or more files, a directory, an archive or a glob pattern.",
)
@click.option("--name", help="The data set's name. Default: the file's.")
@click.option(
    "--labels", type=PATH, metavar="SHEET", help="A sample sheet, CLS file or GEO series matrix."
)
@label_option
@label_pattern_option
@group_option
@group_pattern_option
@batch_option
@outcome_options
@positive_option
@samples_in_option
@click.option(
    "--annotation",
    "annotations",
    metavar="COLUMN",
    multiple=True,
    help="A numeric column to read as a sample annotation. Repeatable.",
)
@click.option(
    "--feature",
    "features",
    metavar="COLUMN",
    multiple=True,
    help="A column to read as a feature, despite its name or values. Repeatable.",
)
@decimal_option
@worksheet_option
@measure_option
@assay_option
@cls_from_option
@click.option(
    "--unlabelled", is_flag=True, help="Accept samples without an outcome, for `predict`."
)
@replace_option
@db_option
def ingest(file: tuple[Path, ...], db: Path | None, **options: Any) -> None:
    """Load one or more files as a data set. A receipt says how they were read.

    The outcome is a class (--label), survival (--time and --event) or continuous (--target).

    Example: microsql ingest counts.csv --labels samples.csv --label condition
    """
    with track_file_reading() as progress:
        receipt = open_warehouse(db).ingest(file, progress=progress, **options)
    print_text(str(receipt))


@commands.command()
@click.argument("names", nargs=-1, help="Data sets, such as colon or golub.")
@click.option("--all", is_flag=True, help="Fetch every data set.")
@click.option(
    "--mirror", metavar="URL", help="A directory with the files. Default: $MICROSQL_MIRROR."
)
@replace_option
@db_option
def fetch(names: tuple[str, ...], db: Path | None, **options: Any) -> None:
    """Download and ingest the data sets of the two papers.

    Example: microsql fetch colon golub
    """
    open_warehouse(db).fetch(*names, progress=lambda receipt: print_text(str(receipt)), **options)


@commands.command()
@format_option
@db_option
def datasets(format: str, db: Path | None) -> None:
    """List the data sets."""
    show_frame(open_warehouse(db).datasets(), format)


@commands.command()
@dataset_argument
@click.option("--labels", type=PATH, metavar="SHEET", help="A further sample sheet to join first.")
@label_option
@label_pattern_option
@group_option
@group_pattern_option
@batch_option
@outcome_options
@click.option(
    "--merge", metavar="NEW=OLD,OLD", multiple=True, help="Merge or rename classes. Repeatable."
)
@click.option(
    "--drop",
    metavar="CLASS",
    multiple=True,
    help="Leave the samples of this class unlabelled. Repeatable.",
)
@positive_option
@assay_option
@db_option
def relabel(dataset: str, merge: tuple[str, ...], db: Path | None, **options: Any) -> None:
    """Change a data set's outcome, groups or batches. Earlier runs keep their own.

    Example: microsql relabel liver --merge tumor=HCC,ICC --drop pool --positive tumor
    """
    merged: dict[str, list[str]] = {}
    for pair in merge:
        for new, old in parse_key_values([pair], "--merge").items():
            merged.setdefault(new, []).append(old)
    print_text(str(open_warehouse(db).relabel(dataset, merge=merged, **options)))


@commands.command()
@dataset_argument
@click.argument("file", type=PATH, help="A GEO platform table, ids and symbols, or a sample sheet.")
@click.option("--symbol", metavar="COLUMN", help="The column with the gene symbols.")
@db_option
def annotate(dataset: str, file: Path, symbol: str | None, db: Path | None) -> None:
    """Add gene symbols or other annotations to a data set.

    Example: microsql annotate liver GPL571.annot.gz
    """
    print_text(str(open_warehouse(db).annotate(dataset, file, symbol=symbol)))

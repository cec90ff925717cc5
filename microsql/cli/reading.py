"""What the commands that read files share: options, progress, and commands to paste."""

import shlex
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

import click
from click.core import ParameterSource

from microsql.cli.progress import show_progress_bar
from microsql.errors import AmbiguousError, DataError

MAX_SUGGESTION_COUNT = 3

measure_option = click.option(
    "--measure",
    metavar="NAME",
    help="The quantity to read, such as tpm or a layer. Default: counts, or the model's.",
)
assay_option = click.option(
    "--assay",
    type=click.Choice(["ct", "delta_ct", "protein", "none"]),
    help="Whether the values are Ct or protein levels, in which a missing value is below the "
    "detection limit. Default: detected.",
)
cls_from_option = click.option(
    "--cls-from",
    type=click.Choice(["genepattern", "gsea"]),
    help="The convention of a CLS file's class codes, where the two programs differ.",
)


@contextmanager
def track_file_reading() -> Iterator[Callable[[float], None]]:
    """Yields the function that shows the fraction of many files that is read.

    An error that an option would settle ends in whole commands with that option.
    """
    try:
        with ExitStack() as stack:
            bar = cache(lambda: stack.enter_context(show_progress_bar("Reading files")))
            yield lambda fraction: bar()(fraction)
    except AmbiguousError as error:
        context = click.get_current_context()
        if error.option not in context.params or not error.choices:
            raise
        words = [*_get_explicit_parameters(context.find_root(), ""), context.info_name or ""]
        words += _get_explicit_parameters(context, error.option)
        option = "--" + error.option.replace("_", "-")
        commands = "".join(
            f"\n  {shlex.join(['microsql', *words, option, choice])}"
            for choice in error.choices[:MAX_SUGGESTION_COUNT]
        )
        raise DataError(f"{error}\nFor example:{commands}") from None


def _get_explicit_parameters(context: click.Context, excluded_name: str) -> list[str]:
    """The arguments and options that were typed."""
    words = []
    for parameter in context.command.params:
        name = parameter.name or ""
        is_typed = context.get_parameter_source(name) == ParameterSource.COMMANDLINE
        value = context.params.get(name) if is_typed and name != excluded_name else ()
        for item in value if isinstance(value, tuple) else [value]:
            words += parameter.opts[:1] * isinstance(parameter, click.Option)
            words += [] if isinstance(item, bool) else [str(item)]
    return words

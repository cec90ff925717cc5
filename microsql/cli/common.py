"""Options that several commands take."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

import microsql
from microsql.errors import SettingError

if TYPE_CHECKING:
    from microsql.api import Warehouse

PATH = click.Path(path_type=Path)

db_option = click.option(
    "--db", type=PATH, help="The warehouse. Default: $MICROSQL_DB, else warehouse/microsql.duckdb."
)
format_option = click.option(
    "--format",
    type=click.Choice(["table", "csv", "json"]),
    default="table",
    help="The output format.",
)
replace_option = click.option(
    "--replace", is_flag=True, help="Overwrite an existing item of the same name."
)


def open_warehouse(db: Path | None) -> Warehouse:
    """`--db` may stand before the command as well as after it."""
    return microsql.open(db or click.get_current_context().find_root().params["db"])


def parse_key_values(pairs: Iterable[str], option: str) -> dict[str, str]:
    """Map KEY=VALUE `pairs` to a dict. `option` is named in the error for a malformed one."""
    parsed = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            raise SettingError(f"{option} takes KEY=VALUE, not {pair!r}.")
        parsed[key.strip()] = value.strip()
    return parsed

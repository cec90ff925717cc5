"""Deleting runs, data sets and models."""

import logging
import pkgutil
from collections.abc import Sequence

from microsql.errors import SettingError, WarehouseError, make_unknown_name_error
from microsql.warehouse.compaction import compact
from microsql.warehouse.file import WarehouseFile

DELETERS = {
    "run": "microsql.warehouse.runs:delete_run",
    "dataset": "microsql.warehouse.datasets:delete_dataset",
    "model": "microsql.warehouse.models:delete_model",
}

log = logging.getLogger(__name__)


def delete(file: WarehouseFile, kind: str, names: Sequence[object], should_compact: bool) -> int:
    """All of `names` or none. Returns the bytes freed."""
    if kind not in DELETERS:
        raise make_unknown_name_error("kind to delete", kind, DELETERS)
    if not names:
        raise SettingError(f"Name the {kind} to delete.")
    delete_one = pkgutil.resolve_name(DELETERS[kind])
    with file.open_for_writing() as connection:
        for name in dict.fromkeys(map(str, names)):
            delete_one(connection, name)
    try:
        return compact(file) if should_compact else 0
    except WarehouseError as error:
        log.warning("Deleted, but the file has not shrunk. %s", error)
        return 0

"""Reclaiming disk space. DuckDB reuses the blocks of deleted rows, but its file does not shrink."""

import os
import shutil
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection as Connection

from microsql.errors import WarehouseError
from microsql.warehouse.connections import connect, get_file_state, translate_errors
from microsql.warehouse.engine import quote_identifier
from microsql.warehouse.file import WarehouseFile
from microsql.warehouse.sql_files import quote_literal

CAN_REPLACE_OPEN_FILES = sys.platform != "win32"


def compact(file: WarehouseFile) -> int:
    """Rewrite the warehouse, and return the bytes freed. A failure leaves it as it was."""
    if not file.exists():
        return 0
    temporary_path = file.get_sibling_path("compacting")
    with ExitStack() as after_close, file.open_exclusively() as connection, ExitStack() as clean_up:
        connection.execute("checkpoint").fetchall()
        _remove(temporary_path)
        clean_up.callback(_remove, temporary_path)
        _copy(connection, temporary_path)
        freed = file.path.stat().st_size - temporary_path.stat().st_size
        if freed <= 0:
            return 0
        _copy_permissions(file.path, temporary_path)
        if CAN_REPLACE_OPEN_FILES:
            # The two files would share a log, so nobody may write until the old one is closed.
            after_close.enter_context(connect(temporary_path, read_only=True))
            temporary_path.replace(file.path)
            return freed
        expected_state = get_file_state(file.path)
        clean_up.pop_all()
    _replace_closed_file(file.path, temporary_path, expected_state)
    return freed


def _replace_closed_file(path: Path, temporary_path: Path, expected_state: object) -> None:
    """Windows refuses while another process has the file, but one may have written since."""
    with translate_errors(path):
        try:
            if get_file_state(path) != expected_state:
                raise WarehouseError(f"Another process wrote to {path} meanwhile. Try again.")
            temporary_path.replace(path)
        finally:
            _remove(temporary_path)


def _copy(connection: Connection, target: Path) -> None:
    [(name,)] = connection.execute("select current_database()").fetchall()
    # DuckDB names a database after its file, up to the first dot, so this name is free.
    copy = '"the.copy"'
    connection.execute(f"attach {quote_literal(str(target))} as {copy} (type duckdb)").fetchall()
    try:
        connection.execute(f"copy from database {quote_identifier(name)} to {copy}").fetchall()
        connection.execute(f"checkpoint {copy}").fetchall()
    finally:
        with suppress(duckdb.Error):
            connection.execute(f"detach {copy}").fetchall()


def _copy_permissions(path: Path, temporary_path: Path) -> None:
    """Owner, group, mode and access list, as the rest of a lab may depend on them."""
    old, new = path.stat(), temporary_path.stat()
    if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
        try:
            os.chown(temporary_path, old.st_uid, old.st_gid)
        except PermissionError:
            raise WarehouseError(
                f"Compacting would change the owner or group of {path}, so its owner has to do "
                "it. Until then, new rows reuse the space of deleted ones."
            ) from None
    shutil.copystat(path, temporary_path)


def _remove(temporary_path: Path) -> None:
    for path in (temporary_path, Path(f"{temporary_path}.wal")):
        # What cannot be removed now is removed by the next compaction.
        with suppress(OSError):
            path.unlink()

"""Connecting to a DuckDB file that another process may hold, and explaining what goes wrong."""

import logging
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection as Connection

from microsql.errors import WarehouseError
from microsql.warehouse import own_process
from microsql.warehouse.engine import open_database

LOCK_TIMEOUT_SECONDS = 10.0
WARNING_DELAY_SECONDS = 1.0
THIS_PROCESS = "another DuckDB connection of this process"
CORRUPT_MESSAGE = "It is damaged. Restore a copy, or start a new warehouse."
CAUSES = {
    "not a valid DuckDB database|Is a directory": "It is not a microsql warehouse.",
    "replaying WAL": (
        "The log beside it, a file that ends in .wal, does not fit it. That happens when a copy "
        "is restored beside an old log. Move the .wal file elsewhere, and repeat the command: the "
        "warehouse then opens without the changes that were in the log."
    ),
    "version number|newer version": "A newer release wrote it. Upgrade microsql and duckdb.",
    "Out of Memory|bad_alloc|Allocation failure|Cannot allocate memory|failed to map segment": (
        "There is not enough memory. Nothing that was stored is lost: repeat the command with more."
    ),
    "No space left|File too large|quota exceeded|not enough space": (
        "The disk is full. Nothing that was stored is lost: free some space and repeat the command."
    ),
    "Corrupt|Could not read (enough|all) bytes|Serialization Error": CORRUPT_MESSAGE,
}

log = logging.getLogger(__name__)


class WarehouseBusyError(WarehouseError):
    """Another process or connection holds the lock on the file."""

    def __init__(self, path: Path, holder: str) -> None:
        super().__init__(f"The warehouse {path} is locked by {holder}. Close that, and try again.")
        self.path, self.holder = path, holder

    def __reduce__(self) -> tuple:
        """A pool of processes hangs on an error that cannot be unpickled."""
        return type(self), (self.path, self.holder)


@contextmanager
def connect(
    path: Path, *, read_only: bool, timeout_seconds: float = LOCK_TIMEOUT_SECONDS
) -> Iterator[Connection]:
    """Open `path`, waiting up to `timeout_seconds` for each successive holder of its lock."""
    wait = _RetryState(timeout_seconds)
    while True:
        before = get_file_identity(path)
        with ExitStack() as stack:
            try:
                connection = stack.enter_context(_try_open(path, read_only))
            except WarehouseBusyError as busy:
                if not wait.wait_for_retry(busy.holder):
                    raise
                continue
            # A compaction may have replaced the file between DuckDB's opening and locking it.
            if get_file_identity(path) == before:
                yield connection
                return


@contextmanager
def _try_open(path: Path, read_only: bool) -> Iterator[Connection]:
    if not own_process.can_share(path, read_only=read_only):
        raise WarehouseBusyError(path, THIS_PROCESS)
    with ExitStack() as stack:
        if own_process.list_open_handles(path):
            own_process.keep_readers_locks(path)
            stack.callback(own_process.keep_readers_locks, path)
        try:
            connection = stack.enter_context(open_database(path, read_only=read_only))
        except duckdb.OperationalError as error:
            if holder := _describe_lock_holder(str(error)):
                raise WarehouseBusyError(path, holder) from None
            raise
        yield connection


@dataclass
class _RetryState:
    timeout_seconds: float
    holder: str | None = None
    since: float = 0.0
    announced: bool = False

    def wait_for_retry(self, holder: str) -> bool:
        """Sleep before the next attempt. Returns False once `timeout_seconds` have passed."""
        if holder != self.holder:
            self.holder, self.since, self.announced = holder, time.monotonic(), False
        waited = time.monotonic() - self.since
        # This very thread could be the holder, and then no wait would end.
        if waited >= self.timeout_seconds or (
            holder == THIS_PROCESS and waited >= LOCK_TIMEOUT_SECONDS
        ):
            return False
        if waited > WARNING_DELAY_SECONDS and not self.announced:
            log.warning("Waiting for %s to close the warehouse.", holder)
            self.announced = True
        time.sleep(min(0.02 + waited / 10, 0.5))
        return True


def find_known_cause(error: Exception) -> str | None:
    """The explanation in CAUSES whose pattern matches the message of `error`, if any."""
    return next(
        (cause for pattern, cause in CAUSES.items() if re.search(pattern, str(error))), None
    )


@contextmanager
def translate_errors(path: Path) -> Iterator[None]:
    """Raise DuckDB and OS errors as a `WarehouseError` that names `path` and the cause."""
    try:
        yield
    except (OSError, duckdb.Error) as error:
        cause = find_known_cause(error)
        detail = f"{cause}\n({error})" if cause else error
        raise WarehouseError(f"Cannot use the warehouse {path}. {detail}") from error
    except RuntimeError as error:
        if str(error) == "Query interrupted":
            raise KeyboardInterrupt from None
        raise


def get_file_identity(path: Path) -> int | None:
    """Changes when another file takes the name."""
    try:
        return path.stat().st_ino
    except FileNotFoundError:
        return None


def get_file_state(path: Path) -> tuple[int, ...]:
    """Changes when the warehouse or its log is written to."""
    statuses = [file.stat() for file in (path, Path(f"{path}.wal")) if file.exists()]
    return tuple(
        part for status in statuses for part in (status.st_ino, status.st_size, status.st_mtime_ns)
    )


def _describe_lock_holder(message: str) -> str | None:
    if "file handle conflict" in message:
        return THIS_PROCESS
    if match := re.search(r"(?:held|already open) in\s+(.*?\(PID \d+\)|PID \d+)", message):
        return match[1]
    is_locked = re.search(
        "Conflicting lock|temporarily unavailable|used by another process", message
    )
    return "another process" if is_locked else None

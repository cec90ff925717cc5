"""Committing a run's results as they come, without ever making the workers wait for a lock."""

import logging
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from microsql.data.dataset import Dataset
from microsql.runner.spool import Spool, as_batch, get_task_keys, merge_batches
from microsql.runner.workers import Result
from microsql.warehouse import runs
from microsql.warehouse.connections import Connection, WarehouseBusyError, translate_errors
from microsql.warehouse.file import NO_TIMEOUT, WarehouseFile

MIN_INTERVAL_SECONDS = 2.0
MAX_INTERVAL_SECONDS = 10.0
# The shell cannot open the file during a commit, so commits are spaced to leave it mostly free.
PROPORTION_OF_TIME_LOCKED = 0.04
COMMIT_TIMEOUT_SECONDS = 0.3
BATCH_BYTES = 32 * 2**20

log = logging.getLogger(__name__)


class Recorder:
    """The only writer of a run. `run_id` is None until the warehouse has the run.

    `superseded` is a finished run with the same fingerprint, which is being computed again.
    """

    def __init__(
        self,
        file: WarehouseFile,
        record: runs.RunRecord,
        datasets: Mapping[str, Dataset],
        run_id: int | None = None,
        superseded: int = 0,
    ) -> None:
        self.run_id, self._superseded = run_id, superseded
        self.saved_tasks: set[tuple[str, str]] = set()
        """The data set and key of each task that is committed or spooled."""
        self.table_names: set[str] = set()
        """The tables to which this process's tasks gave rows."""
        self._file, self._record, self._datasets = file, record, datasets
        self._spool = Spool(file.get_sibling_path("spool"), record.fingerprint)
        self._pending: list[Result] = []
        self._pending_bytes = 0.0
        self._due = time.monotonic() + MIN_INTERVAL_SECONDS
        self._holder: str | None = None

    def load_finished_tasks(self) -> None:
        """Set `saved_tasks` from the spool and the warehouse, whichever process wrote them."""
        # The spool first: a batch leaves it only after it is committed.
        with translate_errors(self._file.path):
            self.saved_tasks = {
                key
                for _, rows in self._spool.iter_batches()
                for key in get_task_keys(rows["tasks"])
            }
        if self.run_id is not None:
            with self.open_for_reading() as (connection, run_id):
                self.saved_tasks |= get_task_keys(runs.read_finished_tasks(connection, run_id))

    def add(self, results: Sequence[Result]) -> None:
        """Queue `results`, and commit if due. An empty call also retries the lock."""
        self._pending += results
        self.table_names.update(table for _, rows in results for table in rows)
        self._pending_bytes += sum(
            frame.estimated_size() for _, rows in results for frame in rows.values()
        )
        started = time.monotonic()
        if started >= self._due or self._pending_bytes > BATCH_BYTES:
            # Even before its first result, a run should be listed, and a released lock logged.
            if not self._pending and (self._holder or self.run_id is None):
                self._try_commit(None)
            self.flush_pending()
            if self._holder is None:
                self._commit_from_spool()
            spacing = (time.monotonic() - started) / PROPORTION_OF_TIME_LOCKED
            interval = min(max(spacing, MIN_INTERVAL_SECONDS), MAX_INTERVAL_SECONDS)
            self._due = time.monotonic() + interval

    def flush_pending(self) -> None:
        """Put the results that are only in memory into the warehouse, else into the spool."""
        if not self._pending:
            return
        if not self._try_commit(batch := as_batch(self._pending)):
            with translate_errors(self._file.path):
                self._spool.add(batch)
        self.saved_tasks |= {(task.dataset, task.key) for task, _ in self._pending}
        self._pending, self._pending_bytes = [], 0

    def commit_all(self) -> None:
        """Commit all pending and spooled results, with no lock timeout."""
        self.flush_pending()
        if self.run_id is None:
            self._try_commit(None, NO_TIMEOUT)
        while self._commit_from_spool(NO_TIMEOUT):
            pass
        self.load_finished_tasks()

    def finish(self, summaries: Mapping[str, runs.Tables]) -> int:
        """A run is marked as done in the transaction that stores its summaries."""
        with self._open_transaction(NO_TIMEOUT) as (connection, run_id):
            if runs.mark_done(connection, run_id):
                for dataset, rows in summaries.items():
                    runs.append_rows(connection, run_id, dataset, rows)
        self._spool.clear()
        return run_id

    @contextmanager
    def open_for_reading(self) -> Iterator[tuple[Connection, int]]:
        assert self.run_id is not None
        with self._file.open_for_reading(NO_TIMEOUT) as connection:
            runs.require_run(connection, self.run_id, self._record.fingerprint)
            yield connection, self.run_id

    @contextmanager
    def _open_transaction(self, timeout_seconds: float) -> Iterator[tuple[Connection, int]]:
        with self._file.open_for_writing(timeout_seconds) as connection:
            run_id = self.run_id or self._join_or_create(connection)
            runs.require_run(connection, run_id, self._record.fingerprint)
            yield connection, run_id
        self.run_id = run_id

    def _join_or_create(self, connection: Connection) -> int:
        """The same command may have been started twice, and the other may even have finished."""
        existing = runs.find_run(connection, self._record.fingerprint)
        if existing and existing[0] > self._superseded:
            return existing[0]
        return runs.create_run(connection, self._record, self._datasets)

    def _try_commit(self, batch: runs.Tables | None, timeout_seconds: float | None = None) -> bool:
        if timeout_seconds is None:
            timeout_seconds = 0 if self._holder else COMMIT_TIMEOUT_SECONDS
        try:
            with self._open_transaction(timeout_seconds) as (connection, run_id):
                if batch is not None:
                    runs.save_tasks(connection, run_id, batch)
        except WarehouseBusyError as busy:
            if timeout_seconds == NO_TIMEOUT:
                raise
            if busy.holder != self._holder:
                log.warning(
                    "The warehouse is locked by %s. The run goes on, and keeps its results in %s "
                    "until the warehouse is free.",
                    *(busy.holder, self._spool.directory),
                )
            self._holder = busy.holder
            return False
        if self._holder:
            log.info("The warehouse is free again.")
        self._holder = None
        return True

    def _commit_from_spool(self, timeout_seconds: float | None = None) -> bool:
        """Commit up to BATCH_BYTES from the spool. Returns whether anything was committed."""
        batches: dict[Path, runs.Tables] = {}
        seen: set[tuple[str, str]] = set()
        size = 0.0
        with translate_errors(self._file.path):
            for path, batch in self._spool.iter_batches():
                # Two processes may have spooled the same task. Its second copy is deferred.
                if seen.isdisjoint(keys := get_task_keys(batch["tasks"])):
                    batches[path] = batch
                    seen |= keys
                    size += sum(frame.estimated_size() for frame in batch.values())
                if size > BATCH_BYTES:
                    break
            if not batches or not self._try_commit(
                merge_batches(list(batches.values())), timeout_seconds
            ):
                return False
            for path in batches:
                path.unlink(missing_ok=True)
        return True

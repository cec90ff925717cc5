"""Tasks' rows joined into one frame a table, and kept on disk while the warehouse is busy."""

import io
import logging
import uuid
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import polars as pl

from microsql.runner.workers import Result
from microsql.warehouse.runs import Tables

log = logging.getLogger(__name__)


def as_batch(results: Sequence[Result]) -> Tables:
    """The table `tasks` lists the tasks, and every other row carries its task's two columns."""
    tasks = pl.DataFrame(
        [(task.dataset, task.key) for task, _ in results], ["dataset", "task"], orient="row"
    )
    parts: dict[str, dict[int, pl.DataFrame]] = defaultdict(dict)
    for index, (_, rows) in enumerate(results):
        for table, frame in rows.items():
            if len(frame):
                parts[table][index] = frame
    batch = {"tasks": tasks}
    for table, frames in parts.items():
        task_indices = np.repeat(list(frames), [len(frame) for frame in frames.values()])
        batch[table] = _concatenate_frames(frames.values()).with_columns(tasks[task_indices])
    return batch


def merge_batches(batches: Sequence[Tables]) -> Tables:
    """No task may be in two of the batches."""
    tables = {table for batch in batches for table in batch}
    return {
        table: _concatenate_frames(batch[table] for batch in batches if table in batch)
        for table in tables
    }


def get_task_keys(tasks: pl.DataFrame) -> set[tuple[str, str]]:
    """The (dataset, task) pairs in a frame with those columns."""
    return set(zip(tasks["dataset"], tasks["task"], strict=True))


def _concatenate_frames(frames: Iterable[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(frames, how="diagonal_relaxed", rechunk=True)


class Spool:
    """One run's waiting batches: a zip of Arrow files each, which any process may commit."""

    def __init__(self, directory: Path, fingerprint: str) -> None:
        self.directory = directory
        self._prefix = fingerprint[:32]

    def add(self, batch: Tables) -> None:
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for table, frame in batch.items():
                archive.writestr(table, frame.write_ipc(None, compression="zstd").getvalue())
        temporary_path = self.directory / f"{self._prefix}-{uuid.uuid4().hex}.part"
        while True:
            self.directory.mkdir(exist_ok=True)
            # Another process may be clearing the directory.
            with suppress(FileNotFoundError):
                temporary_path.write_bytes(buffer.getbuffer())
                temporary_path.rename(temporary_path.with_suffix(".zip"))
                return

    def iter_batches(self) -> Iterator[tuple[Path, Tables]]:
        for path in list(self.directory.glob(f"{self._prefix}-*.zip")):
            try:
                with zipfile.ZipFile(path) as archive:
                    batch = {name: pl.read_ipc(archive.read(name)) for name in archive.namelist()}
            except FileNotFoundError:
                continue  # Another process has just committed it.
            except zipfile.BadZipFile:
                log.warning("%s is damaged, so its tasks will be computed again.", path)
                path.unlink(missing_ok=True)
                continue
            yield path, batch

    def clear(self) -> None:
        for path in self.directory.glob(f"{self._prefix}-*"):
            path.unlink(missing_ok=True)
        with suppress(OSError):
            self.directory.rmdir()
